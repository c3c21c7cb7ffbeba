//! Fills a tree with its triangles and boxes. That is recorded like any other work, so vertices
//! that change never leave the device.

use std::ops::Range;

use super::term::Recorder;
use crate::dtype::Scalar;
use crate::error::Result;
use crate::graph::{Graph, NodeId, Shape};
use crate::ir::rays::{Precision, ROWS, Real, SPARE, WIDTH};
use crate::library::shapes::concatenate;
use crate::op::{Binary, Combine};

/// A box is its least x, y and z, and its greatest negated, so that one minimum joins two.
const PLANES: usize = 6;

/// `links` is [records, 1, 8], and `levels` says which records are nodes, as in `Topology`.
pub fn fit(
    g: &mut Graph,
    [vertices, faces, links]: [NodeId; 3],
    levels: &[Range<usize>],
) -> Result<NodeId> {
    let (float, word) = (g[vertices].dtype, Precision::of(g[vertices].dtype).word);
    let first_rows = g.cast(links, word)?;
    let Some(nodes) = levels.last().map(|level| level.end) else { return Ok(first_rows) };
    let records = g[links].shape.dims()[0];
    let leaves = records - nodes;
    let r = Recorder::new(g);
    let iota = |dims: &[usize]| r.iota(dims);
    let shaped = |x: NodeId, dims: &[usize]| r.record(|g| g.reshape(x, &Shape::new(dims)?));
    let links_of = |some: &Range<usize>| r.record(|g| g.slice(links, 0, some.start, some.len(), 1));
    let reduce = |how, x: NodeId, axes: &[bool]| r.record(|g| g.reduce(how, x, axes, true));
    let signs = |dims: &[usize], positive: f64| {
        let is_least = iota(dims).with(Binary::Lt, positive);
        r.record(|g| g.scalar(Scalar::from_f64(float, 1.0))).or_else(is_least, -1.0)
    };

    // The axes are leaf, end of the box, corner, coordinate and triangle.
    let face = shaped(links_of(&(nodes..records)).node, &[leaves, 1, 1, 1, WIDTH]);
    let vertex = (face.with(Binary::Mul, 3.0) + iota(&[3, 1, 1])).look_up(faces, None);
    let coordinates = r.term(vertices).detach().node;
    let points = (vertex.with(Binary::Mul, 3.0) + iota(&[3, 1])).look_up(coordinates, None);
    let reach = reduce(Combine::Max, points.magnitude().node, &[false, false, true, true, false]);
    let is_usable = reach.at_most(reach.max_coordinate());
    let grown = points * signs(&[2, 1, 1, 1], 1.0) - reach * reach.margin();
    let grown = grown.or_else(is_usable, f64::INFINITY);
    let leaf_boxes = reduce(Combine::Min, grown.node, &[false, false, true, false, true]);

    // The root's box stays empty, and serves for each child that is missing.
    let infinity = Scalar::from_f64(float, f64::INFINITY);
    let mut boxes = r.record(|g| g.literal(infinity, Shape::new(&[records, PLANES])?));
    let planes_in = |some: &Range<usize>| {
        links_of(some).with(Binary::Shr, 1.0).with(Binary::Mul, PLANES as f64) + iota(&[PLANES, 1])
    };
    for some in std::iter::once(&(nodes..records)).chain(levels[1..].iter().rev()) {
        let mut own = leaf_boxes;
        if some.start < nodes {
            let children = planes_in(some).look_up(boxes.node, None);
            own = reduce(Combine::Min, children.node, &[false, false, true]);
        }
        let own = shaped(own.node, &[some.len() * PLANES]);
        let places = iota(&[some.len() * PLANES]).with(Binary::Add, (some.start * PLANES) as f64);
        boxes = boxes.then(|g, all| g.scatter_distinct(None, all, places.node, own.node, None));
    }

    let node_rows = planes_in(&(0..nodes)).look_up(boxes.node, None) * signs(&[PLANES, 1], 3.0);
    let leaf_rows = shaped(points.or_else(is_usable, 0.0).node, &[leaves, ROWS - 1, WIDTH]);
    let rows = [node_rows, leaf_rows].map(|rows| rows.then(|g, x| g.bitcast(x, word)).node);
    let [node_rows, leaf_rows] = r.finish(rows)?;
    let spare = Scalar { dtype: word, bits: SPARE.into() };
    let spare = g.literal(spare, Shape::new(&[nodes, ROWS - 1 - PLANES, WIDTH])?)?;
    let node_rows = concatenate(g, &[node_rows, spare], 1)?;
    let rows = concatenate(g, &[node_rows, leaf_rows], 0)?;
    concatenate(g, &[first_rows, rows], 1)
}
