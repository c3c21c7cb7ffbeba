//! Sorting, searching and compressing. In their order, NaN is above every number.

use super::arithmetic::{constant_over, is_nan};
use super::rows::take_along;
use super::shapes::{flip, swap_axes};
use super::{check_outside_bodies, check_whole};
use crate::dtype::DType;
use crate::error::{Cause, Result, ensure, error};
use crate::graph::{Graph, NodeId, Shape};
use crate::op::Binary::{Add, Sub};
use crate::op::Domain;
use crate::runtime::Session;

pub fn sort(g: &mut Graph, x: NodeId, axis: i64, descending: bool) -> Result<NodeId> {
    argsort(g, x, axis, descending).and_then(|order| take_along(g, x, order, axis))
}

pub fn argsort(g: &mut Graph, x: NodeId, axis: i64, descending: bool) -> Result<NodeId> {
    check_outside_bodies(g, "sort")?;
    let shape = g[x].shape.clone();
    let (axis, last) = (shape.axis(axis)?, shape.rank() - 1);
    let keys = g.detach(x).and_then(|x| swap_axes(g, x, axis, last))?;
    let order = if descending {
        // Turning round both before and after keeps equal elements in their order.
        let rising = flip(g, keys, last).and_then(|keys| g.argsort(keys))?;
        let falling = flip(g, rising, last)?;
        g.number_with(Sub, shape.dims()[axis] as f64 - 1.0, falling)?
    } else {
        g.argsort(keys)?
    };
    swap_axes(g, order, axis, last)
}

/// A binary search in which every lane takes the same steps, so it needs no loop.
pub fn search_sorted(g: &mut Graph, sorted: NodeId, values: NodeId, right: bool) -> Result<NodeId> {
    check_whole(g, sorted)?;
    g.common_type(Domain::Numbers, &[sorted, values])?;
    let shape = &g[sorted].shape;
    ensure!(shape.rank() == 1, Shape, "the sorted array has shape {shape}; it must have rank 1");

    // The answer lies from `passed` to `passed + unknown`.
    let (mut unknown, zero) = (shape.len(), g.scalar(0_u32)?);
    let mut passed = constant_over(g, values, zero)?;
    while unknown > 0 {
        let stride = unknown.div_ceil(2);
        let probe = g.with_number(Add, passed, stride as f64 - 1.0)?;
        let element = g.gather(sorted, probe, None)?;
        let counts = if right {
            is_at_most(g, element, values)?
        } else {
            is_at_most(g, values, element).and_then(|stops| g.not(stops))?
        };
        let beyond = g.with_number(Add, probe, 1.0)?;
        passed = g.select(counts, beyond, passed)?;
        unknown -= stride;
    }
    Ok(passed)
}

fn is_at_most(g: &mut Graph, a: NodeId, b: NodeId) -> Result<NodeId> {
    let as_numbers = g.le(a, b)?;
    if !g[a].dtype.is_float() {
        return Ok(as_numbers);
    }
    is_nan(g, b).and_then(|is_top| g.or(as_numbers, is_top))
}

pub fn compress(session: &mut Session<'_>, mask: NodeId) -> Result<NodeId> {
    check_outside_bodies(session, "compress")?;
    session.check_mask(mask)?;
    let (mask, len) = (session.flatten(mask)?, session[mask].shape.len());
    // A literal needs no evaluation, so it may be compressed while a program is recorded too.
    let literal = session.literal_value(mask).map(|value| value.bits != 0);
    if let Some(is_true) = literal.or((len == 0).then_some(false)) {
        return session.iota(Shape::new(&[if is_true { len } else { 0 }])?);
    }
    let ones = session.cast(mask, DType::U32)?;
    let counts = session.prefix_sum(ones, 0, false)?;
    let total = session.slice(counts, 0, len - 1, 1, 1)?;
    session.evaluate(&[mask, counts, total]).map_err(|error| match error.cause {
        Cause::State => error!(
            State,
            "the result's shape depends on values, which are not known here; keep a fixed shape, \
             and mask with `where` (`select` in C). The cause: {error}"
        ),
        _ => error,
    })?;
    let mut bytes = [0; 4];
    session.read(total, &mut bytes)?;

    let g: &mut Graph = session;
    let blank = g.literal(0_u32.into(), Shape::new(&[u32::from_ne_bytes(bytes) as usize])?)?;
    if g[blank].shape.len() == 0 {
        return Ok(blank);
    }
    let (place, lane) = (g.with_number(Sub, counts, 1.0)?, g.iota(g[mask].shape.clone())?);
    g.scatter_distinct(None, blank, place, lane, Some(mask))
}
