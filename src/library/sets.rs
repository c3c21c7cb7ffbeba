//! The distinct elements of an array, and membership.

use super::arithmetic::{constant_over, is_nan};
use super::ordering::{compress, search_sorted, sort};
use super::padding::pad_with;
use super::sampled::{diff, neighbours};
use super::{check_outside_bodies, check_whole};
use crate::dtype::DType;
use crate::error::Result;
use crate::graph::{Graph, NodeId};
use crate::op::Binary::{Min, Sub};
use crate::op::Domain;
use crate::runtime::Session;

/// Whether each element of `x` equals one of `set`.
pub fn is_in(g: &mut Graph, x: NodeId, set: NodeId) -> Result<NodeId> {
    check_whole(g, set)?;
    let dtype = g.common_type(Domain::Any, &[x, set])?;
    let Some(last) = g[set].shape.len().checked_sub(1) else {
        return g.scalar(false).and_then(|no| constant_over(g, x, no));
    };
    let ordered = if dtype == DType::Bool { DType::U32 } else { dtype };
    let sorted = g.outside_bodies(|g| {
        g.flatten(set).and_then(|set| g.cast(set, ordered)).and_then(|set| sort(g, set, 0, false))
    })?;
    let x = g.cast(x, ordered)?;
    let place = search_sorted(g, sorted, x, false)?;
    let place = g.with_number(Min, place, last as f64)?;
    g.gather(sorted, place, None).and_then(|nearest| g.eq(nearest, x))
}

/// The distinct values in rising order; the flat place of each one's first copy; for each element
/// of `x`, its place among the values; and each value's number of copies.
pub fn unique(session: &mut Session<'_>, x: NodeId, equal_nan: bool) -> Result<[NodeId; 4]> {
    check_outside_bodies(session, "sort")?;
    let g: &mut Graph = session;
    let (shape, flat) = (g[x].shape.clone(), g.flatten(x)?);
    let order = g.detach(flat).and_then(|keys| g.argsort(keys))?;
    if shape.len() == 0 {
        return Ok([flat, order, g.reshape(order, &shape)?, order]);
    }
    let sorted = g.gather(flat, order, None)?;
    let [earlier, later] = neighbours(g, sorted, 0)?;
    let mut differs = g.ne(earlier, later)?;
    if equal_nan {
        // NaNs sort last, so only a NaN follows one.
        let is_number = is_nan(g, earlier).and_then(|is_nan| g.not(is_nan))?;
        differs = g.and(differs, is_number)?;
    }
    let is_first = g.scalar(true).and_then(|yes| pad_with(g, differs, &[[1, 0]], yes))?;
    let starts = compress(session, is_first)?;

    let g: &mut Graph = session;
    let seen = g.cast(is_first, DType::U32).and_then(|ones| g.prefix_sum(ones, 0, false))?;
    let (number, blank) = (g.with_number(Sub, seen, 1.0)?, g.literal(0_u32.into(), shape.clone())?);
    let inverse = g.scatter_distinct(None, blank, order, number, None)?;
    let bounds =
        g.scalar(shape.len() as u32).and_then(|end| pad_with(g, starts, &[[0, 1]], end))?;
    Ok([
        g.gather(sorted, starts, None)?,
        g.gather(order, starts, None)?,
        inverse,
        diff(g, bounds, 0, 1)?,
    ])
}
