//! Functions of each float that need care at some value: a zero, an infinity or a NaN.

use std::f64::consts::PI;

use super::arithmetic::{clip, copysign, is_finite, is_infinite, is_nan, lerp};
use crate::dtype::DType;
use crate::error::Result;
use crate::graph::{Graph, NodeId};
use crate::op::Binary::{Add, Eq, Lt, Max, Mul, Ne, Sub};
use crate::op::{Domain, Elementary, Unary};

/// Runs `function` on floats of one type, with f16 in f32, so that the result rounds once.
pub(super) fn in_working_type<const N: usize>(
    g: &mut Graph,
    mut operands: [NodeId; N],
    function: impl FnOnce(&mut Graph, [NodeId; N]) -> Result<NodeId>,
) -> Result<NodeId> {
    let dtype = g.common_type(Domain::Floats, &operands)?;
    for operand in &mut operands {
        *operand = g.widen(*operand)?;
    }
    function(g, operands).and_then(|result| g.cast(result, dtype))
}

/// `value` where `mask` is true, and `x` elsewhere.
pub(super) fn fill(g: &mut Graph, x: NodeId, mask: NodeId, value: f64) -> Result<NodeId> {
    g.number(x, value).and_then(|value| g.select(mask, value, x))
}

/// From `a` at 0 to `b` at 1. Unlike `lerp`, it is constant between equal ends, and an infinite end
/// does not spoil the other.
pub(super) fn blend(g: &mut Graph, a: NodeId, b: NodeId, t: NodeId) -> Result<NodeId> {
    let (rise, rest) = (g.sub(b, a)?, g.number_with(Sub, 1.0, t)?);
    let from_a = g.mul(rise, t).and_then(|part| g.add(a, part))?;
    let from_b = g.mul(rise, rest).and_then(|part| g.sub(b, part))?;
    let usual = g.with_number(Lt, t, 0.5).and_then(|is_near| g.select(is_near, from_a, from_b))?;

    let (is_at_a, is_at_b) = (g.with_number(Eq, t, 0.0)?, g.with_number(Eq, t, 1.0)?);
    let huge = lerp(g, a, b, t).and_then(|between| g.select(is_at_b, b, between))?;
    let huge = g.select(is_at_a, a, huge)?;
    is_finite(g, rise).and_then(|is_usual| g.select(is_usual, usual, huge))
}

/// sin(πx) / (πx). Near 0 it is a Taylor series, since the quotient's derivatives cancel there.
pub fn sinc(g: &mut Graph, x: NodeId) -> Result<NodeId> {
    in_working_type(g, [x], |g, [x]| {
        let is_near = g.unary(Unary::Abs, x).and_then(|size| g.with_number(Lt, size, 0.5))?;
        // Each form sees a harmless value where the other is chosen.
        let (near, far) =
            (g.not(is_near).and_then(|is_far| fill(g, x, is_far, 0.0))?, fill(g, x, is_near, 1.0)?);

        let (square, mut series) = (g.mul(near, near)?, g.number(x, 1.0)?);
        for term in (1..=if g[x].dtype == DType::F64 { 14 } else { 9 }).rev() {
            let step =
                g.with_number(Mul, square, PI * PI / f64::from(2 * term * (2 * term + 1)))?;
            series = g.mul(step, series).and_then(|tail| g.number_with(Sub, 1.0, tail))?;
        }

        // Taking off the nearest whole number is exact, so the zeros are too.
        let whole = g.unary(Unary::Rint, far)?;
        let angle = g.sub(far, whole).and_then(|rest| g.with_number(Mul, rest, PI))?;
        let (sine, half) = (g.elementary(Elementary::Sin, angle)?, g.with_number(Mul, whole, 0.5)?);
        let is_even = g.unary(Unary::Floor, half).and_then(|floor| g.eq(floor, half))?;
        let sine = g.neg(sine).and_then(|opposite| g.select(is_even, sine, opposite))?;
        let quotient = g.with_number(Mul, far, PI).and_then(|angle| g.div(sine, angle))?;
        g.select(is_near, series, quotient)
    })
}

/// `high + softplus(low - high)` is the same smooth function whichever is called high, so its
/// derivatives are right at a tie too.
pub fn log_add_exp(g: &mut Graph, a: NodeId, b: NodeId) -> Result<NodeId> {
    in_working_type(g, [a, b], |g, [a, b]| {
        let is_rising = g.lt(a, b)?;
        let (high, low) = (g.select(is_rising, b, a)?, g.select(is_rising, a, b)?);
        let (is_tie, is_huge) = (g.eq(a, b)?, is_infinite(g, a)?);
        let (gap, has_no_gap) = (g.sub(low, high)?, g.and(is_tie, is_huge)?);
        let gap = fill(g, gap, has_no_gap, 0.0)?;
        g.elementary(Elementary::Softplus, gap).and_then(|rest| g.add(high, rest))
    })
}

fn bits_of(g: &mut Graph, x: NodeId) -> Result<NodeId> {
    g.bitcast(x, if g[x].dtype == DType::F64 { DType::I64 } else { DType::I32 })
}

pub fn sign_bit(g: &mut Graph, x: NodeId) -> Result<NodeId> {
    g.common_type(Domain::Floats, &[x])?;
    g.widen(x).and_then(|x| bits_of(g, x)).and_then(|bits| g.with_number(Lt, bits, 0.0))
}

/// The neighbour of `x` on the side of `goal`. It moves with `x`, so its slope is 1.
pub fn next_after(g: &mut Graph, x: NodeId, goal: NodeId) -> Result<NodeId> {
    let dtype = g.common_type(Domain::Floats, &[x, goal])?;
    let (fixed, goal) = (g.detach(x)?, g.detach(goal)?);
    let (size, is_zero) = (g.unary(Unary::Abs, fixed)?, g.with_number(Eq, fixed, 0.0)?);
    let (is_rising, is_positive) = (g.lt(fixed, goal)?, g.number_with(Lt, 0.0, fixed)?);
    let grows = g.eq(is_rising, is_positive).and_then(|grows| g.or(grows, is_zero))?;
    let (larger, smaller) = neighbours(g, size)?;
    let (size, sign) = (g.select(grows, larger, smaller)?, g.select(is_zero, goal, fixed)?);
    let next = g.cast(size, dtype).and_then(|size| copysign(g, size, sign))?;

    let next = g.eq(fixed, goal).and_then(|has_arrived| g.select(has_arrived, goal, next))?;
    let (a, b) = (is_nan(g, fixed)?, is_nan(g, goal)?);
    let next = g.or(a, b).and_then(|is_lost| fill(g, next, is_lost, f64::NAN))?;
    let moving = g.sub(fixed, x).and_then(|zero| g.sub(next, zero))?;
    is_finite(g, fixed).and_then(|can_move| g.select(can_move, moving, next))
}

/// Values that round to the floats above and below `size`, which is not negative.
fn neighbours(g: &mut Graph, size: NodeId) -> Result<(NodeId, NodeId)> {
    let dtype = g[size].dtype;
    if dtype != DType::F16 {
        let bits = bits_of(g, size)?;
        let (above, below) = (g.with_number(Add, bits, 1.0)?, g.with_number(Sub, bits, 1.0)?);
        return Ok((g.bitcast(above, dtype)?, g.bitcast(below, dtype)?));
    }
    // In f32, a step of 0.625 to 1.25 spacings. Infinity stands for the value after the greatest.
    let wide = g.widen(size)?;
    let (zero, beyond) = (g.number(wide, 0.0)?, g.number(wide, 65536.0)?);
    let size = clip(g, wide, zero, beyond)?;
    let step = g.with_number(Mul, size, 1.25 / 2048.0)?;
    let step = g.with_number(Max, step, 2_f64.powi(-24))?;
    Ok((g.add(size, step)?, g.sub(size, step)?))
}

/// Replaces NaN, +∞ and −∞.
pub fn nan_to_num(g: &mut Graph, x: NodeId, [nan, above, below]: [NodeId; 3]) -> Result<NodeId> {
    g.common_type(Domain::Floats, &[x, nan, above, below])?;
    let result = is_nan(g, x).and_then(|is_nan| g.select(is_nan, nan, x))?;
    let result = g.with_number(Ne, x, f64::INFINITY).and_then(|is| g.select(is, result, above))?;
    g.with_number(Ne, x, f64::NEG_INFINITY).and_then(|is_other| g.select(is_other, result, below))
}

/// Whether `|a - b| <= absolute + relative * |b|`. An infinity is close only to itself.
pub fn is_close(
    g: &mut Graph,
    [a, b]: [NodeId; 2],
    [relative, absolute]: [NodeId; 2],
    equal_nan: bool,
) -> Result<NodeId> {
    g.common_type(Domain::Floats, &[a, b, relative, absolute])?;
    let [a, b, relative, absolute] =
        [g.widen(a)?, g.widen(b)?, g.widen(relative)?, g.widen(absolute)?];
    let share = g.unary(Unary::Abs, b).and_then(|size| g.mul(relative, size))?;
    let (gap, limit) =
        (g.sub(a, b).and_then(|it| g.unary(Unary::Abs, it))?, g.add(absolute, share)?);
    let (is_near, has_limit) = (g.le(gap, limit)?, is_finite(g, b)?);
    let (is_near, is_equal) = (g.and(is_near, has_limit)?, g.eq(a, b)?);
    let is_close = g.or(is_near, is_equal)?;
    if !equal_nan {
        return Ok(is_close);
    }
    let (a, b) = (is_nan(g, a)?, is_nan(g, b)?);
    g.and(a, b).and_then(|both| g.or(is_close, both))
}

/// To `decimals` places after the point, with a tie to the even digit.
pub fn round_to(g: &mut Graph, x: NodeId, decimals: i64) -> Result<NodeId> {
    in_working_type(g, [x], |g, [x]| {
        let greatest = if g[x].dtype == DType::F64 { f64::MAX } else { f32::MAX.into() };
        let (x, scale) = (g.detach(x)?, 10_f64.powf(decimals.unsigned_abs() as f64));
        let (scale, is_huge) = (g.varying_number(x, scale.min(greatest))?, scale > greatest);
        let scaled = if decimals < 0 { g.div(x, scale)? } else { g.mul(x, scale)? };
        let whole = g.unary(if is_huge { Unary::Trunc } else { Unary::Rint }, scaled)?;
        let rounded = if decimals < 0 { g.mul(whole, scale)? } else { g.div(whole, scale)? };
        // A number that overflows on the way has no digits so far after the point.
        is_finite(g, scaled).and_then(|has_digits| g.select(has_digits, rounded, x))
    })
}
