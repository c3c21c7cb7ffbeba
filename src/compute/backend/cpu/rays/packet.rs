//! A vector of rays against one box or triangle at a time.

use super::batch::{Batch, Each, Record};
use super::beam::Beam;
use super::vector::{Eight, Row, Vector};
use crate::ir::rays::{MAX_DEPTH, NO_FACE, Ray, Slab, WIDTH};

/// A ray alone at a leaf takes as long as this many triangles take a packet.
const TRIANGLES_FOR_RAY: usize = 4;
/// With no more records than this, a packet has too few ways to go to scatter.
const SMALL_TREE: usize = 24;
/// A beam makes a node so cheap that it pays for even this few rays.
const FEWEST_IN_BEAM: usize = 3;
const MOST_LANES: usize = 16;

struct Packet<V: Vector> {
    ray: Ray<V>,
    /// Whether the mesh's x serves as the ray's z, and whether its x or y does.
    is_along: [V::Mask; 2],
    /// With whether the ray falls along that axis.
    slabs: [(Slab<V>, V::Mask); 3],
    start: V,
    end: V,
    /// The bits of a u32. As floats, faces and axes keep their order, and `NO_FACE` is a NaN.
    face: V,
}

/// Searches with the rays from `first` on. There is a record.
#[inline(always)]
pub fn search<V: Vector, E: Eight>(batch: &mut Batch, first: usize, records: &[Record]) {
    let mut packet = Packet::<V>::load(batch, first);
    let is_active = packet.start.at_most(packet.end);
    let active = V::bits(is_active);
    if active == 0 {
        return;
    }
    let agree = |mask: V::Mask| [0, active].contains(&(V::bits(mask) & active));
    let ([(_, x), (_, y), (_, z)], [along_x, along_y]) = (packet.slabs, packet.is_along);
    let is_one_way = agree(x) & agree(y) & agree(z);
    if is_one_way & agree(along_x) & agree(along_y) {
        let leader = first + active.trailing_zeros() as usize;
        let beam = Beam::<E>::new::<V>(batch, first, is_active, leader);
        packet.descend(batch, first, records, Some(&beam), FEWEST_IN_BEAM);
    } else {
        // Rays that run in different octants will soon part, so it takes more of them to be worth it.
        let stays_together = is_one_way || records.len() <= SMALL_TREE;
        let fewest_at_node = if stays_together { V::LANES / 8 + 2 } else { V::LANES * 3 / 4 };
        packet.descend::<E>(batch, first, records, None, fewest_at_node);
    }
    packet.ray.t_max.store(&mut batch.ray.t_max[first..]);
    packet.end.store(&mut batch.end[first..]);
    packet.face.store(&mut batch.face[first..]);
}

/// A bit for each of a leaf's triangles, without the repeats of the last.
#[inline(always)]
fn triangles<E: Eight>(leaf: &Record) -> u32 {
    let (faces, last) = (E::load(&leaf[0]), E::splat(f32::from_bits(leaf[0][WIDTH - 1])));
    (E::bits(faces.differs(last)) & 0x7f) << 1 | 1
}

/// Leaves a child to each ray that meets it, unless one has no room. A second visit does no harm.
#[inline(always)]
fn put_off<V: Vector>(
    batch: &mut Batch,
    first: usize,
    (near, mut met): (V, u32),
    link: u32,
) -> bool {
    let mut distances = [0; MOST_LANES];
    near.store(&mut distances);
    while met != 0 {
        let lane = met.trailing_zeros() as usize % MOST_LANES;
        let (count, rows) =
            (&mut batch.put_off_count[first + lane], &mut batch.put_off[first + lane]);
        let at = usize::from(*count);
        if at >= WIDTH {
            return false;
        }
        (rows[0][at], rows[1][at], *count) = (distances[lane], link, *count + 1);
        met &= met - 1;
    }
    true
}

impl<V: Vector> Packet<V> {
    #[inline(always)]
    fn load(batch: &Batch, first: usize) -> Self {
        let (zero, main) = (V::splat(0.0), V::load(&batch.axes[2][first..]));
        let one = V::splat(f32::from_bits(1));
        Self {
            ray: batch.ray(
                #[inline(always)]
                |part| V::load(&part[first..]),
            ),
            is_along: [main.at_most(zero), main.at_most(one)],
            slabs: [
                Self::slab(&batch.slabs[0], first),
                Self::slab(&batch.slabs[1], first),
                Self::slab(&batch.slabs[2], first),
            ],
            start: V::load(&batch.start[first..]),
            end: V::load(&batch.end[first..]),
            face: V::splat(f32::from_bits(NO_FACE)),
        }
    }

    #[inline(always)]
    fn slab(Slab { scale, near, far }: &Slab<Each<f32>>, first: usize) -> (Slab<V>, V::Mask) {
        let (scale, near, far) =
            (V::load(&scale[first..]), V::load(&near[first..]), V::load(&far[first..]));
        (Slab { scale, near, far }, scale.at_most(V::splat(0.0)))
    }

    /// Goes down the tree, and puts off a node that fewer than `fewest_at_node` rays meet.
    #[inline(always)]
    fn descend<E: Eight>(
        &mut self,
        batch: &mut Batch,
        first: usize,
        records: &[Record],
        beam: Option<&Beam<E>>,
        fewest_at_node: usize,
    ) {
        // Each child that is pending, as its place among those of all nodes.
        let (mut stack, mut top, mut node) = ([0; WIDTH * MAX_DEPTH], 0, Some(0));
        for _ in records {
            if let Some(node) = node.take()
                && let Some(room) = stack[top..].first_chunk_mut()
            {
                let (distances, met) = match beam {
                    Some(beam) => beam.boxes(&records[node]),
                    None => self.boxes::<E>(&records[node]),
                };
                let children = std::array::from_fn(|place| (node * WIDTH + place) as u32);
                // The nearest comes last.
                *room = distances.sorted(met, &children).1;
                top += E::bits(met).count_ones() as usize;
            }
            let Some(below) = top.checked_sub(1) else { break };
            top = below;
            let (parent, place) =
                (&records[stack[top] as usize / WIDTH], stack[top] as usize % WIDTH);
            let ((near, met), link) = (self.meet(parent, place), parent[0][place]);
            let Some(child) = records.get(link as usize / 2).filter(|_| met != 0) else { continue };
            let rays = met.count_ones() as usize;
            if link & 1 == 0 {
                let is_put_off = rays < fewest_at_node && put_off(batch, first, (near, met), link);
                node = (!is_put_off).then_some(link as usize / 2);
                continue;
            }
            let mut places = triangles::<E>(child);
            if let Some(beam) = beam {
                places &= beam.triangles(child);
            }
            let are_few = rays * TRIANGLES_FOR_RAY < places.count_ones() as usize;
            if !(are_few && put_off(batch, first, (near, met), link)) {
                self.test(child, places, beam.map(|beam| beam.axes), batch.any);
            }
        }
    }

    /// Where the rays enter a child's box, and which of them do.
    #[inline(always)]
    fn meet(&self, node: &Record, place: usize) -> (V, u32) {
        let (mut near, mut far) = (self.start, self.end);
        for (axis, &(slab, falls)) in self.slabs.iter().enumerate() {
            let low = V::splat(f32::from_bits(node[1 + axis][place]));
            let high = V::splat(f32::from_bits(node[4 + axis][place]));
            near = V::choose(falls, high, low).mul_sub(slab.scale, slab.near).greatest(near);
            far = V::choose(falls, low, high).mul_sub(slab.scale, slab.far).least(far);
        }
        (near, V::bits(near.at_most(far)))
    }

    /// Where the first ray that meets each child's box enters it, and whether any does.
    #[inline(always)]
    fn boxes<E: Eight>(&self, node: &Record) -> (E, E::Mask) {
        let mut distances = [0.0; WIDTH];
        for (place, distance) in distances.iter_mut().enumerate() {
            let (near, met) = self.meet(node, place);
            let mut lanes = [f32::NAN; MOST_LANES + 1];
            near.store(&mut lanes);
            *distance = lanes[(met | 1 << MOST_LANES).trailing_zeros() as usize];
        }
        let distances = E::load(&distances);
        (distances, distances.at_most(distances))
    }

    /// A triangle's corners along each ray's own axes, which may be known to be `axes` for all.
    #[inline(always)]
    fn corners(
        &self,
        leaf: &Record,
        axes: Option<[usize; 3]>,
        read: impl Fn(&Row) -> V,
    ) -> [[V; 3]; 3] {
        let ([along_x, along_y], mut corners) = (self.is_along, [[self.start; 3]; 3]);
        for (number, corner) in corners.iter_mut().enumerate() {
            let (rows, [x, y, z]) = (&leaf[1 + 3 * number..], axes.unwrap_or([0, 1, 2]));
            let (x, y, z) = (read(&rows[x.min(2)]), read(&rows[y.min(2)]), read(&rows[z.min(2)]));
            *corner = match axes {
                Some(_) => [x, y, z],
                None => [
                    V::choose(along_x, y, V::choose(along_y, z, x)),
                    V::choose(along_x, z, V::choose(along_y, x, y)),
                    V::choose(along_x, x, V::choose(along_y, y, z)),
                ],
            };
        }
        corners
    }

    /// Tests the triangles whose bits are set in `places`.
    ///
    /// A ray is seldom inside more than one of a leaf's triangles. So each lane first picks its own,
    /// and then one whole test, with its divisions, serves them all.
    #[inline(always)]
    fn test(&mut self, leaf: &Record, mut places: u32, axes: Option<[usize; 3]>, any: bool) {
        let is_searching = self.start.at_most(self.end);
        while places != 0 {
            let (mut picked, mut have_picked) = (V::splat(0.0), 0);
            while places != 0 {
                let place = places.trailing_zeros() as usize % WIDTH;
                let corners = self.corners(
                    leaf,
                    axes,
                    #[inline(always)]
                    |row| V::splat(f32::from_bits(row[place])),
                );
                let is_inside = self.ray.cross(corners).is_inside() & is_searching;
                if V::bits(is_inside) & have_picked != 0 {
                    break;
                }
                picked = V::choose(is_inside, V::splat(f32::from_bits(place as u32)), picked);
                (have_picked, places) = (have_picked | V::bits(is_inside), places & (places - 1));
            }
            // A lane that has picked none tests the first, which does no harm.
            let corners = self.corners(
                leaf,
                axes,
                #[inline(always)]
                |row| picked.pick(row),
            );
            let (t, is_hit) = self.ray.hit(corners);
            let (face, is_hit) = (picked.pick(&leaf[0]), is_hit & is_searching);
            let loses = self.ray.t_max.at_most(t) & self.face.at_most(face);
            self.face = V::choose(is_hit, V::choose(loses, self.face, face), self.face);
            self.ray.t_max = V::choose(is_hit, t, self.ray.t_max);
        }
        let end =
            if any { V::splat(f32::NAN) } else { self.ray.t_max * self.ray.speed.magnitude() };
        self.end = V::choose(self.face.at_most(self.face), end, self.end);
    }
}
