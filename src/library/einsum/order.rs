//! Chooses the order in which to multiply several arrays, two at a time.

use super::{LabelSet, Sizes};

/// Trying every order of n arrays takes 3^n steps.
const MOST_FOR_SEARCH: usize = 7;

/// The places of the two arrays to multiply next. `wanted` has the result's labels.
pub fn next_pair(terms: &[LabelSet], wanted: LabelSet, sizes: &Sizes) -> [usize; 2] {
    if terms.len() <= MOST_FOR_SEARCH {
        cheapest_in_all(terms, wanted, sizes)
    } else {
        cheapest_now(terms, wanted, sizes)
    }
}

/// The labels left in the product of the arrays that `is_in` picks: those that are needed later.
pub fn labels_left(
    terms: &[LabelSet],
    wanted: LabelSet,
    is_in: impl Fn(usize) -> bool,
) -> LabelSet {
    let (mut inside, mut outside) = (0, wanted);
    for (place, labels) in terms.iter().enumerate() {
        *if is_in(place) { &mut inside } else { &mut outside } |= labels;
    }
    inside & outside
}

/// The first step of the order with the fewest multiplications. A group is a bit mask of arrays.
fn cheapest_in_all(terms: &[LabelSet], wanted: LabelSet, sizes: &Sizes) -> [usize; 2] {
    let groups = 0..1_usize << terms.len();
    let left_of = |group: usize| labels_left(terms, wanted, |place| group >> place & 1 == 1);
    let labels: Vec<LabelSet> = groups.clone().map(left_of).collect();
    // For each group: the least cost of its product, and one side of the last step.
    let mut best = vec![(0.0_f64, 0); groups.len()];
    for group in groups.filter(|group| group.count_ones() > 1) {
        let next_part = |&part: &usize| Some((part - 1) & group).filter(|&next| next > 0);
        let cost = |part: usize| {
            let step = sizes.count(labels[part] | labels[group ^ part]);
            (best[part].0 + best[group ^ part].0 + step, part)
        };
        let parts = std::iter::successors(next_part(&group), next_part);
        best[group] = parts.map(cost).min_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default();
    }
    let mut group = best.len() - 1;
    while group.count_ones() > 2 {
        let part = best[group].1;
        group = if part.count_ones() > 1 { part } else { group ^ part };
    }
    [group.trailing_zeros() as usize, group.ilog2() as usize]
}

/// The pair whose product shrinks the arrays most, among those that share a label if any do.
fn cheapest_now(terms: &[LabelSet], wanted: LabelSet, sizes: &Sizes) -> [usize; 2] {
    let rate = |pair @ [a, b]: [usize; 2]| {
        let product = sizes.count(labels_left(terms, wanted, |place| pair.contains(&place)));
        (terms[a] & terms[b] == 0, product - sizes.count(terms[a]) - sizes.count(terms[b]), pair)
    };
    let pairs = (1..terms.len()).flat_map(|b| (0..b).map(move |a| [a, b]));
    let best = pairs.map(rate).min_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
    best.map_or([0, 1], |(_, _, pair)| pair)
}
