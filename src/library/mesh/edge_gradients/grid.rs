//! The pixels' rays, and the links between neighbours.
//!
//! A value of the pixels has the shape [views, height, width], and one of the links has a leading
//! axis of 4: to the right, to the left, down and up.

use crate::dtype::DType;
use crate::graph::NodeId;
use crate::ir::rays::Real;
use crate::library::mesh::Rays;
use crate::library::mesh::corners::CornerTable;
use crate::library::mesh::term::{Recorder, Term};
use crate::library::mesh::vector::Vector;
use crate::op::Binary;

pub struct Grid<'r, 'g> {
    /// The shape of the pixels as the caller has it.
    given: Vec<usize>,
    pub dims: [usize; 3],
    /// For each link: which of the four it is, and its pixel's flat index.
    pub way: Term<'r, 'g>,
    pub pixel: Term<'r, 'g>,
    /// What takes that index to the neighbour's. It wraps round, as u32.
    pub stride: Term<'r, 'g>,
    /// Whether the image has a pixel where the link leads, and one on the opposite side.
    pub has_neighbour: Term<'r, 'g>,
    pub has_behind: Term<'r, 'g>,
}

impl<'r, 'g> Grid<'r, 'g> {
    pub fn new(r: &'r Recorder<'g>, given: &[usize]) -> Self {
        let &[ref views @ .., height, width] = given else { unreachable!("the rank was checked") };
        let dims = [views.iter().product(), height, width];
        let links = |x: Term<'r, 'g>| x.broadcast_to(&[4, dims[0], height, width]);
        let way = links(r.iota(&[4, 1, 1, 1]));
        let (is_level, rises) = (way.with(Binary::Lt, 2.0), (way & 1.0).with(Binary::Eq, 0.0));
        let place = is_level.select(links(r.iota(&[width])), links(r.iota(&[height, 1])));
        let last = way.number(width as f64 - 1.0).or_else(is_level, height as f64 - 1.0);
        let (has_next, has_previous) = (place.is_below(last), place.is_positive());
        let step = way.number(1.0).or_else(is_level, width as f64);
        Self {
            given: given.to_vec(),
            dims,
            way,
            pixel: links(r.iota(&dims)),
            stride: rises.select(step, way.number(0.0) - step),
            has_neighbour: rises.select(has_next, has_previous),
            has_behind: rises.select(has_previous, has_next),
        }
    }

    /// A value of the pixels, from one that broadcasts to the caller's shape.
    fn spread(&self, x: Term<'r, 'g>) -> Term<'r, 'g> {
        x.broadcast_to(&self.given).reshape(&self.dims)
    }

    /// The flat index of a link.
    pub fn link(&self, way: Term<'r, 'g>, pixel: Term<'r, 'g>) -> Term<'r, 'g> {
        way * self.dims.iter().product::<usize>() as f64 + pixel
    }

    pub fn back(&self) -> Term<'r, 'g> {
        self.way.with(Binary::Xor, 1.0)
    }

    /// A value of the pixels, where each link leads. The mask is false where there is no neighbour.
    pub fn neighbour(&self, x: Term<'r, 'g>, mask: Term<'r, 'g>) -> Term<'r, 'g> {
        (self.pixel + self.stride).look_up(x.node, Some(mask))
    }

    /// Likewise, on the opposite side.
    pub fn behind(&self, x: Term<'r, 'g>, mask: Term<'r, 'g>) -> Term<'r, 'g> {
        (self.pixel - self.stride).look_up(x.node, Some(mask))
    }

    /// A value of the links, for the one that leads back from the neighbour.
    pub fn reverse(&self, x: Term<'r, 'g>, mask: Term<'r, 'g>) -> Term<'r, 'g> {
        self.link(self.back(), self.pixel + self.stride).look_up(x.node, Some(mask))
    }
}

/// Each pixel's ray and hit. Only `moving_ray` has derivatives.
pub struct Pixels<'r, 'g> {
    /// The origin and the unit direction.
    pub moving_ray: [Vector<'r, 'g>; 2],
    pub origin: Vector<'r, 'g>,
    pub direction: Vector<'r, 'g>,
    /// False for NaN or a zero direction, as outside a fisheye's circle.
    pub is_ray: Term<'r, 'g>,
    pub is_hit: Term<'r, 'g>,
    pub face: Term<'r, 'g>,
    pub weights: [Term<'r, 'g>; 2],
    pub distance: Term<'r, 'g>,
    pub point: Vector<'r, 'g>,
    /// On the viewer's side.
    pub normal: Vector<'r, 'g>,
    /// For each link, its stride or 0: as the pixel ahead has a ray, and as the one behind has.
    strides: (Term<'r, 'g>, Term<'r, 'g>),
}

/// `normal`, or its opposite, whichever looks against `direction`.
pub fn facing<'r, 'g>(normal: Vector<'r, 'g>, direction: Vector<'r, 'g>) -> Vector<'r, 'g> {
    (-normal).or(normal.dot(direction).is_positive(), normal)
}

impl<'r, 'g> Pixels<'r, 'g> {
    pub fn new(grid: &Grid<'r, 'g>, table: CornerTable, rays: &Rays, hit: [NodeId; 5]) -> Self {
        let spread = |x: NodeId| grid.spread(grid.way.recorder.term(x));
        let [origin, given] = [rays.origin, rays.direction].map(|xyz| Vector(xyz.map(spread)));
        let [reach, pace] = [origin, given].map(|it| it.detach().reach());
        let is_ray = reach.is_finite() & pace.is_finite() & pace.is_positive();
        let moving_ray = [origin.or_zero(is_ray), given.map(|x| x.or_else(is_ray, 1.0)).unit()];
        let [origin, direction] = moving_ray.map(Vector::detach);
        let [t, face, u, v, is_hit] = hit.map(|member| spread(member).detach());
        let distance = (t * given.detach().dot(direction)).or_else(is_hit, 0.0);
        let has_next = grid.neighbour(is_ray, grid.has_neighbour);
        let has_previous = grid.behind(is_ray, grid.has_behind);
        Self {
            strides: (grid.stride.or_else(has_next, 0.0), grid.stride.or_else(has_previous, 0.0)),
            moving_ray,
            origin,
            direction,
            is_ray,
            is_hit,
            face,
            weights: [u, v],
            distance,
            point: origin + direction * distance,
            normal: facing(table.wing(face * 3.0, is_hit).normal(), direction),
        }
    }

    /// How the ray's point at `distance` moves from one pixel to the next: along each link, and across
    /// it. These are central differences where they can be, and 0 along an axis of one pixel.
    pub fn tangents(
        &self,
        grid: &Grid<'r, 'g>,
        distance: Term<'r, 'g>,
        mask: Term<'r, 'g>,
    ) -> [Vector<'r, 'g>; 2] {
        let across = grid.link(grid.way.with(Binary::Xor, 2.0), grid.pixel);
        let look_across = |x: Term<'r, 'g>| across.look_up(x.node, Some(mask));
        let along = self.strides;
        [along, (look_across(along.0), look_across(along.1))].map(|(ahead, back)| {
            let [origin, direction] = [self.origin, self.direction].map(|table| {
                let at = |pixel: Term<'r, 'g>| table.map(|x| pixel.look_up(x.node, Some(mask)));
                at(grid.pixel + ahead) - at(grid.pixel - back)
            });
            let is_central = ahead.cast(DType::Bool) & back.cast(DType::Bool);
            (origin + direction * distance) * distance.number(0.5).or_else(is_central, 1.0)
        })
    }

    /// A bound on the rounding error of a distance between a hit and a face that reaches to `point`.
    pub fn rounding(&self, point: Vector<'r, 'g>) -> Term<'r, 'g> {
        (self.origin.reach() + self.distance + point.reach()) * self.distance.margin()
    }
}
