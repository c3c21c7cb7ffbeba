//! Follows the surface from a pixel's hit towards its neighbour's ray, from face to face, in the
//! plane of the two rays. So faces may be far smaller than a pixel, and no depth is compared with a
//! threshold.

use super::grid::{Grid, Pixels, facing};
use crate::ir::rays::Real;
use crate::library::mesh::corners::{CornerTable, face_of, weights_on_edge};
use crate::library::mesh::term::Term;
use crate::library::mesh::vector::Vector;
use crate::op::Binary;

/// A walk goes this share of a pixel too far, lest rounding hide an edge on the neighbour's ray.
const OVERSHOOT: f64 = 1.0 / 64.0;
/// After so many faces within one pixel, the surface is taken to go on.
const MAX_FACES: f64 = 1024.0;

/// Where each link's walk stopped, which is on an edge of its last face.
pub struct Walk<'r, 'g> {
    /// The neighbour has a ray, and it sees another face than this pixel does, or none.
    pub differs: Term<'r, 'g>,
    /// The neighbour's face lies just beyond the edge.
    pub arrives: Term<'r, 'g>,
    /// The edge is a silhouette. If neither this nor `arrives` holds, the walk passed the other ray.
    pub ends: Term<'r, 'g>,
    pub face: Term<'r, 'g>,
    pub weights: [Term<'r, 'g>; 2],
    pub point: Vector<'r, 'g>,
    /// From 0 on this pixel's ray to 1 on the neighbour's.
    pub place: Term<'r, 'g>,
    /// The last face's, on the viewer's side.
    pub normal: Vector<'r, 'g>,
    /// The unit vector towards the neighbour's ray, at right angles to this pixel's.
    pub forward: Vector<'r, 'g>,
}

/// The plane of two rays.
struct Slice<'r, 'g> {
    origins: [Vector<'r, 'g>; 2],
    directions: [Vector<'r, 'g>; 2],
    /// In the plane, and at right angles to each ray.
    forwards: [Vector<'r, 'g>; 2],
    up: Vector<'r, 'g>,
    /// The plane is moved up by this rounding error, so that it surely cuts the first face.
    level: Term<'r, 'g>,
}

impl<'r, 'g> Slice<'r, 'g> {
    fn new(
        origins: [Vector<'r, 'g>; 2],
        directions: [Vector<'r, 'g>; 2],
        distance: Term<'r, 'g>,
        first_face: [Vector<'r, 'g>; 3],
    ) -> Self {
        let step = origins[1] - origins[0] + (directions[1] - directions[0]) * distance;
        let forward = step.across(directions[0]).unit();
        let up = directions[0].cross(forward);
        let [a, b, c] = first_face.map(|point| (point - origins[0]).dot(up));
        let (low, high) = (a.least(b).least(c), a.greatest(b).greatest(c));
        let level = low.with(Binary::Max, 0.0).least(high - (high - low) * low.margin());
        let forwards = [forward, forward.across(directions[1]).unit()];
        Self { origins, directions, forwards, up, level }
    }

    fn height(&self, point: Vector<'r, 'g>) -> Term<'r, 'g> {
        (point - self.origins[0]).dot(self.up) - self.level
    }

    /// How far along an edge the plane cuts it.
    fn cut(&self, [a, b]: [Vector<'r, 'g>; 2]) -> Term<'r, 'g> {
        self.height(a) / (self.height(a) - self.height(b))
    }

    /// How far past each ray the plane cuts an edge.
    fn progress(&self, [a, b]: [Vector<'r, 'g>; 2]) -> [Term<'r, 'g>; 2] {
        let point = a.lerp(b, self.cut([a, b]));
        [0, 1].map(|ray| (point - self.origins[ray]).dot(self.forwards[ray]))
    }

    /// The corner by whose edge the walk leaves its first face, counted within that face, and the
    /// edge's upper and lower ends.
    fn exit(
        &self,
        points: [Vector<'r, 'g>; 3],
        zero: Term<'r, 'g>,
    ) -> (Term<'r, 'g>, [Vector<'r, 'g>; 2]) {
        let is_above = points.map(|point| self.height(point).is_positive());
        let mut best = (zero, [points[1], points[2]], self.level.number(f64::NEG_INFINITY));
        for (corner, i, j) in [(0.0, 1, 2), (1.0, 2, 0), (2.0, 0, 1)] {
            let ends = [(i, j), (j, i)].map(|(p, q)| points[p].or(is_above[i], points[q]));
            let [progress, _] = self.progress(ends);
            let wins = is_above[i].differs(is_above[j]) & best.2.is_below(progress);
            let ends = [0, 1].map(|end| ends[end].or(wins, best.1[end]));
            best = (wins.select(zero.number(corner), best.0), ends, wins.select(progress, best.2));
        }
        (best.0, best.1)
    }
}

impl<'r, 'g> Walk<'r, 'g> {
    pub fn new(grid: &Grid<'r, 'g>, table: CornerTable, pixels: &Pixels<'r, 'g>) -> Self {
        let r = grid.way.recorder;
        let goal = grid.neighbour(pixels.face, grid.has_neighbour);
        let are_rays = pixels.is_ray & grid.neighbour(pixels.is_ray, grid.has_neighbour);
        let differs = are_rays & goal.differs(pixels.face);
        let starts = differs & pixels.is_hit;
        let [arrives, ends, face, u, v, place, vectors @ ..] =
            r.when(starts, || follow(grid, table, pixels, goal, starts));
        let [point, normal, forward] =
            [0, 3, 6].map(|at| Vector([0, 1, 2].map(|it| vectors[at + it])));
        Self { differs, arrives, ends, face, weights: [u, v], point, place, normal, forward }
    }
}

/// The members of a [`Walk`] towards the face `goal`, as a list.
fn follow<'r, 'g>(
    grid: &Grid<'r, 'g>,
    table: CornerTable,
    pixels: &Pixels<'r, 'g>,
    goal: Term<'r, 'g>,
    starts: Term<'r, 'g>,
) -> [Term<'r, 'g>; 15] {
    let r = grid.way.recorder;
    let [origins, directions] =
        [pixels.origin, pixels.direction].map(|own| [own, own.map(|x| grid.neighbour(x, starts))]);
    let first = table.wing(pixels.face * 3.0, pixels.is_hit).points;
    let slice = Slice::new(origins, directions, pixels.distance, first);
    let (exit, [Vector([ax, ay, az]), Vector([bx, by, bz])]) = slice.exit(first, r.scalar(0_u32));

    let (no, corner) = (r.scalar(false), pixels.face * 3.0 + exit);
    let first = [corner, no, no, r.scalar(0_u32), ax, ay, az, bx, by, bz];
    let [corner, arrives, ends, ..] = r.repeat(first, |state| {
        let [corner, arrives, ends, count, ax, ay, az, bx, by, bz] = state;
        let (upper, lower) = (Vector([ax, ay, az]), Vector([bx, by, bz]));
        let [past_own, past_other] = slice.progress([upper, lower]);
        let width = past_own - past_other;
        let is_between = past_other.at_most(width.magnitude() * OVERSHOOT);
        let goes_on = starts & is_between & !(arrives | ends) & count.with(Binary::Lt, MAX_FACES);

        let next = table.beyond(corner, [upper, lower], goes_on);
        let tip = next.points[0];
        // This looks along the line of sight unless the next face turns back, or is seen edge on.
        let normal = (lower - upper).cross(tip - upper);
        let sight = slice.directions[0].lerp(slice.directions[1], past_own / width);
        let goes_forward = (normal.reach() * width.margin()).at_most(normal.dot(sight));
        let ends = !(next.exists & goes_forward);
        let arrives = !ends & face_of(next.corners[0]).equals(goal);

        // The tip replaces the end on its own side, and the next edge lies opposite that end.
        let is_above = slice.height(tip).is_positive();
        let replaces_first = next.points[1].equals(upper).equals(is_above);
        let onward = replaces_first.select(next.corners[1], next.corners[2]);
        let ([ax, ay, az], [bx, by, bz]) = (tip.or(is_above, upper).0, lower.or(is_above, tip).0);
        let corner = (arrives | ends).select(corner, onward);
        (goes_on, [corner, arrives, ends, count + 1.0, ax, ay, az, bx, by, bz])
    });

    let last = table.wing(corner, starts);
    let [a, b] = last.ends();
    let (share, [past_own, past_other]) = (slice.cut([a, b]), slice.progress([a, b]));
    let place = (past_own / (past_own - past_other)).clamp(0.0, 1.0);
    let [u, v] = weights_on_edge(corner, share);
    let normal = facing(last.normal(), directions[0].lerp(directions[1], place));
    let [[x, y, z], [nx, ny, nz], [fx, fy, fz]] =
        [a.lerp(b, share).0, normal.0, slice.forwards[0].0];
    [arrives, ends, face_of(corner), u, v, place, x, y, z, nx, ny, nz, fx, fy, fz]
}
