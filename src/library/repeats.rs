//! Repeating and rotating the slices of an array.

use super::ordering::search_sorted;
use super::rows::take;
use super::shapes::{axis_of, concatenate, with_size};
use super::{check_outside_bodies, check_whole};
use crate::dtype::DType;
use crate::error::Result;
use crate::graph::{Dims, Graph, NodeId, Shape};
use crate::op::Binary::{Eq, Le};
use crate::op::{Combine, Domain};

/// Broadcasts along a new axis at `place`, and merges it with `axis`, which is its neighbour.
fn spread(g: &mut Graph, x: NodeId, axis: usize, place: usize, count: usize) -> Result<NodeId> {
    if count == 1 {
        return Ok(x);
    }
    let shape = g[x].shape.clone();
    let result = with_size(&shape, axis, shape.dims()[axis].saturating_mul(count))?;
    let (mut dims, (source, mut layout)) = (Dims::from(shape.dims()), g.layout_of(x));
    dims.insert(place, count);
    layout.strides.insert(place, 0);
    g.view(source, layout, &Shape::new(&dims)?).and_then(|copies| g.reshape(copies, &result))
}

/// `a b` becomes `a b a b`.
pub(super) fn tile_axis(g: &mut Graph, x: NodeId, axis: usize, count: usize) -> Result<NodeId> {
    spread(g, x, axis, axis, count)
}

/// The last of `counts` is for the last axis. `x` gains leading axes if it has too few.
pub fn tile(g: &mut Graph, x: NodeId, counts: &[usize]) -> Result<NodeId> {
    check_whole(g, x)?;
    let rank = g[x].shape.rank().max(counts.len());
    let dims = [&vec![1; rank - g[x].shape.rank()], g[x].shape.dims()].concat();
    let x = g.reshape(x, &Shape::new(&dims)?)?;
    let mut axes = (rank - counts.len()..).zip(counts);
    axes.try_fold(x, |x, (axis, &count)| tile_axis(g, x, axis, count))
}

/// `a b` becomes `a a b b`.
pub fn repeat(g: &mut Graph, x: NodeId, axis: i64, count: usize) -> Result<NodeId> {
    let axis = axis_of(g, x, axis)?;
    spread(g, x, axis, axis + 1, count)
}

/// Repeats each slice by its own count. It is a fault unless those are 0 or more and sum to `total`.
pub fn repeat_each(
    g: &mut Graph,
    x: NodeId,
    counts: NodeId,
    axis: i64,
    total: usize,
) -> Result<NodeId> {
    check_outside_bodies(g, "repeat slices")?;
    g.common_type(Domain::Integers, &[counts])?;
    let size = g[x].shape.dims()[axis_of(g, x, axis)?];
    let counts = g.broadcast_to(counts, &Shape::new(&[size])?)?;
    // A negative count wraps to a huge one.
    let counts =
        g.cast(counts, if g[counts].dtype.size() == 8 { DType::U64 } else { DType::U32 })?;
    let (ends, place) = (g.prefix_sum(counts, 0, false)?, g.iota(Shape::new(&[total])?)?);
    let place = g.cast(place, g[ends].dtype)?;
    let index = search_sorted(g, ends, place, true)?;

    let (each_fits, sum) =
        (g.with_number(Le, counts, total as f64)?, g.reduce_all(Combine::Add, counts)?);
    let (all_fit, is_total) =
        (g.reduce_all(Combine::Min, each_fits)?, g.with_number(Eq, sum, total as f64)?);
    let (is_valid, nowhere) = (g.and(all_fit, is_total)?, g.scalar(u32::MAX)?);
    g.select(is_valid, index, nowhere).and_then(|index| take(g, x, index, axis))
}

/// Moves each slice `shift` places on, and those that leave the end to the start.
pub fn roll(g: &mut Graph, x: NodeId, axis: i64, shift: i64) -> Result<NodeId> {
    let along = axis_of(g, x, axis)?;
    let size = g[x].shape.dims()[along];
    let moved = shift.checked_rem_euclid(size as i64).unwrap_or(0) as usize;
    if moved == 0 {
        return Ok(x);
    }
    let parts =
        [g.slice(x, along, size - moved, moved, 1)?, g.slice(x, along, 0, size - moved, 1)?];
    concatenate(g, &parts, axis)
}
