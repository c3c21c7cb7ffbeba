//! What lies between two neighbouring pixels, and which point of the mesh moves it.
//!
//! | The two walks | Between the pixels | It moves with |
//! |---|---|---|
//! | One ends | A silhouette | That edge; if both end, the nearer |
//! | Each passes behind the other's hit | An intersection | Both surfaces |
//! | They meet, and both faces are wide | A crease, where the colour may jump | Its edge |
//! | They meet otherwise | Nothing | |
//!
//! Each of a pair's two links gets the part of the motion that comes from its own surface.

use super::grid::{Grid, Pixels};
use super::walk::Walk;
use crate::ir::rays::{NO_FACE, Real};
use crate::library::mesh::term::Term;
use crate::library::mesh::vector::Vector;

pub struct Boundary<'r, 'g> {
    pub exists: Term<'r, 'g>,
    /// Both pixels show one surface, or the background. Of boundaries, only a crease is joined.
    pub is_joined: Term<'r, 'g>,
    /// From 0 on this pixel's ray to 1 on the neighbour's.
    pub place: Term<'r, 'g>,
    /// How far it is from the hit along the surface, in the unit of `spacing`. 0 unless it is a
    /// silhouette of this pixel's surface.
    pub stretch: Term<'r, 'g>,
    /// The distance between the two hits, and 1 unless there are two.
    pub spacing: Term<'r, 'g>,
    /// Whether this link's own surface moves it.
    pub pulls: Term<'r, 'g>,
    pub handle: Handle<'r, 'g>,
}

/// The point of the mesh that moves a boundary. It is all 0, with no face, where there is none.
#[derive(Clone, Copy)]
pub struct Handle<'r, 'g> {
    pub face: Term<'r, 'g>,
    pub u: Term<'r, 'g>,
    pub v: Term<'r, 'g>,
    /// Which ray between the two meets it, and how far along.
    pub place: Term<'r, 'g>,
    pub distance: Term<'r, 'g>,
    /// The gradient of the boundary's place for the point's position.
    pub leverage: Vector<'r, 'g>,
}

/// One of a pair of pixels, and its walk towards the other.
#[derive(Clone, Copy)]
struct Side<'r, 'g> {
    is_hit: Term<'r, 'g>,
    hit: Vector<'r, 'g>,
    hit_normal: Vector<'r, 'g>,
    origin: Vector<'r, 'g>,
    direction: Vector<'r, 'g>,
    arrives: Term<'r, 'g>,
    ends: Term<'r, 'g>,
    stop: Vector<'r, 'g>,
    stop_normal: Vector<'r, 'g>,
    place: Term<'r, 'g>,
    rounding: Term<'r, 'g>,
    /// The pixel behind shows the same plane, so the slope of the colour on it is known.
    is_wide: Term<'r, 'g>,
}

impl<'r, 'g> Side<'r, 'g> {
    fn own(grid: &Grid<'r, 'g>, pixels: &Pixels<'r, 'g>, walk: &Walk<'r, 'g>) -> Self {
        let of_pixel = |x| grid.neighbour(x, walk.differs);
        let has_behind = grid.has_behind & walk.differs;
        let is_parallel = |other: Vector<'r, 'g>| {
            let difference = other - pixels.normal;
            difference.dot(difference).at_most(pixels.distance.margin())
        };
        let is_wide = (has_behind & grid.behind(pixels.face, has_behind).equals(pixels.face))
            | (is_parallel(pixels.normal.map(|x| grid.behind(x, has_behind)))
                & !is_parallel(pixels.normal.map(of_pixel)));
        Self {
            is_hit: pixels.is_hit,
            hit: pixels.point,
            hit_normal: pixels.normal,
            origin: pixels.origin,
            direction: pixels.direction,
            arrives: walk.arrives,
            ends: walk.ends,
            stop: walk.point,
            stop_normal: walk.normal,
            place: walk.place,
            rounding: pixels.rounding(walk.point),
            is_wide,
        }
    }

    /// The neighbour's side, where the mask is true.
    fn other(grid: &Grid<'r, 'g>, own: Self, mask: Term<'r, 'g>) -> Self {
        let (of_pixel, of_link) = (|x| grid.neighbour(x, mask), |x| grid.reverse(x, mask));
        Self {
            is_hit: of_pixel(own.is_hit),
            hit: own.hit.map(of_pixel),
            hit_normal: own.hit_normal.map(of_pixel),
            origin: own.origin.map(of_pixel),
            direction: own.direction.map(of_pixel),
            arrives: of_link(own.arrives),
            ends: of_link(own.ends),
            stop: own.stop.map(of_link),
            stop_normal: own.stop_normal.map(of_link),
            place: of_link(own.place),
            rounding: of_link(own.rounding),
            is_wide: of_link(own.is_wide),
        }
    }

    /// How far a point lies in front of the walk's last face.
    fn height_of(&self, point: Vector<'r, 'g>) -> Term<'r, 'g> {
        (point - self.stop).dot(self.stop_normal)
    }

    /// The normal of its surface at `place`.
    fn normal_at(&self, place: Term<'r, 'g>) -> Vector<'r, 'g> {
        self.hit_normal.lerp(self.stop_normal, place).unit()
    }
}

/// The gradient, for a point's position, of its place in pixels along the first of two tangents.
fn pixel_gradient<'r, 'g>(
    [along, across]: [Vector<'r, 'g>; 2],
    sight: Vector<'r, 'g>,
) -> Vector<'r, 'g> {
    // An image of one row or column has no tangent across it.
    let normal =
        across.cross(sight).or(across.reach().is_positive(), along.across(sight.unit())).unit();
    normal.map(|x| x / normal.dot(along))
}

impl<'r, 'g> Boundary<'r, 'g> {
    pub fn new(grid: &Grid<'r, 'g>, pixels: &Pixels<'r, 'g>, walk: &Walk<'r, 'g>) -> Self {
        let own = Side::own(grid, pixels, walk);
        let [
            exists,
            meet,
            place,
            stretch,
            pulls,
            face,
            u,
            v,
            handle_place,
            distance,
            leverage @ ..,
        ] = grid.way.recorder.when(walk.differs, || classify(grid, pixels, walk, own));
        let has_ray = grid.neighbour(pixels.is_ray, grid.has_neighbour) & pixels.is_ray;
        let are_hits = has_ray & own.is_hit & grid.neighbour(pixels.is_hit, has_ray);
        let next_hit = own.hit.map(|x| grid.neighbour(x, are_hits));
        let (face, leverage) = (face.or_else(pulls, NO_FACE.into()), Vector(leverage));
        Self {
            exists,
            is_joined: has_ray & (meet | !walk.differs),
            place,
            stretch,
            spacing: (next_hit - own.hit).length().or_else(are_hits, 1.0),
            pulls,
            handle: Handle { face, u, v, place: handle_place, distance, leverage },
        }
    }
}

/// For pixels that see different faces: whether there is a boundary and whether their surfaces meet,
/// and then the rest of a [`Boundary`], as a list.
fn classify<'r, 'g>(
    grid: &Grid<'r, 'g>,
    pixels: &Pixels<'r, 'g>,
    walk: &Walk<'r, 'g>,
    own: Side<'r, 'g>,
) -> [Term<'r, 'g>; 13] {
    let other = Side::other(grid, own, walk.differs);
    let pairs = [(own, other), (other, own)];
    let both = |[a, b]: [Term<'r, 'g>; 2]| a & b;
    let (rounding, are_hits) = (own.rounding + other.rounding, own.is_hit & other.is_hit);

    // Faces may touch where the mesh does not join them, and a ray may lie on an edge.
    let touch =
        both(pairs.map(|(a, b)| a.ends & a.height_of(b.stop).magnitude().at_most(rounding)));
    let gaps = pairs.map(|(a, b)| a.height_of(b.hit));
    let are_apart = both(gaps.map(|gap| rounding.is_below(gap)));
    let overlap = are_hits & !own.ends & !other.ends & !are_apart;
    let meet = own.arrives | other.arrives | touch | overlap;
    let is_crease = meet & both([own, other].map(|a| a.is_wide & (a.arrives | touch)));

    let goes_under = both(pairs.map(|(a, b)| {
        let depth = b.height_of(a.stop).greatest((a.stop - b.hit).dot(b.hit_normal));
        !a.ends | (!b.ends & depth.is_below(-rounding))
    }));
    let intersect = !meet & are_hits & are_apart & goes_under;

    let [near, far] = [own, other].map(|a| (a.stop - a.origin).length());
    let [leads, follows] =
        [(own, other, near, far), (other, own, far, near)].map(|(a, b, near, far)| {
            is_crease | (!meet & !intersect & a.ends & (!b.ends | near.at_most(far)))
        });
    let share = near.number(0.5).or_else(follows, 1.0).or_else(leads, 0.0);
    let [depth, other_depth] = [0, 1].map(|at| {
        let (a, b) = pairs[at];
        gaps[at] / a.stop_normal.dot(b.direction).magnitude()
    });
    let from_other = -other.place + 1.0;
    let on_edge = follows.select(from_other.lerp(own.place.or_else(leads, 0.0), share), own.place);
    let place = intersect.select(other_depth / (depth + other_depth), on_edge);
    let exists = walk.differs & (leads | follows | intersect) & place.is_finite();
    let place = place.or_else(exists, 0.0);

    // The handle of an intersection lies between the hit and the walk's stop, if one face holds
    // both, and is otherwise the hit.
    let spacing = (other.hit - own.hit).length();
    let ray_at =
        |place| [own.origin.lerp(other.origin, place), own.direction.lerp(other.direction, place)];
    let [origin, sight] = ray_at(place);
    let aside = walk.forward.across(sight.unit());
    let is_one_face = walk.face.equals(pixels.face);
    let between = (origin - own.hit).dot(aside) / (own.stop - own.hit).dot(aside);
    let towards_stop = between.or_else(is_one_face, 0.0).or_else(intersect, 1.0);
    let [u, v] = [0, 1].map(|at| pixels.weights[at].lerp(walk.weights[at], towards_stop));
    let handle_place = intersect.select(place.or_else(is_one_face, 0.0), own.place);
    let [start, direction] = ray_at(handle_place);
    let point = own.hit.lerp(own.stop, towards_stop);
    let distance = (point - start).dot(direction) / direction.dot(direction);

    let pulls = exists & (leads | intersect);
    let gradient = pixel_gradient(pixels.tangents(grid, distance, pulls), sight);
    let normals = [own.normal_at(place), other.normal_at(-place + 1.0)];
    let least_sine = (gaps[0] + gaps[1]) / (spacing * 4.0);
    let leverage =
        (normals[0] * gradient.dot(slide(normals, least_sine))).or(intersect, gradient * share);
    let pulls = pulls & (leverage.reach() + u + v + distance).is_finite();
    let kept = |x: Term<'r, 'g>| x.or_else(pulls, 0.0);

    let stretch = (own.stop - own.hit).length().or_else(leads & !meet, 0.0);
    let face = intersect.select(pixels.face, walk.face);
    let ([u, v, handle_place, distance], [x, y, z]) =
        ([u, v, handle_place, distance].map(kept), leverage.0.map(kept));
    [exists, meet, place, stretch, pulls, face, u, v, handle_place, distance, x, y, z]
}

/// How the line where two planes meet moves, if the first moves by its own unit normal.
///
/// The normals of curved surfaces are taken some way from the line, and may be parallel by chance. So
/// the sine of the angle between them has a lower bound.
fn slide<'r, 'g>([own, other]: [Vector<'r, 'g>; 2], least_sine: Term<'r, 'g>) -> Vector<'r, 'g> {
    let way = own.across(other);
    let least = (least_sine * least_sine).or_else(own.dot(other).is_positive(), 0.0);
    way.map(|x| x / way.dot(way).greatest(least))
}
