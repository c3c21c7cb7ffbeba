//! The algebra of index maps: one map after another, and the lanes of a map that meet a piece.
//!
//! Both split a map's index into digits, such as a row and a column. That works only if each digit
//! is itself affine in the lane's coordinates. Every second element of an (n, 3) array has no such
//! form, so both may give `None`, and the value then goes to memory.

use smallvec::{SmallVec, smallvec};

use crate::graph::index_map::{IndexMap, MapAxes, MapAxis};

type Numbers = SmallVec<[i64; 4]>;

/// One digit of a map's index: `first + Σ (coordinate - start) × step`.
struct Digit {
    first: i64,
    /// One for each axis of the lanes.
    steps: Numbers,
}

impl Digit {
    fn bounds(&self, axes: &[MapAxis]) -> (i64, i64) {
        let reaches = axes.iter().zip(&self.steps).map(|(axis, step)| (axis.count - 1) * step);
        reaches.fold((self.first, self.first), |(low, high), reach| {
            (low + reach.min(0), high + reach.max(0))
        })
    }
}

/// The map's axes, split where they cross from one digit to the next, and the digits of its index
/// in the mixed radix whose places are given, from 1 upwards.
fn digits(map: &IndexMap, places: &[i64]) -> Option<(MapAxes, SmallVec<[Digit; 4]>)> {
    let mut axes = MapAxes::new();
    for &(mut axis) in map.axes.iter().rev() {
        for &place in places {
            let stride = axis.stride.abs();
            if stride == 0 || place <= stride || place % stride != 0 {
                continue;
            }
            let run = place / stride;
            if run < axis.size && [axis.size, axis.start, axis.count].iter().all(|n| n % run == 0) {
                axes.push(MapAxis::new(run, axis.stride));
                let [size, start, count] = [axis.size, axis.start, axis.count].map(|n| n / run);
                axis = MapAxis { size, stride: axis.stride * run, start, count };
            }
        }
        axes.push(axis);
    }
    axes.reverse();

    let digit = |number: usize| {
        let (place, next) = (places[number], places.get(number + 1));
        let of = |index: i64| next.map_or(index, |next| index % next) / place;
        let steps = axes.iter().map(|axis| if axis.count > 1 { of(axis.stride) } else { 0 });
        let digit = Digit { first: of(map.first()), steps: steps.collect() };
        let (low, high) = digit.bounds(&axes);
        let carries = low < 0 || next.is_some_and(|next| high >= next / place);
        (!carries).then_some(digit)
    };
    let digits = (0..places.len()).map(digit).collect::<Option<_>>()?;
    Some((axes, digits))
}

/// The map whose index is `offset + Σ digit × weight`.
fn weighted(mut axes: MapAxes, digits: &[Digit], weights: &[i64], mut offset: i64) -> IndexMap {
    let terms = || digits.iter().zip(weights);
    offset += terms().map(|(digit, weight)| digit.first * weight).sum::<i64>();
    for (number, axis) in axes.iter_mut().enumerate() {
        axis.stride = terms().map(|(digit, weight)| digit.steps[number] * weight).sum();
        offset -= axis.start * axis.stride;
    }
    IndexMap::new(offset, axes)
}

/// Lane `i` takes element `view(map(i))`. The view is not padded.
pub fn compose(map: &IndexMap, view: &IndexMap) -> Option<IndexMap> {
    let (mut places, mut weights, mut place) = (Numbers::new(), Numbers::new(), 1);
    for axis in view.axes.iter().rev() {
        places.push(place);
        weights.push(axis.stride);
        place *= axis.size;
    }
    let (axes, digits) = digits(map, &places)?;
    Some(weighted(axes, &digits, &weights, view.offset))
}

/// How the lanes of a map meet a piece of the array that it reads.
pub enum Overlap {
    Nowhere,
    /// Every lane inside the map's box does. This is each one's element of the piece.
    Everywhere(IndexMap),
    /// Only the lanes inside this map's box do.
    Partly(IndexMap),
}

/// Element `i` of the piece lies at `piece(i)` in the array. It is not padded.
pub fn overlap(map: &IndexMap, piece: &IndexMap) -> Option<Overlap> {
    let ((low, high), (first, last)) = (map.bounds(), piece.bounds());
    if high < first || last < low {
        return Some(Overlap::Nowhere);
    }
    // The piece is a box in the radix whose places are its strides. Each side is a place, a size,
    // and the weight of that digit in the piece's own index.
    let (mut sides, mut weight, mut offset): (SmallVec<[[i64; 3]; 4]>, _, _) = (smallvec![], 1, 0);
    for axis in piece.axes.iter().rev() {
        sides.push([axis.stride.abs(), axis.size, weight * axis.stride.signum()]);
        offset += if axis.stride < 0 { (axis.size - 1) * weight } else { 0 };
        weight *= axis.size;
    }
    sides.sort_unstable();
    if sides.first().is_none_or(|side| side[0] > 1) {
        sides.insert(0, [1, 1, 0]);
    }
    if sides.windows(2).any(|pair| pair[1][0] % pair[0][0] != 0) {
        return None;
    }
    let places: Numbers = sides.iter().map(|side| side[0]).collect();
    let (mut axes, mut digits) = digits(map, &places)?;

    let mut is_narrowed = false;
    for (number, &[place, size, weight]) in sides.iter().enumerate() {
        let next = places.get(number + 1);
        let from = next.map_or(first, |next| first % next) / place;
        let to = from + size - 1;
        if next.is_some_and(|next| to >= next / place) {
            return None;
        }
        offset -= from * weight;
        let (low, high) = digits[number].bounds(&axes);
        if high < from || to < low {
            return Some(Overlap::Nowhere);
        } else if from <= low && high <= to {
            continue;
        }
        // Some lanes fall outside, and those form a box only if one coordinate decides.
        let steps = &digits[number].steps;
        let moving = (0..axes.len()).filter(|&axis| axes[axis].count > 1);
        let axis = moving.max_by_key(|&axis| steps[axis].abs())?;
        let (step, all) = (steps[axis], axes[axis].count);
        // The digit's bounds among the lanes that have the first coordinate.
        let reach = (all - 1) * step;
        let (low, high) = (low - reach.min(0), high - reach.max(0));
        let (skipped, count) = multiples_within(step, all, from - high, to - low);
        if count <= 0 {
            return Some(Overlap::Nowhere);
        } else if (skipped, count) != multiples_within(step, all, from - low, to - high) {
            return None;
        }
        (axes[axis].start, axes[axis].count) = (axes[axis].start + skipped, count);
        digits.iter_mut().for_each(|digit| digit.first += skipped * digit.steps[axis]);
        is_narrowed = true;
    }
    let weights: Numbers = sides.iter().map(|side| side[2]).collect();
    let within = weighted(axes, &digits, &weights, offset);
    Some(if is_narrowed { Overlap::Partly(within) } else { Overlap::Everywhere(within) })
}

/// The first of the first `all` multiples of `step` that lies from `least` to `most`, and how many do.
fn multiples_within(step: i64, all: i64, least: i64, most: i64) -> (i64, i64) {
    let (near, far) = if step > 0 { (least, most) } else { (-most, -least) };
    let skipped = (near.max(0) + step.abs() - 1) / step.abs();
    (skipped, all.min(far.div_euclid(step.abs()) + 1) - skipped)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn element(map: &IndexMap, mut lane: i64) -> Option<i64> {
        map.axes.iter().rev().try_fold(map.offset, |index, axis| {
            let coordinate = lane % axis.size;
            lane /= axis.size;
            (axis.start..axis.start + axis.count)
                .contains(&coordinate)
                .then_some(index + coordinate * axis.stride)
        })
    }

    /// Slices, flips and transposes an array of `len` elements in a random shape.
    fn random_view(rng: &mut fastrand::Rng, len: i64) -> IndexMap {
        let (mut axes, mut offset, mut place) = (Vec::new(), 0, 1);
        while place < len {
            let divisors = (2..=len / place).filter(|size| len / place % size == 0);
            let whole = rng.choice(divisors.collect::<Vec<_>>()).unwrap();
            let (start, step) =
                if rng.bool() { (0, 1) } else { (rng.i64(0..whole), rng.i64(1..3)) };
            let most = (whole - start - 1) / step + 1;
            let size = if rng.bool() { most } else { rng.i64(1..=most) };
            let is_flipped = rng.u8(..5) == 0;
            offset += (start + if is_flipped { (size - 1) * step } else { 0 }) * place;
            axes.insert(0, MapAxis::new(size, place * if is_flipped { -step } else { step }));
            place *= whole;
        }
        if rng.u8(..4) == 0 {
            rng.shuffle(&mut axes);
        }
        IndexMap::new(offset, axes)
    }

    /// A view that may also repeat elements, and have lanes outside its box.
    fn random_map(rng: &mut fastrand::Rng, len: i64) -> IndexMap {
        let IndexMap { mut offset, mut axes } = random_view(rng, len);
        if rng.u8(..4) == 0 {
            axes.insert(rng.usize(..=axes.len()), MapAxis::new(3, 0));
        }
        for axis in axes.iter_mut().filter(|_| rng.u8(..4) == 0).collect::<Vec<_>>() {
            (axis.start, axis.size) = (2, axis.size + 2 + axis.size % 2);
            offset -= 2 * axis.stride;
        }
        IndexMap::new(offset, axes)
    }

    #[test]
    fn a_composition_takes_the_elements_that_the_two_maps_take_in_turn() {
        let (mut rng, mut composed) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..20_000 {
            let view = random_view(&mut rng, 144);
            let map = random_map(&mut rng, view.lanes() as i64);
            let Some(both) = compose(&map, &view) else { continue };
            composed += 1;
            assert_eq!(both.lanes(), map.lanes());
            for lane in 0..map.lanes() as i64 {
                let expected = element(&map, lane).and_then(|index| element(&view, index));
                assert_eq!(element(&both, lane), expected, "{map} then {view}");
            }
        }
        assert!(composed > 10_000, "only {composed} composed");
    }

    #[test]
    fn an_overlap_finds_each_lane_that_meets_the_piece() {
        let (mut rng, mut partly) = (fastrand::Rng::with_seed(2), 0);
        for _ in 0..20_000 {
            let (map, piece) = (random_map(&mut rng, 72), random_view(&mut rng, 72));
            let Some(found) = overlap(&map, &piece) else { continue };
            partly += usize::from(matches!(found, Overlap::Partly(_)));
            for lane in 0..map.lanes() as i64 {
                let index = element(&map, lane);
                let expected = (0..piece.lanes() as i64).find(|&i| element(&piece, i) == index);
                let within = match &found {
                    Overlap::Nowhere => None,
                    Overlap::Partly(within) => element(within, lane),
                    Overlap::Everywhere(within) => {
                        assert_eq!(expected.is_some(), index.is_some());
                        element(within, lane)
                    }
                };
                assert_eq!(within, expected, "{map} in {piece}");
            }
        }
        assert!(partly > 1_000, "only {partly} met in part");
    }
}
