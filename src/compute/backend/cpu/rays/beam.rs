//! Bounds on a packet's rays, which rule out eight boxes or triangles at a time.
//!
//! Each number of the rays is replaced by its interval. What the *beam* misses, no ray hits.

#![allow(clippy::needless_range_loop)]

use super::batch::{Batch, Each, Record};
use super::vector::{Eight, Vector};
use crate::ir::rays::{MARGIN, WIDTH};

/// Its lists are along the rays' x, y and z.
pub struct Beam<E> {
    /// The mesh's axes that serve as those.
    pub axes: [usize; 3],
    /// The rows of a node at which the rays enter its boxes, and leave them.
    planes: [[usize; 2]; 3],
    /// The origin that is nearest to the plane of entry, and the one farthest from that of exit.
    origins: [[E; 2]; 3],
    scales: [[E; 2]; 3],
    start: E,
    /// A ray in the middle, and how far the others' origins and slopes may be from its own.
    centre: [E; 3],
    slopes: [E; 2],
    origin_radii: [E; 2],
    slope_radii: [E; 2],
}

/// The least and the greatest of the active lanes, in each lane.
#[inline(always)]
fn interval<V: Vector, E: Eight>(values: &Each<f32>, first: usize, is_active: V::Mask) -> [E; 2] {
    let (values, mut lanes) = (V::load(&values[first..]), [[0.0_f32; 2 * WIDTH]; 2]);
    V::choose(is_active, values, V::splat(f32::INFINITY)).store(&mut lanes[0]);
    V::choose(is_active, V::splat(0.0) - values, V::splat(f32::INFINITY)).store(&mut lanes[1]);
    let second = V::LANES - WIDTH;
    let low = E::load(&lanes[0]).least(E::load(&lanes[0][second..])).spread_least();
    let minus_high = E::load(&lanes[1]).least(E::load(&lanes[1][second..])).spread_least();
    [low, E::splat(0.0) - minus_high]
}

impl<E: Eight> Beam<E> {
    /// Of the active rays from `first` on. `leader` is one of them, and all have its axes and octant.
    #[inline(always)]
    pub fn new<V: Vector>(batch: &Batch, first: usize, is_active: V::Mask, leader: usize) -> Self {
        let (zero, half, ray) = (E::splat(0.0), E::splat(0.5), &batch.ray);
        let mut beam = Self {
            axes: [0; 3],
            planes: [[0; 2]; 3],
            origins: [[zero; 2]; 3],
            scales: [[zero; 2]; 3],
            start: interval::<V, E>(&batch.start, first, is_active)[0],
            centre: [zero; 3],
            slopes: [zero; 2],
            origin_radii: [zero; 2],
            slope_radii: [zero; 2],
        };
        let mut reach = zero;
        for axis in 0..3 {
            let [low, high] = interval::<V, E>(&ray.origin[axis], first, is_active);
            (beam.origins[axis], beam.centre[axis]) = ([low, high], (low + high) * half);
            reach = reach.greatest(high.greatest(zero - low));
        }
        // The margins cover the rounding here, as they do for a single ray.
        let (margin, mut radii) = (reach * E::splat(MARGIN), [zero; 3]);
        for axis in 0..3 {
            let own = (batch.axes[axis][leader] as usize).min(2);
            let (low, high) = (beam.origins[axis][0] - margin, beam.origins[axis][1] + margin);
            let scale = &batch.slabs[own].scale;
            (beam.planes[axis], beam.origins[axis]) = match scale[leader].is_sign_negative() {
                true => ([4 + own, 1 + own], [low, high]),
                false => ([1 + own, 4 + own], [high, low]),
            };
            beam.scales[axis] = interval::<V, E>(scale, first, is_active);
            (beam.axes[axis], radii[axis]) = (own, (high - low) * half);
        }
        for axis in 0..2 {
            let [low, high] = interval::<V, E>(&ray.slopes[axis], first, is_active);
            beam.slopes[axis] = (low + high) * half;
            beam.slope_radii[axis] = (high - low) * half + E::splat(MARGIN);
            // No slope is above 1, so a shift along z moves a ray sideways by no more than itself.
            beam.origin_radii[axis] = radii[axis] + radii[2];
        }
        beam
    }

    /// Where the first ray may enter each child's box, and whether any may.
    #[inline(always)]
    pub fn boxes(&self, node: &Record) -> (E, E::Mask) {
        let (mut near, mut far) = (self.start, E::splat(f32::INFINITY));
        for axis in 0..3 {
            let ([entry, exit], [low, high]) = (self.planes[axis], self.scales[axis]);
            let entry = E::load(&node[entry % 8]) - self.origins[axis][0];
            let exit = E::load(&node[exit % 8]) - self.origins[axis][1];
            near = near.greatest((entry * low).least(entry * high));
            far = far.least((exit * low).greatest(exit * high));
        }
        (near, near.at_most(far))
    }

    /// A bit for each of a leaf's triangles that a ray may hit, by its bounds as the rays see them.
    #[inline(always)]
    pub fn triangles(&self, leaf: &Record) -> u32 {
        let (mut seen, mut depth) = ([[E::splat(0.0); 3]; 2], E::splat(0.0));
        for corner in 0..3 {
            let row = 1 + 3 * corner;
            let z = E::load(&leaf[row + self.axes[2].min(2)]) - self.centre[2];
            depth = depth.greatest(z.magnitude());
            for axis in 0..2 {
                let aside = E::load(&leaf[row + self.axes[axis].min(2)]) - self.centre[axis];
                seen[axis][corner] = self.slopes[axis].mul_sub(z, aside);
            }
        }
        let mut bits = u32::MAX;
        for axis in 0..2 {
            let [a, b, c] = seen[axis];
            let gap = a.least(b).least(c).greatest(E::splat(0.0) - a.greatest(b).greatest(c));
            bits &= E::bits(gap.at_most(self.slope_radii[axis] * depth + self.origin_radii[axis]));
        }
        bits
    }
}
