//! The tables of neighbours that a mesh keeps on the device. Each is made when it is first needed,
//! from the vertices that the mesh began with, so a mesh that only meets rays does not pay for them.

use std::sync::{Arc, OnceLock};

use super::adjacency::{Adjacency, NONE, ends};
use crate::buffer::Stored;
use crate::dtype::DType;
use crate::error::Result;
use crate::graph::{NodeId, Shape};
use crate::headroom;
use crate::runtime::Session;

/// About the most host memory that making a table takes for a corner.
const BUILDING_BYTES: usize = 96;

/// Lists of u32, each with its length.
type Tables<const N: usize> = OnceLock<[(Arc<Stored>, usize); N]>;

pub struct Connectivity {
    points: Vec<f64>,
    faces: Vec<u32>,
    opposite: Tables<1>,
    order: Tables<1>,
    graph: Tables<3>,
}

/// The graph of the vertices, in which those on a seam count as one.
pub struct VertexGraph {
    /// The two ends of each edge.
    pub ends: [NodeId; 2],
    /// For each vertex, the one that stands for it. `None` if the mesh has no seam.
    pub welded: Option<NodeId>,
}

impl Connectivity {
    pub fn new(points: Vec<f64>, faces: Vec<u32>) -> Self {
        let (opposite, order, graph) = Default::default();
        Self { points, faces, opposite, order, graph }
    }

    fn tables<const N: usize>(
        &self,
        session: &mut Session<'_>,
        kept: &Tables<N>,
        make: impl FnOnce(Adjacency) -> [Vec<u32>; N],
    ) -> Result<[NodeId; N]> {
        if kept.get().is_none() {
            headroom::check(self.faces.len() + self.points.len(), BUILDING_BYTES)?;
            let mut stored = Vec::new();
            for words in make(Adjacency::new(self.points.as_chunks().0, &self.faces)) {
                stored
                    .push((session.store(DType::U32, bytemuck::cast_slice(&words))?, words.len()));
            }
            kept.get_or_init(|| std::array::from_fn(|at| stored[at].clone()));
        }
        let mut nodes = [NodeId::default(); N];
        for (node, (stored, len)) in nodes.iter_mut().zip(kept.get().expect("it was just made")) {
            *node = session.data(stored.clone(), Shape::new(&[*len])?)?;
        }
        Ok(nodes)
    }

    /// See [`Adjacency::opposite`].
    pub fn opposite(&self, session: &mut Session<'_>) -> Result<NodeId> {
        Ok(self.tables(session, &self.opposite, |adjacency| [adjacency.opposite])?[0])
    }

    /// The corners, so that the edges of each aligned run of 2^n lie close together. The last corner
    /// of each ring stands for its edge, and those come first.
    pub fn edge_order(&self, session: &mut Session<'_>) -> Result<NodeId> {
        let make = |Adjacency { opposite, corners, .. }| {
            let points = self.points.as_chunks::<3>().0;
            let placed = |corner: u32| {
                let [a, b] = ends(&self.faces, corner).map(|vertex| points[vertex as usize]);
                ([0, 1, 2].map(|axis| a[axis] + b[axis]), corner)
            };
            let is_last = |&(_, own): &(_, u32)| !(own..NONE).contains(&opposite[own as usize]);
            let (mut last, mut others): (Vec<_>, Vec<_>) =
                corners.into_iter().map(placed).partition(is_last);
            split_at_medians(&mut last);
            split_at_medians(&mut others);
            [last.into_iter().chain(others).map(|edge| edge.1).collect()]
        };
        Ok(self.tables(session, &self.order, make)?[0])
    }

    pub fn graph(&self, session: &mut Session<'_>) -> Result<VertexGraph> {
        let make = |mut adjacency: Adjacency| {
            let (from, to) = adjacency.edges(&self.faces).into_iter().map(|[a, b]| (a, b)).unzip();
            if adjacency.welded.iter().copied().eq(0..adjacency.welded.len() as u32) {
                adjacency.welded.clear();
            }
            [from, to, adjacency.welded]
        };
        let [from, to, welded] = self.tables(session, &self.graph, make)?;
        let has_seam = session[welded].shape.len() > 0;
        Ok(VertexGraph { ends: [from, to], welded: has_seam.then_some(welded) })
    }
}

/// Orders the items as the leaves of a k-d tree whose first halves are all powers of two.
fn split_at_medians(items: &mut [([f64; 3], u32)]) {
    if items.len() <= 2 {
        return;
    }
    let extents = [0, 1, 2].map(|axis| {
        let places = || items.iter().map(|item| item.0[axis]);
        places().fold(f64::MIN, f64::max) - places().fold(f64::MAX, f64::min)
    });
    let axis = (0..3).max_by(|&a, &b| extents[a].total_cmp(&extents[b])).unwrap_or(0);
    let half = items.len().next_power_of_two() / 2;
    items.select_nth_unstable_by(half, |a, b| a.0[axis].total_cmp(&b.0[axis]));
    let (first, second) = items.split_at_mut(half);
    split_at_medians(first);
    split_at_medians(second);
}
