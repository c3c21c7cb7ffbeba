//! The texels that a lookup reads along one axis, and their weights.
//!
//! A coordinate is first brought within a period of the texture, as a float, so that wrapping an
//! index takes no division. Indices are u32: one below 0 is huge, and so loses a `min`.

use crate::dtype::DType;
use crate::error::Result;
use crate::graph::{Graph, NodeId};
use crate::library::arithmetic::clip;
use crate::op::Binary::{Add, Max, Mul, Sub};
use crate::op::Unary;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Filter {
    Nearest,
    Linear,
    /// The cubic B-spline.
    Cubic,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wrap {
    Clamp,
    Repeat,
    Mirror,
}

pub struct Tap {
    pub index: NodeId,
    /// None for a tap that is alone.
    pub weight: Option<NodeId>,
}

impl Tap {
    /// Joins taps of two axes.
    pub fn with(&self, g: &mut Graph, other: &Self) -> Result<Self> {
        let weight = self.weight.zip(other.weight).map(|(a, b)| g.mul(a, b)).transpose()?;
        Ok(Self { index: g.add(self.index, other.index)?, weight })
    }
}

/// For the coordinate `u` on an axis of `size` texels. Every index is in range, whatever `u` is.
pub fn taps(
    g: &mut Graph,
    filter: Filter,
    wrap: Wrap,
    u: NodeId,
    size: NodeId,
) -> Result<Vec<Tap>> {
    let (extent, last) = (g.cast(size, g[u].dtype)?, g.with_number(Sub, size, 1.0)?);
    let mut position = within_period(g, wrap, u).and_then(|u| g.mul(u, extent))?;
    if filter != Filter::Nearest {
        position = g.with_number(Sub, position, 0.5)?;
    }
    if wrap == Wrap::Clamp {
        // Beyond these bounds the value is that of the edge.
        let margin = if filter == Filter::Cubic { 1.0 } else { 0.0 };
        let lower = g.number(u, 0.0 - margin)?;
        let upper = g.with_number(Add, extent, margin - 1.0)?;
        position = clip(g, position, lower, upper)?;
    }
    let whole = g.unary(Unary::Floor, position)?;
    let below = g.cast(whole, DType::I32).and_then(|index| g.bitcast(index, DType::U32))?;

    let (first, weights) = match filter {
        Filter::Nearest => (0, vec![None]),
        Filter::Linear => {
            let t = g.sub(position, whole)?;
            (0, vec![Some(g.number_with(Sub, 1.0, t)?), Some(t)])
        }
        Filter::Cubic => {
            let t = g.sub(position, whole)?;
            let rest = g.number_with(Sub, 1.0, t)?;
            let (left, right) = (spline_side(g, rest, t)?, spline_side(g, t, rest)?);
            (-1, [left[0], left[1], right[1], right[0]].map(Some).to_vec())
        }
    };
    let tap = |(step, weight): (i32, Option<NodeId>)| {
        let mut index = below;
        if step != 0 {
            index = g.scalar(step.cast_unsigned()).and_then(|step| g.add(below, step))?;
        }
        let is_in_range = wrap == Wrap::Clamp && filter != Filter::Cubic && step == 0;
        if !is_in_range {
            index = wrap_index(g, wrap, filter, index, size).and_then(|at| g.min(at, last))?;
        }
        Ok(Tap { index, weight })
    };
    (first..).zip(weights).map(tap).collect()
}

/// An equivalent coordinate: in [0, 1] for repeat, and in [-1, 1] for mirror.
fn within_period(g: &mut Graph, wrap: Wrap, u: NodeId) -> Result<NodeId> {
    let periods = match wrap {
        Wrap::Clamp => return Ok(u),
        Wrap::Repeat => g.unary(Unary::Floor, u)?,
        Wrap::Mirror => {
            let pairs = g.with_number(Mul, u, 0.5).and_then(|half| g.unary(Unary::Rint, half))?;
            g.add(pairs, pairs)?
        }
    };
    g.sub(u, periods)
}

/// Brings in an index that is at most two texels outside the period. One that is still too large
/// belongs to the last texel.
fn wrap_index(
    g: &mut Graph,
    wrap: Wrap,
    filter: Filter,
    index: NodeId,
    size: NodeId,
) -> Result<NodeId> {
    match (wrap, filter) {
        (Wrap::Clamp, Filter::Cubic) => {
            let signed = g.bitcast(index, DType::I32)?;
            g.with_number(Max, signed, 0.0).and_then(|index| g.bitcast(index, DType::U32))
        }
        // A coordinate just below 0 has been rounded up to 1.
        (Wrap::Clamp, _) | (Wrap::Repeat, Filter::Nearest) => Ok(index),
        (Wrap::Repeat, _) => {
            let (raised, lowered) = (g.add(index, size)?, g.sub(index, size)?);
            g.min(index, raised).and_then(|index| g.min(index, lowered))
        }
        (Wrap::Mirror, _) => {
            let index = g.not(index).and_then(|reflected| g.min(index, reflected))?;
            let end = g.add(size, size).and_then(|period| g.with_number(Sub, period, 1.0))?;
            g.sub(end, index).and_then(|reflected| g.min(index, reflected))
        }
    }
}

/// The B-spline's weights for the two texels on one side of a point: the farther, and the nearer,
/// which is `distance` away. `rest` is 1 - `distance`.
fn spline_side(g: &mut Graph, rest: NodeId, distance: NodeId) -> Result<[NodeId; 2]> {
    let sixth = g.with_number(Mul, rest, 1.0 / 6.0)?;
    let farther = g.mul(rest, rest).and_then(|square| g.mul(square, sixth))?;
    let slope = g.with_number(Mul, distance, 0.5).and_then(|half| g.with_number(Sub, half, 1.0))?;
    let drop = g.mul(distance, distance).and_then(|square| g.mul(square, slope))?;
    Ok([farther, g.with_number(Add, drop, 2.0 / 3.0)?])
}
