//! Gathers and scatters along one axis, as flat ones.

use super::shapes::{axis_of, stack, with_size};
use super::{check_outside_bodies, check_whole};
use crate::dtype::DType;
use crate::error::{Result, ensure};
use crate::graph::columns::{VECTOR, worth_columns};
use crate::graph::{Dims, Graph, NodeId, Shape};
use crate::math::order::SHORT_AXIS;
use crate::op::Binary::{Eq, Lt, Min, Mul};
use crate::op::{Combine, Domain};

pub fn take(g: &mut Graph, source: NodeId, index: NodeId, axis: i64) -> Result<NodeId> {
    let (shape, axis) = (g[source].shape.clone(), axis_of(g, source, axis)?);
    if let Some(columns) = short_row_columns(g, &shape, axis, index)? {
        let dims = [g[index].shape.dims(), &shape.dims()[1..]].concat();
        let gather = |&column: &NodeId| g.gather(source, column, None);
        let columns = columns.iter().map(gather).collect::<Result<Vec<_>>>()?;
        return stack(g, &columns, 1).and_then(|rows| g.reshape(rows, &Shape::new(&dims)?));
    }
    let flat = slice_elements(g, &shape, axis, index)?;
    g.gather(source, flat, None)
}

pub fn take_along(g: &mut Graph, source: NodeId, index: NodeId, axis: i64) -> Result<NodeId> {
    let (shape, places) = (g[source].shape.clone(), g[index].shape.clone());
    let axis = axis_of(g, source, axis)?;
    check_whole(g, index)?;
    ensure!(
        places.rank() == shape.rank() && with_size(&shape, axis, 1)?.broadcast(&places).is_ok(),
        Shape,
        "shapes {shape} and {places} must have one rank, and broadcast but for axis {axis}"
    );
    let size = shape.dims()[axis];
    if places.dims()[axis] == 1 && worth_columns(shape.len() / size.max(1), size) && !g.in_body() {
        return choose_along(g, source, index, axis);
    }
    let flat = flat_index(g, &shape, axis, 1, index)?;
    g.gather(source, flat, None)
}

/// Selects among the slices of a short axis. Unlike a gather's, the source need not be in memory,
/// and the adjoint is no scatter.
fn choose_along(g: &mut Graph, source: NodeId, index: NodeId, axis: usize) -> Result<NodeId> {
    let size = g[source].shape.dims()[axis];
    // This gives each index back, and makes a bad one a fault.
    let index = g.iota(Shape::new(&[size])?).and_then(|all| g.gather(all, index, None))?;
    let first = g.slice(source, axis, 0, 1, 1)?;
    (1..size).try_fold(first, |others, number| {
        let (is_chosen, slice) =
            (g.with_number(Eq, index, number as f64)?, g.slice(source, axis, number, 1, 1)?);
        g.select(is_chosen, slice, others)
    })
}

pub fn put(
    g: &mut Graph,
    combine: Option<Combine>,
    target: NodeId,
    index: NodeId,
    value: NodeId,
    axis: i64,
) -> Result<NodeId> {
    check_outside_bodies(g, "write along an axis")?;
    let shape = g[target].shape.clone();
    let axis = shape.axis(axis)?;
    if combine == Some(Combine::Add)
        && let Some(columns) = short_row_columns(g, &shape, axis, index)?
    {
        let (dtype, dims) = (
            g.common_type(Domain::Numbers, &[target, value])?,
            [g[index].shape.dims(), &shape.dims()[1..]].concat(),
        );
        let rows = g.broadcast_to(value, &Shape::new(&dims)?).and_then(|rows| g.widen(rows))?;
        let rows = g.reshape(rows, &Shape::new(&[g[index].shape.len(), columns.len()])?)?;
        let mut sums = g.widen(target)?;
        for (number, column) in columns.into_iter().enumerate() {
            let terms = g.slice(rows, 1, number, 1, 1).and_then(|terms| g.flatten(terms))?;
            sums = g.scatter_distinct(combine, sums, column, terms, None)?;
        }
        return g.cast(sums, dtype);
    }
    let flat = slice_elements(g, &shape, axis, index)?;
    let value = g.broadcast_to(value, &g[flat].shape.clone())?;
    let mut mask = None;
    if combine.is_none() {
        let (slices, lanes) = (Shape::new(&[shape.dims()[axis]])?, g[index].shape.clone());
        let is_last = g.winners(Combine::Max, slices, lanes, index, None)?;
        mask = Some(add_axes(g, is_last, shape.rank() - axis - 1)?);
    }
    g.scatter_distinct(combine, target, flat, value, mask)
}

/// Where `index` names many short rows: for each column, the flat indices of its elements.
///
/// They are `base`, `base + 1`, … for one `base`, so a back end can move each row in one piece.
fn short_row_columns(
    g: &mut Graph,
    shape: &Shape,
    axis: usize,
    index: NodeId,
) -> Result<Option<Vec<NodeId>>> {
    let (dtype, width) = (g[index].dtype, shape.dims()[1..].iter().product::<usize>());
    // A sum over rows of 16 runs on flat lanes, and would need such columns put together in memory.
    let is_narrow = width < SHORT_AXIS || shape.dims()[shape.rank() - 1] <= VECTOR;
    let is_short = axis == 0 && is_narrow && worth_columns(g[index].shape.len(), width);
    if !is_short || shape.len() >= 1 << 31 || !dtype.is_integer() || g.in_body() {
        return Ok(None);
    }
    let base = g.flatten(index).and_then(|row| row_start(g, row, shape.dims()[0], width))?;
    let column = |number: u32| match number {
        0 => Ok(base),
        _ => g.constant(number.into(), Shape::SCALAR).and_then(|number| g.add(base, number)),
    };
    (0..width as u32).map(column).collect::<Result<_>>().map(Some)
}

/// The flat index at which a row begins. A bad row, negative ones too, becomes the one after the last,
/// so that it is a fault.
fn row_start(g: &mut Graph, row: NodeId, rows: usize, width: usize) -> Result<NodeId> {
    let unsigned = if g[row].dtype.size() <= 4 { DType::U32 } else { DType::U64 };
    let row = g.cast(row, unsigned).and_then(|row| g.with_number(Min, row, rows as f64))?;
    g.cast(row, DType::U32).and_then(|row| g.with_number(Mul, row, width as f64))
}

/// The flat index of each element of the slices that `index` names.
fn slice_elements(g: &mut Graph, shape: &Shape, axis: usize, index: NodeId) -> Result<NodeId> {
    let index_rank = g[index].shape.rank();
    let index = add_axes(g, index, shape.rank() - axis - 1)?;
    flat_index(g, shape, axis, index_rank, index)
}

/// `x`, with `count` more axes of size 1 at its end.
fn add_axes(g: &mut Graph, x: NodeId, count: usize) -> Result<NodeId> {
    let dims = g[x].shape.dims().iter().copied().chain(std::iter::repeat_n(1, count));
    g.reshape(x, &Shape::new(&dims.collect::<Dims>())?)
}

/// Broadcasts `index` against the other axes of `shape`, with `gap` axes in place of `axis`.
fn flat_index(
    g: &mut Graph,
    shape: &Shape,
    axis: usize,
    gap: usize,
    index: NodeId,
) -> Result<NodeId> {
    let dtype = g[index].dtype;
    ensure!(dtype.is_integer(), Type, "an index is an integer, not {dtype}; cast it");
    if shape.rank() == 1 {
        return Ok(index);
    }
    check_outside_bodies(g, "read whole slices")?;
    let (before, size, after) =
        (&shape.dims()[..axis], shape.dims()[axis], &shape.dims()[axis + 1..]);
    let inner = after.iter().product::<usize>();

    if before.is_empty() && shape.len() < 1 << 31 {
        // Written out, a row is then `base`, `base + 1` and so on, which a back end moves together.
        let (base, within) = (row_start(g, index, size, inner)?, g.iota(Shape::new(after)?)?);
        return g.add(base, within);
    }
    let narrow = g.cast(index, DType::U32)?;
    let mut flat = g.with_number(Mul, narrow, inner as f64)?;
    if !before.is_empty() {
        let outer = g.iota(Shape::new(before)?)?;
        let start = g.with_number(Mul, outer, (size * inner) as f64)?;
        flat = add_axes(g, start, gap + after.len()).and_then(|start| g.add(flat, start))?;
    }
    if !after.is_empty() {
        flat = g.iota(Shape::new(after)?).and_then(|within| g.add(flat, within))?;
    }
    // A bad index must be a fault, and not reach into a neighbouring slice.
    let is_narrow = dtype.size() <= 4 && (!dtype.is_signed_integer() || size <= 1 << 31);
    let unsigned = if is_narrow { narrow } else { g.cast(index, DType::U64)? };
    let (is_valid, nowhere) = (g.with_number(Lt, unsigned, size as f64)?, g.scalar(u32::MAX)?);
    g.select(is_valid, flat, nowhere)
}
