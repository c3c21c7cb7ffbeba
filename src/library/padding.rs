//! Extending an array past its ends. These are views and joins, so they fuse.

use super::check_whole;
use super::repeats::tile_axis;
use super::shapes::{concatenate, flip, with_size};
use crate::error::{Result, ensure};
use crate::graph::view::Layout;
use crate::graph::{Dims, Graph, NodeId, Shape};
use crate::op::Domain;

/// How `a b c` goes on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// `0 0 a b c 0 0`
    Zero,
    /// `a a a b c c c`
    Edge,
    /// `c b a b c b a`
    Reflect,
    /// `b a a b c c b`
    Symmetric,
    /// `b c a b c a b`
    Wrap,
}

/// `widths` has, for each axis, how many elements go before and after it.
pub fn pad(g: &mut Graph, x: NodeId, widths: &[[usize; 2]], mode: Mode) -> Result<NodeId> {
    check_whole(g, x)?;
    let shape = g[x].shape.clone();
    ensure!(
        widths.len() == shape.rank(),
        Shape,
        "there are widths for {} axes, and the shape is {shape}; give a pair for each axis",
        widths.len()
    );
    let grown = |(&size, &[before, after]): (&usize, &[usize; 2])| {
        size.saturating_add(before).saturating_add(after)
    };
    let result = Shape::new(&shape.dims().iter().zip(widths).map(grown).collect::<Dims>())?;
    if result == shape {
        return Ok(x);
    }
    if mode == Mode::Zero {
        let mut place = Layout::contiguous(result.dims());
        let skipped = |(&[before, _], &stride): (&[usize; 2], &isize)| before * stride as usize;
        place.offset = widths.iter().zip(&place.strides).map(skipped).sum();
        return g.pad(g[x].dtype, &result, vec![(x, place)]);
    }
    let mut padded = widths.iter().enumerate().filter(|(_, widths)| **widths != [0, 0]);
    padded.try_fold(x, |x, (axis, &widths)| extend(g, x, axis, widths, mode))
}

/// Pads with `value`, which broadcasts to the result.
pub fn pad_with(g: &mut Graph, x: NodeId, widths: &[[usize; 2]], value: NodeId) -> Result<NodeId> {
    g.common_type(Domain::Any, &[x, value])?;
    check_whole(g, value)?;
    let padded = pad(g, x, widths, Mode::Zero)?;
    g.outside_bodies(|g| {
        let everywhere = g.literal(true.into(), g[x].shape.clone())?;
        let is_inside = pad(g, everywhere, widths, Mode::Zero)?;
        let border = g.broadcast_to(value, &g[padded].shape.clone())?;
        g.select(is_inside, padded, border)
    })
}

fn extend(g: &mut Graph, x: NodeId, axis: usize, widths: [usize; 2], mode: Mode) -> Result<NodeId> {
    let (shape, [before, after]) = (g[x].shape.clone(), widths);
    let size = shape.dims()[axis];
    ensure!(
        size > 0,
        Shape,
        "axis {axis} of shape {shape} has no elements to pad with; use a value"
    );
    // A reflection leaves out the end that it turns at.
    let skip = usize::from(mode == Mode::Reflect);
    let [head, tail] = if mode == Mode::Edge || size == 1 {
        let mut copies = |place, count| {
            let end = g.slice(x, axis, place, 1, 1)?;
            g.broadcast_to(end, &with_size(&shape, axis, count)?)
        };
        [copies(0, before)?, copies(size - 1, after)?]
    } else if before.max(after) > size - skip {
        return extend_far(g, x, axis, widths, mode);
    } else if mode == Mode::Wrap {
        [g.slice(x, axis, size - before, before, 1)?, g.slice(x, axis, 0, after, 1)?]
    } else {
        let first = (before + skip).saturating_sub(1);
        [g.slice(x, axis, first, before, -1)?, g.slice(x, axis, size - 1 - skip, after, -1)?]
    };
    concatenate(g, &[head, x, tail], axis as i64)
}

/// A border that is wider than the array is part of a periodic sequence.
fn extend_far(
    g: &mut Graph,
    x: NodeId,
    axis: usize,
    [before, after]: [usize; 2],
    mode: Mode,
) -> Result<NodeId> {
    let size = g[x].shape.dims()[axis];
    let mut period = x;
    if mode != Mode::Wrap {
        let skip = usize::from(mode == Mode::Reflect);
        let back =
            flip(g, x, axis).and_then(|back| g.slice(back, axis, skip, size - 2 * skip, 1))?;
        period = concatenate(g, &[x, back], axis as i64)?;
    }
    let length = g[period].shape.dims()[axis];
    let (start, count) = (before.next_multiple_of(length) - before, before + size + after);
    let periods = tile_axis(g, period, axis, (start + count).div_ceil(length))?;
    g.slice(periods, axis, start, count, 1)
}
