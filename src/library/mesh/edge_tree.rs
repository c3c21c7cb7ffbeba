//! A tree over a mesh's edges, which estimates how long the silhouettes among them look from a
//! point (after Li, Aittala, Durand and Lehtinen, 2018).
//!
//! The children of node i are the [`WIDTH`] rows from `WIDTH * i` on, in the level below. An edge is
//! *open* if it may be a silhouette from anywhere. Any other is one where just one of its two faces
//! looks towards the viewer, which a node rules out from bounds on its edges' normals and places.

use std::array::from_fn;

use super::Mesh;
use super::adjacency::NONE;
use super::corners::CornerTable;
use super::term::{Recorder, Term};
use super::vector::Vector;
use crate::dtype::{DType, Scalar};
use crate::error::Result;
use crate::graph::{Graph, NodeId, Shape};
use crate::ir::rays::Real;
use crate::library::shapes::{concatenate, stack};
use crate::op::{Binary, Combine};
use crate::runtime::Session;

pub const WIDTH: usize = 4;
/// An edge's two ends, its faces' normals, and 1 if it is open.
const EDGE: usize = 13;
/// The least place and normal of a node's edges, and the greatest negated, so one minimum joins two.
const BOUNDS: usize = 12;
/// The length of a node's open edges, and that of its others times the bend between their faces.
const LENGTHS: usize = 2;
/// The share of its estimate that a node keeps if its bounds only just allow a silhouette.
const DOUBT: f64 = 0.03;

#[derive(Clone, Copy)]
pub struct EdgeTree {
    /// For each row of `edges`, its corner.
    pub corners: NodeId,
    edges: NodeId,
    bounds: NodeId,
    lengths: NodeId,
    /// The first row of each level of nodes, from the top.
    pub starts: NodeId,
    pub depth: usize,
}

/// `rows`, and as many more of `filling` as make a multiple of [`WIDTH`].
fn padded(g: &mut Graph, rows: NodeId, filling: f64) -> Result<NodeId> {
    let mut dims = g[rows].shape.dims().to_vec();
    dims[0] = dims[0].max(1).next_multiple_of(WIDTH) - dims[0];
    let more = g.literal(Scalar::from_f64(g[rows].dtype, filling), Shape::new(&dims)?)?;
    if dims[0] == 0 { Ok(rows) } else { concatenate(g, &[rows, more], 0) }
}

/// The levels of nodes over `rows`, from the top. There is at least one.
fn levels(g: &mut Graph, mut rows: NodeId, how: Combine, filling: f64) -> Result<Vec<NodeId>> {
    let mut levels = Vec::new();
    loop {
        let &[count, columns] = g[rows].shape.dims() else { unreachable!("it is a matrix") };
        if count == WIDTH && !levels.is_empty() {
            return Ok(levels);
        }
        let groups = g.reshape(rows, &Shape::new(&[count / WIDTH, WIDTH, columns])?)?;
        rows = g.reduce(how, groups, &[false, true, false], false)?;
        rows = padded(g, rows, filling)?;
        levels.insert(0, rows);
    }
}

/// The columns of the edges, of their bounds and of their lengths.
fn describe<'r, 'g>(
    table: CornerTable,
    corner: Term<'r, 'g>,
    with_seams: bool,
) -> [Vec<Term<'r, 'g>>; 3] {
    let own = table.wing(corner, corner.with(Binary::Ne, NONE.into()));
    let [a, b] = own.ends();
    let other = table.beyond(corner, [a, b], own.exists);
    let normals = [own.normal(), (other.points[0] - a).cross(b - a).unit()];
    let [has_area, is_joined] = normals.map(|normal| normal.reach().is_positive());
    let is_joined = is_joined & other.exists;
    // The last corner of a ring stands for the edge.
    let counts = has_area & !(is_joined & corner.is_below(other.corners[0]));
    let mut is_open = !is_joined | table.opposite(other.corners[0], is_joined).differs(corner);
    if with_seams {
        let ([_, i, j], [_, k, l]) = (own.vertices, other.vertices);
        is_open = is_open | i.least(j).differs(k.least(l)) | i.greatest(j).differs(k.greatest(l));
    }
    let (length, bend) = ((b - a).length(), (normals[0] - normals[1]).abs().sum());
    let (is_open, is_bent) = (counts & is_open, counts & !is_open & bend.is_positive());

    let [first, second] = normals.map(|normal| normal.or_zero(is_bent));
    let mut edge = [a.0, b.0, first.0, second.0].concat();
    edge.push(length.number(1.0).or_else(is_open, 0.0));
    let least = |p: Vector<'r, 'g>, q: Vector<'r, 'g>, mask| -> [_; 3] {
        from_fn(|axis| p.0[axis].least(q.0[axis]).or_else(mask, f64::INFINITY))
    };
    let bounds = [(a, b, is_open | is_bent), (first, second, is_bent)]
        .map(|(p, q, mask)| [least(p, q, mask), least(-p, -q, mask)].concat());
    [
        edge,
        bounds.concat(),
        vec![length.or_else(is_open, 0.0), (length * bend).or_else(is_bent, 0.0)],
    ]
}

/// `N` vectors from a row of a table, from its element `start` on.
fn vectors<'r, 'g, const N: usize>(
    table: NodeId,
    start: Term<'r, 'g>,
    mask: Option<Term<'r, 'g>>,
) -> [Vector<'r, 'g>; N] {
    from_fn(|at| Vector(from_fn(|axis| (start + (3 * at + axis) as f64).look_up(table, mask))))
}

impl EdgeTree {
    pub fn record(session: &mut Session<'_>, mesh: &Mesh, with_seams: bool) -> Result<Self> {
        let opposite = mesh.connectivity.opposite(session)?;
        let order = mesh.connectivity.edge_order(session)?;
        let mut starts = vec![0_u32];
        let [corners, edges, bounds, lengths] = session.outside_bodies(|g| -> Result<_> {
            let corners = padded(g, order, NONE.into())?;
            let r = Recorder::new(g);
            let columns =
                describe(CornerTable::new(&r, mesh, opposite), r.term(corners), with_seams);
            let columns = columns.map(|all| all.iter().map(|it| it.node).collect::<Vec<_>>());
            let [edges, bounds, lengths] = r.finish(columns)?.map(|all| stack(g, &all, 1));
            let bounds = levels(g, bounds?, Combine::Min, f64::INFINITY)?;
            let lengths = levels(g, lengths?, Combine::Add, 0.0)?;
            for &level in &bounds[..bounds.len() - 1] {
                starts.push(starts[starts.len() - 1] + g[level].shape.dims()[0] as u32);
            }
            Ok([corners, edges?, concatenate(g, &bounds, 0)?, concatenate(g, &lengths, 0)?])
        })?;
        let depth = starts.len();
        let starts =
            session.upload(DType::U32, Shape::new(&[depth])?, bytemuck::cast_slice(&starts))?;
        Ok(Self { corners, edges, bounds, lengths, starts, depth })
    }

    pub fn arrays(&self) -> [NodeId; 5] {
        [self.corners, self.edges, self.bounds, self.lengths, self.starts]
    }

    /// Roughly the angle that a node's silhouettes span. It is positive if there are any.
    pub fn estimate<'r, 'g>(&self, row: Term<'r, 'g>, viewpoint: Vector<'r, 'g>) -> Term<'r, 'g> {
        let [low, negated_high, least, negated_greatest] =
            vectors(self.bounds, row * BOUNDS as f64, None);
        let [open, bent] =
            [0.0, 1.0].map(|at| (row * LENGTHS as f64 + at).look_up(self.lengths, None));
        let half = open.number(0.5);
        let (sight, size) = (viewpoint - (low - negated_high) * half, -(low + negated_high) * half);
        let (normal, spread) =
            ((least - negated_greatest) * half, -(least + negated_greatest) * half);

        // The viewpoint's height over each face's plane is within `slack` of `height`.
        let (height, distance) = (normal.dot(sight), sight.length().greatest(size.length()));
        let rounding = (distance + low.reach()) * distance.margin();
        let slack = spread.dot(sight.abs()) + (normal.abs() + spread).dot(size) + rounding;
        // That bound is about twice too wide, so a node near its limit seldom has a silhouette.
        let leaning = Vector(from_fn(|axis| spread.0[axis] * sight.0[axis]));
        let usual = leaning.dot(leaning) * 0.8 + spread.dot(spread) * size.dot(size) * 0.5;
        let excess = height * height / usual;
        let belief = half.number(1.0) / (excess * excess + 1.0) + DOUBT;
        let share = belief / (spread.sum() * 2.0);
        (open + (bent * share).or_else(height.magnitude().at_most(slack), 0.0)) / distance
    }

    /// The same for one edge, and 0 unless it is open or a silhouette.
    pub fn measure<'r, 'g>(
        &self,
        row: Term<'r, 'g>,
        viewpoint: Vector<'r, 'g>,
        mask: Term<'r, 'g>,
    ) -> Term<'r, 'g> {
        let start = row * EDGE as f64;
        let [a, b, first, second] = vectors(self.edges, start, Some(mask));
        let is_open = (start + (EDGE - 1) as f64).look_up(self.edges, Some(mask)).is_positive();
        let [a, b] = [a - viewpoint, b - viewpoint];
        let folds = first.dot(a).is_positive().differs(second.dot(a).is_positive());
        let [a, b] = [a, b].map(|end| end.map(|x| x / end.length()));
        (a - b).length().or_else(is_open | folds, 0.0)
    }
}
