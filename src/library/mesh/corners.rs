//! Steps from a face to its neighbours, inside a kernel. `adjacency` says how corners name edges.

use super::Mesh;
use super::adjacency::NONE;
use super::term::{Recorder, Term};
use super::vector::Vector;
use crate::graph::NodeId;
use crate::op::Binary;

/// A mesh's tables. Its points have no derivative.
#[derive(Clone, Copy)]
pub struct CornerTable {
    points: NodeId,
    faces: NodeId,
    opposite: NodeId,
}

/// A face, as seen from one of its edges.
#[derive(Clone, Copy)]
pub struct Wing<'r, 'g> {
    /// The corner that is off the edge, and then the two on it, in the face's own order.
    pub corners: [Term<'r, 'g>; 3],
    pub vertices: [Term<'r, 'g>; 3],
    pub points: [Vector<'r, 'g>; 3],
    pub exists: Term<'r, 'g>,
}

impl CornerTable {
    pub fn new(r: &Recorder<'_>, mesh: &Mesh, opposite: NodeId) -> Self {
        let points = r.record(|g| g.outside_bodies(|g| g.detach(mesh.vertices))).node;
        Self { points, faces: mesh.faces, opposite }
    }

    /// Its points are 0 where it does not exist.
    pub fn wing<'r, 'g>(self, corner: Term<'r, 'g>, exists: Term<'r, 'g>) -> Wing<'r, 'g> {
        let place = place_in_face(corner);
        let turned =
            |wraps: Term<'r, 'g>, turn: f64| wraps.select(corner - (3.0 - turn), corner + turn);
        let corners =
            [corner, turned(place.with(Binary::Eq, 2.0), 1.0), turned(place.is_positive(), 2.0)];
        let vertices = corners.map(|corner| corner.look_up(self.faces, Some(exists)));
        let point = |vertex: Term<'r, 'g>| {
            Vector(
                [0.0, 1.0, 2.0]
                    .map(|axis| (vertex * 3.0 + axis).look_up(self.points, Some(exists))),
            )
        };
        Wing { corners, vertices, points: vertices.map(point), exists }
    }

    pub fn opposite<'r, 'g>(self, corner: Term<'r, 'g>, mask: Term<'r, 'g>) -> Term<'r, 'g> {
        corner.look_up(self.opposite, Some(mask)).or_else(mask, NONE.into())
    }

    /// The face across a corner's edge, which runs between `ends`. A seam that has come apart has none.
    pub fn beyond<'r, 'g>(
        self,
        corner: Term<'r, 'g>,
        [a, b]: [Vector<'r, 'g>; 2],
        mask: Term<'r, 'g>,
    ) -> Wing<'r, 'g> {
        let opposite = self.opposite(corner, mask);
        let wing = self.wing(opposite, opposite.with(Binary::Ne, NONE.into()));
        let [_, p, q] = wing.points;
        let touches = (p.equals(a) & q.equals(b)) | (p.equals(b) & q.equals(a));
        Wing { exists: wing.exists & touches, ..wing }
    }
}

impl<'r, 'g> Wing<'r, 'g> {
    pub fn ends(&self) -> [Vector<'r, 'g>; 2] {
        [self.points[1], self.points[2]]
    }

    pub fn normal(&self) -> Vector<'r, 'g> {
        let [tip, a, b] = self.points;
        (b - a).cross(tip - a).unit()
    }
}

pub fn face_of<'r, 'g>(corner: Term<'r, 'g>) -> Term<'r, 'g> {
    // This divides by 3, which a vector unit has no instruction for.
    corner.with(Binary::MulHigh, f64::from(0x5555_5556))
}

fn place_in_face<'r, 'g>(corner: Term<'r, 'g>) -> Term<'r, 'g> {
    corner - face_of(corner) * 3.0
}

/// A hit's u and v, for the point at `share` of the way along a corner's edge.
pub fn weights_on_edge<'r, 'g>(corner: Term<'r, 'g>, share: Term<'r, 'g>) -> [Term<'r, 'g>; 2] {
    let [is_first, is_second, is_third] =
        [0.0, 1.0, 2.0].map(|place| place_in_face(corner).with(Binary::Eq, place));
    let rest = -share + 1.0;
    [
        is_first.select(rest, share.or_else(is_third, 0.0)),
        is_first.select(share, rest.or_else(is_second, 0.0)),
    ]
}
