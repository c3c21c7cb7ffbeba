//! Reductions and running sums that are made of the graph's plain ones.

use super::arithmetic::is_finite;
use super::floats::in_working_type;
use super::quantiles::median;
use super::shapes::{axis_of, concatenate, reduced_part, with_size};
use crate::dtype::{DType, Scalar};
use crate::error::{Result, ensure};
use crate::graph::{Graph, NodeId};
use crate::op::Binary::Div;
use crate::op::{Combine, Elementary, Unary};

#[derive(Clone, Copy)]
pub enum Reduction {
    Plain(Combine),
    /// Of bools only.
    Logical(Combine),
    /// Where the minimum or the maximum is.
    Place(Combine),
    Mean,
    Norm,
    LogSumExp,
    Median,
}

/// Reduces along each axis for which `axes` is true.
pub fn reduce(
    g: &mut Graph,
    reduction: Reduction,
    x: NodeId,
    axes: &[bool],
    keep_axes: bool,
) -> Result<NodeId> {
    let mut of_floats = |reduce: fn(&mut Graph, NodeId, &[bool]) -> Result<NodeId>| {
        in_working_type(g, [x], |g, [x]| reduce(g, x, axes))
    };
    let with_axes = match reduction {
        Reduction::Plain(combine) => return g.reduce(combine, x, axes, keep_axes),
        Reduction::Logical(combine) => {
            return g.check_mask(x).and_then(|()| g.reduce(combine, x, axes, keep_axes));
        }
        Reduction::Place(combine) => place(g, combine, x, axes)?,
        Reduction::Mean => of_floats(mean)?,
        Reduction::Norm => of_floats(norm)?,
        Reduction::LogSumExp => of_floats(log_sum_exp)?,
        Reduction::Median => median(g, x, axes, false)?,
    };
    drop_axes(g, with_axes, axes, keep_axes)
}

/// Finishes a reduction whose axes have stayed, with a size of 1.
pub fn drop_axes(
    g: &mut Graph,
    with_axes: NodeId,
    axes: &[bool],
    keep_axes: bool,
) -> Result<NodeId> {
    // A sum over axes of size 1 only drops them.
    g.reduce(Combine::Add, with_axes, axes, keep_axes)
}

fn place(g: &mut Graph, combine: Combine, x: NodeId, axes: &[bool]) -> Result<NodeId> {
    let (x, places) = (g.detach(x)?, reduced_part(g, x, axes)?);
    ensure!(
        places.len() > 0,
        Shape,
        "there is no minimum or maximum of nothing, and the shape is {}",
        g[x].shape
    );
    let extreme = g.reduce(combine, x, axes, true)?;
    let (gave_it, place, nowhere) = (g.gave(x, extreme)?, g.iota(places)?, g.scalar(u32::MAX)?);
    let candidates = g.select(gave_it, place, nowhere)?;
    g.reduce(Combine::Min, candidates, axes, true)
}

fn mean(g: &mut Graph, x: NodeId, axes: &[bool]) -> Result<NodeId> {
    let count = reduced_part(g, x, axes)?.len();
    g.reduce(Combine::Add, x, axes, true).and_then(|sum| g.with_number(Div, sum, count as f64))
}

/// The greatest element, as a constant to scale or shift by. Any value serves for an empty array.
fn peak(g: &mut Graph, x: NodeId, axes: &[bool]) -> Result<NodeId> {
    let combine = if g[x].shape.len() == 0 { Combine::Add } else { Combine::Max };
    g.detach(x).and_then(|x| g.reduce(combine, x, axes, true))
}

/// Scales by a power of two, which is exact, and only where the squares would leave the type. The
/// scale has two sizes, since a cotangent is divided by it and could leave the type in turn.
fn norm(g: &mut Graph, x: NodeId, axes: &[bool]) -> Result<NodeId> {
    // The exponents of a limit on the peak, and of the scale beyond that limit.
    let tiers: [(i32, i32); 4] = match g[x].dtype {
        DType::F64 => [(400, -400), (800, -600), (-400, 400), (-800, 600)],
        _ => [(40, -40), (80, -70), (-40, 40), (-80, 86)],
    };
    let peak = g.unary(Unary::Abs, x).and_then(|size| peak(g, size, axes))?;
    let mut scale = g.number(x, 1.0)?;
    for (limit, exponent) in tiers {
        let (bound, beyond) = (g.number(x, 2_f64.powi(limit))?, g.number(x, 2_f64.powi(exponent))?);
        let is_beyond = if limit > 0 { g.lt(bound, peak)? } else { g.lt(peak, bound)? };
        scale = g.select(is_beyond, beyond, scale)?;
    }

    let squares = g.mul(x, scale).and_then(|scaled| g.mul(scaled, scaled))?;
    let sum = g.reduce(Combine::Add, squares, axes, true)?;
    g.unary(Unary::Sqrt, sum).and_then(|root| g.div(root, scale))
}

/// `exp(x - shift)` and its sum, where the shift is the greatest element, so that nothing overflows.
struct Exponentials {
    shift: NodeId,
    terms: NodeId,
    sum: NodeId,
}

fn exponentials(g: &mut Graph, x: NodeId, axes: &[bool]) -> Result<Exponentials> {
    let (peak, zero) = (peak(g, x, axes)?, g.number(x, 0.0)?);
    let shift = is_finite(g, peak).and_then(|is_usable| g.select(is_usable, peak, zero))?;
    let terms = g.sub(x, shift).and_then(|shifted| g.elementary(Elementary::Exp, shifted))?;
    Ok(Exponentials { shift, terms, sum: g.reduce(Combine::Add, terms, axes, true)? })
}

fn log_sum_exp(g: &mut Graph, x: NodeId, axes: &[bool]) -> Result<NodeId> {
    let Exponentials { shift, sum, .. } = exponentials(g, x, axes)?;
    g.elementary(Elementary::Log, sum).and_then(|log| g.add(log, shift))
}

pub fn softmax(g: &mut Graph, x: NodeId, axes: &[bool]) -> Result<NodeId> {
    in_working_type(g, [x], |g, [x]| {
        exponentials(g, x, axes).and_then(|it| g.div(it.terms, it.sum))
    })
}

pub fn log_softmax(g: &mut Graph, x: NodeId, axes: &[bool]) -> Result<NodeId> {
    in_working_type(g, [x], |g, [x]| {
        let Exponentials { shift, sum, .. } = exponentials(g, x, axes)?;
        let (shifted, log) = (g.sub(x, shift)?, g.elementary(Elementary::Log, sum)?);
        g.sub(shifted, log)
    })
}

pub fn prefix_sum(
    g: &mut Graph,
    x: NodeId,
    axis: i64,
    exclusive: bool,
    reverse: bool,
) -> Result<NodeId> {
    let (shape, dtype) = (g[x].shape.clone(), g[x].dtype);
    let along = axis_of(g, x, axis)?;
    let sums = g.prefix_sum(x, along, reverse)?;
    if !exclusive || shape.len() == 0 {
        return Ok(sums);
    }
    // Subtracting each element from its inclusive sum would cancel digits.
    let kept = g.slice(sums, along, reverse.into(), shape.dims()[along] - 1, 1)?;
    let zeros = g.literal(Scalar::zero(dtype), with_size(&shape, along, 1)?)?;
    concatenate(g, &if reverse { [kept, zeros] } else { [zeros, kept] }, axis)
}
