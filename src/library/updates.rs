//! New arrays that differ from another in some elements.

use super::check_outside_bodies;
use super::padding::pad_with;
use super::sampled::neighbours;
use super::shapes::concatenate;
use crate::error::{Result, ensure};
use crate::graph::view::Layout;
use crate::graph::{Graph, NodeId};
use crate::op::Domain;

/// A part this many times smaller than its array is scattered, which can be done in place. A larger
/// one is chosen in each lane, which fuses.
const SMALL_PART: usize = 64;

/// `target`, with `value` in the slice that has a start and a step from `ranges` for each axis.
pub fn put_slice(
    g: &mut Graph,
    target: NodeId,
    value: NodeId,
    ranges: &[(usize, isize)],
) -> Result<NodeId> {
    check_outside_bodies(g, "write along an axis")?;
    let dtype = g.common_type(Domain::Any, &[target, value])?;
    let (shape, part) = (g[target].shape.clone(), g[value].shape.clone());
    ensure!(
        part.rank() == shape.rank() && ranges.len() == shape.rank(),
        Shape,
        "shapes {shape} and {part} must both have rank {}, as there are so many starts",
        ranges.len()
    );
    let (mut index, mut place) = (g.iota(shape.clone())?, Layout::contiguous(shape.dims()));
    for (axis, (&(start, step), &count)) in ranges.iter().zip(part.dims()).enumerate() {
        index = g.slice(index, axis, start, count, step)?;
        place.offset += if count > 0 { start * place.strides[axis] as usize } else { 0 };
        place.strides[axis] *= if count > 1 { step } else { 1 };
    }
    if part.len() <= shape.len() / SMALL_PART {
        return g.scatter_distinct(None, target, index, value, None);
    }
    let everywhere = g.literal(true.into(), part)?;
    let is_new = g.pad(g[everywhere].dtype, &shape, vec![(everywhere, place.clone())])?;
    let placed = g.pad(dtype, &shape, vec![(value, place)])?;
    g.select(is_new, placed, target)
}

/// Multiplies the element at each flat `index` by its `value`.
///
/// Sorting brings the factors of one element together. Plain multiplications then join them, so
/// the derivatives are right at zeros too.
pub fn scatter_mul(g: &mut Graph, target: NodeId, index: NodeId, value: NodeId) -> Result<NodeId> {
    check_outside_bodies(g, "sort")?;
    let dtype = g.common_type(Domain::Numbers, &[target, value])?;
    g.common_type(Domain::Integers, &[index])?;
    let lanes = g[index].shape.broadcast(&g[value].shape)?;
    if lanes.len() == 0 {
        return Ok(target);
    }
    let mut flat = |x| g.broadcast_to(x, &lanes).and_then(|x| g.flatten(x));
    let (index, value) = (flat(index)?, flat(value)?);
    let order = g.argsort(index)?;
    let index = g.gather(index, order, None)?;
    let mut products = g.gather(value, order, None).and_then(|factors| g.widen(factors))?;

    // Each round doubles the number of earlier factors that a lane has taken in.
    for reach in (0..usize::BITS).map(|round| 1 << round).take_while(|&it| it < lanes.len()) {
        let mut from = |x, start| g.slice(x, 0, start, lanes.len() - reach, 1);
        let (earlier, own) = (from(products, 0)?, from(products, reach)?);
        let (earlier_index, own_index) = (from(index, 0)?, from(index, reach)?);
        let (is_same, one) = (g.eq(earlier_index, own_index)?, g.number(own, 1.0)?);
        let joined = g.select(is_same, earlier, one).and_then(|factor| g.mul(factor, own))?;
        let done = g.slice(products, 0, 0, reach, 1)?;
        products = concatenate(g, &[done, joined], 0)?;
    }
    let [own, next] = neighbours(g, index, 0)?;
    let (differs, yes) = (g.ne(own, next)?, g.scalar(true)?);
    let is_last = pad_with(g, differs, &[[0, 1]], yes)?;
    let old = g.gather(target, index, None).and_then(|old| g.widen(old))?;
    let new = g.mul(old, products).and_then(|new| g.cast(new, dtype))?;
    g.scatter_distinct(None, target, index, new, Some(is_last))
}
