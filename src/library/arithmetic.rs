//! Functions of each element that are a few operations each.

use crate::dtype::DType;
use crate::error::{Result, ensure};
use crate::graph::{Graph, NodeId};
use crate::op::Binary::{Add, Div, Eq, Le, Lt, Sub};
use crate::op::{Domain, Elementary2, Unary};

pub fn clip(g: &mut Graph, x: NodeId, lower: NodeId, upper: NodeId) -> Result<NodeId> {
    g.max(x, lower).and_then(|raised| g.min(raised, upper))
}

/// Exact at both ends.
pub fn lerp(g: &mut Graph, a: NodeId, b: NodeId, t: NodeId) -> Result<NodeId> {
    let dtype = g.common_type(Domain::Floats, &[a, b, t])?;
    let [a, b, t] = [g.widen(a)?, g.widen(b)?, g.widen(t)?];
    let rest = g.number_with(Sub, 1.0, t)?;
    let (from_a, from_b) = (g.mul(rest, a)?, g.mul(t, b)?);
    g.add(from_a, from_b).and_then(|sum| g.cast(sum, dtype))
}

/// 0 up to `start`, 1 from `end` on, and `3t² - 2t³` of the share `t` of the way between them.
pub fn smoothstep(g: &mut Graph, start: NodeId, end: NodeId, x: NodeId) -> Result<NodeId> {
    let dtype = g.common_type(Domain::Floats, &[start, end, x])?;
    let [start, end, x] = [g.widen(start)?, g.widen(end)?, g.widen(x)?];
    let (way, width) = (g.sub(x, start)?, g.sub(end, start)?);
    let (zero, one) = (g.number(x, 0.0)?, g.number(x, 1.0)?);
    let t = g.div(way, width).and_then(|share| clip(g, share, zero, one))?;
    // Where the edges coincide, the share at them is 0 / 0.
    let t = g.eq(x, end).and_then(|is_at_end| g.select(is_at_end, one, t))?;
    let (square, twice) = (g.mul(t, t)?, g.add(t, t)?);
    let rest = g.number_with(Sub, 3.0, twice)?;
    g.mul(square, rest).and_then(|step| g.cast(step, dtype))
}

/// By repeated squaring, so a small power is as cheap and as exact as its products.
pub fn powi(g: &mut Graph, x: NodeId, exponent: i64) -> Result<NodeId> {
    let dtype = g.common_type(Domain::Numbers, &[x])?;
    ensure!(
        exponent >= 0 || dtype.is_float(),
        Type,
        "{dtype} cannot be raised to the negative power {exponent}; cast it to a float"
    );
    let Some(top_bit) = exponent.unsigned_abs().checked_ilog2() else {
        let one = g.number(x, 1.0)?;
        return constant_over(g, x, one);
    };
    let base = g.widen(x)?;
    let mut power = base;
    for bit in (0..top_bit).rev() {
        power = g.mul(power, power)?;
        if exponent.unsigned_abs() >> bit & 1 == 1 {
            power = g.mul(power, base)?;
        }
    }
    if exponent < 0 {
        power = g.number_with(Div, 1.0, power)?;
    }
    g.cast(power, dtype)
}

/// `value` for each element of `x`. Unlike a literal, it gives a body the lanes of `x`.
pub(super) fn constant_over(g: &mut Graph, x: NodeId, value: NodeId) -> Result<NodeId> {
    if !g.in_body() {
        return g.broadcast_to(value, &g[x].shape.clone());
    }
    g.eq(x, x).and_then(|either| g.select(either, value, value))
}

/// The truncated remainder, and where its sign is opposite to the divisor's.
fn remainder(g: &mut Graph, a: NodeId, b: NodeId) -> Result<(NodeId, NodeId)> {
    let is_float = g.common_type(Domain::Numbers, &[a, b])?.is_float();
    let rest = if is_float { g.elementary2(Elementary2::Fmod, a, b)? } else { g.rem(a, b)? };
    let mut straddle = |low, high| {
        let (below, above) = (g.with_number(Lt, low, 0.0)?, g.number_with(Lt, 0.0, high)?);
        g.and(below, above)
    };
    let (one_way, other_way) = (straddle(rest, b)?, straddle(b, rest)?);
    Ok((rest, g.or(one_way, other_way)?))
}

/// The remainder of a division that rounds down.
pub fn floor_rem(g: &mut Graph, a: NodeId, b: NodeId) -> Result<NodeId> {
    let (rest, is_opposite) = remainder(g, a, b)?;
    let rest = g.add(rest, b).and_then(|wrapped| g.select(is_opposite, wrapped, rest))?;
    if !g[rest].dtype.is_float() {
        return Ok(rest);
    }
    // These give a zero the divisor's sign, and keep its slope.
    let positive = g.with_number(Add, rest, 0.0)?;
    let negative = g.number_with(Sub, 0.0, rest).and_then(|opposite| g.neg(opposite))?;
    g.with_number(Lt, b, 0.0).and_then(|is_negative| g.select(is_negative, negative, positive))
}

/// Agrees with `floor_rem`, which the floor of a rounded quotient would not.
pub fn floor_div(g: &mut Graph, a: NodeId, b: NodeId) -> Result<NodeId> {
    let dtype = g.common_type(Domain::Numbers, &[a, b])?;
    let mut constant = |x| g.detach(x).and_then(|x| g.widen(x));
    let (a, b) = (constant(a)?, constant(b)?);
    let (rest, is_opposite) = remainder(g, a, b)?;
    let (quotient, borrow) = (g.div(a, b)?, g.cast(is_opposite, g[a].dtype)?);
    if !dtype.is_float() {
        return g.sub(quotient, borrow);
    }
    let nearly_whole = g.sub(a, rest).and_then(|multiple| g.div(multiple, b))?;
    let whole = g.unary(Unary::Rint, nearly_whole).and_then(|whole| g.sub(whole, borrow))?;
    let (whole, by_zero) = (copysign(g, whole, quotient)?, g.with_number(Eq, b, 0.0)?);
    g.select(by_zero, quotient, whole).and_then(|result| g.cast(result, dtype))
}

/// A zero or a NaN is its own sign.
pub fn sign(g: &mut Graph, x: NodeId) -> Result<NodeId> {
    let x = g.detach(x)?;
    let (is_positive, is_negative) = (g.number_with(Lt, 0.0, x)?, g.with_number(Lt, x, 0.0)?);
    let (plus, minus) = (g.number(x, 1.0)?, g.number(x, -1.0)?);
    g.select(is_negative, minus, x).and_then(|rest| g.select(is_positive, plus, rest))
}

/// Ties go away from zero. Adding a half first would round the float just below one half up.
pub fn round(g: &mut Graph, x: NodeId) -> Result<NodeId> {
    let whole = g.unary(Unary::Trunc, x)?;
    let fraction = g.sub(x, whole).and_then(|fraction| g.unary(Unary::Abs, fraction))?;
    let away = sign(g, x).and_then(|step| g.add(whole, step))?;
    g.number_with(Le, 0.5, fraction).and_then(|is_far| g.select(is_far, away, whole))
}

pub fn copysign(g: &mut Graph, magnitude: NodeId, sign: NodeId) -> Result<NodeId> {
    let dtype = g.common_type(Domain::Floats, &[magnitude, sign])?;
    let integer = if dtype == DType::F64 { DType::I64 } else { DType::I32 };
    let mut bits = |x| g.widen(x).and_then(|x| g.bitcast(x, integer));
    let (own, wanted) = (bits(magnitude)?, bits(sign)?);
    let differs = g.xor(own, wanted).and_then(|bits| g.with_number(Lt, bits, 0.0))?;
    g.neg(magnitude).and_then(|flipped| g.select(differs, flipped, magnitude))
}

pub fn is_nan(g: &mut Graph, x: NodeId) -> Result<NodeId> {
    g.ne(x, x)
}

pub fn is_infinite(g: &mut Graph, x: NodeId) -> Result<NodeId> {
    if !g[x].dtype.is_float() {
        return g.ne(x, x);
    }
    g.unary(Unary::Abs, x).and_then(|size| g.with_number(Eq, size, f64::INFINITY))
}

pub fn is_finite(g: &mut Graph, x: NodeId) -> Result<NodeId> {
    if !g[x].dtype.is_float() {
        return g.eq(x, x);
    }
    g.unary(Unary::Abs, x).and_then(|size| g.with_number(Lt, size, f64::INFINITY))
}
