//! One derivative rule for each operation: how the result follows from one operand's tangent.

use std::f64::consts::{FRAC_2_SQRT_PI, LN_2, LN_10};

use super::convolution::Convolution;
use super::linear::Linear;
use crate::dtype::DType;
use crate::error::{Result, bail, ensure};
use crate::graph::{Graph, NodeId, Op, Shape};
use crate::op::Binary::{Add, Div, Lt, Mul, Sub};
use crate::op::{Binary, Combine, Elementary, Elementary2, Unary};

/// The derivative of the float `y = op(args)` for `args[which]`, which the operation passes.
/// Its factors are in the working type.
pub fn linearize(
    g: &mut Graph,
    op: &Op,
    args: &[NodeId],
    which: usize,
    y: NodeId,
) -> Result<Linear> {
    if g[y].dtype == DType::F16 && matches!(op, Op::Unary(_) | Op::Binary(_) | Op::Fma) {
        let args = args.iter().map(|&arg| g.widen(arg)).collect::<Result<Vec<_>>>()?;
        let y = match *op {
            Op::Unary(op) => g.unary(op, args[0])?,
            Op::Binary(op) => g.binary(op, args[0], args[1])?,
            _ => g.fma(args[0], args[1], args[2])?,
        };
        return linearize(g, op, &args, which, y);
    }
    let scale = |factor| Linear::Scale { factor, negate: false };
    Ok(match *op {
        Op::Variable | Op::Copy | Op::Print(_) => Linear::Identity,
        Op::Unary(op) => unary(g, op, args[0], y)?,
        Op::Binary(op) => binary(g, op, [args[0], args[1]], which, y)?,
        Op::Fma if which == 2 => Linear::Identity,
        Op::Fma => scale(args[1 - which]),
        Op::Select => Linear::Keep { mask: args[0], wherever: which == 1 },
        Op::Cast => Linear::Cast,
        Op::View(ref layout) => Linear::View(layout.clone()),
        Op::Gather => Linear::Gather { index: args[1], mask: args.get(2).copied() },
        Op::Scatter(combine) => scatter(g, combine, args, which, y)?,
        Op::Reduce { combine, length, inner } => {
            reduce(g, combine, length as usize, inner as usize, args[0], y)?
        }
        Op::PrefixSum { reverse, length, inner } => {
            Linear::PrefixSum { reverse, length: length as usize, inner: inner as usize }
        }
        Op::Convolve { ref windows, transposed, .. } => Linear::Convolve(Convolution {
            windows: **windows,
            other: args[1 - which],
            which,
            transposed,
        }),
        Op::MatMul { transposed, .. } => {
            Linear::MatMul { other: args[1 - which], which, transposed }
        }
        Op::Literal(..) | Op::Data | Op::Iota | Op::Input(_) | Op::Escaped | Op::Local(_) => {
            bail!(Internal, "{op:?} has no operand")
        }
        Op::Detach | Op::Bitcast | Op::Argsort | Op::LoadLocal | Op::StoreLocal | Op::Trips => {
            bail!(Internal, "{op:?} passes no derivative")
        }
        Op::Dense(_) => bail!(Internal, "a routine's derivative is that of its rule"),
        Op::Pad(_) => bail!(Internal, "a pad's derivative is taken for all its pieces at once"),
        Op::Load(_) | Op::Index(_) | Op::Inside(_) | Op::Put(_) => {
            bail!(Internal, "{op:?} is never recorded")
        }
        Op::Intersect { .. } => bail!(Internal, "a face has no derivative"),
        Op::Control(_) | Op::Call(_) | Op::Host(_) | Op::Output(_) | Op::Rule(_) | Op::Ruled(_) => {
            bail!(Internal, "a tuple's derivative is taken whole")
        }
    })
}

fn unary(g: &mut Graph, op: Unary, x: NodeId, y: NodeId) -> Result<Linear> {
    let factor = match op {
        Unary::Neg => return Ok(Linear::Negate),
        Unary::Abs => {
            let (negative, minus, plus) =
                (g.with_number(Lt, x, 0.0)?, g.number(x, -1.0)?, g.number(x, 1.0)?);
            g.select(negative, minus, plus)?
        }
        Unary::Sqrt => g.number_with(Div, 0.5, y)?,
        Unary::Elementary(function) => return elementary(g, function, x, y),
        Unary::Floor | Unary::Ceil | Unary::Trunc | Unary::Rint => {
            bail!(Internal, "{op:?} passes no derivative")
        }
        Unary::Not | Unary::Popcount | Unary::LeadingZeros => bail!(Internal, "{op:?} of a float"),
    };
    Ok(Linear::Scale { factor, negate: false })
}

fn elementary(g: &mut Graph, function: Elementary, x: NodeId, y: NodeId) -> Result<Linear> {
    use Elementary as E;
    let factor = match function {
        E::Exp => y,
        E::Exp2 => g.with_number(Mul, y, LN_2)?,
        E::Expm1 => g.elementary(E::Exp, x)?,
        E::Log => reciprocal(g, x)?,
        E::Log2 => g.number_with(Div, 1.0 / LN_2, x)?,
        E::Log10 => g.number_with(Div, 1.0 / LN_10, x)?,
        E::Log1p => g.with_number(Add, x, 1.0).and_then(|sum| reciprocal(g, sum))?,
        E::Sin => g.elementary(E::Cos, x)?,
        E::Cos => g.elementary(E::Sin, x)?,
        E::Tan => one_plus_square(g, y)?,
        E::Asin | E::Acos => one_minus_square(g, x).and_then(|d| g.elementary(E::Rsqrt, d))?,
        E::Atan => one_plus_square(g, x).and_then(|sum| reciprocal(g, sum))?,
        E::Sinh => g.elementary(E::Cosh, x)?,
        E::Cosh => g.elementary(E::Sinh, x)?,
        // 1 - y² would lose every digit where y rounds to ±1.
        E::Tanh => g.elementary(E::SechSquared, x)?,
        E::SechSquared => {
            let scaled = g.with_number(Mul, y, -2.0)?;
            g.elementary(E::Tanh, x).and_then(|tanh| g.mul(scaled, tanh))?
        }
        E::Asinh => {
            let one = g.number(x, 1.0)?;
            g.elementary2(Elementary2::Hypot, x, one).and_then(|norm| reciprocal(g, norm))?
        }
        E::Acosh => {
            let below = g.with_number(Sub, x, 1.0).and_then(|d| g.elementary(E::Rsqrt, d))?;
            let above = g.with_number(Add, x, 1.0).and_then(|d| g.elementary(E::Rsqrt, d))?;
            g.mul(below, above)?
        }
        E::Atanh => one_minus_square(g, x).and_then(|d| reciprocal(g, d))?,
        E::Cbrt => g.mul(y, y).and_then(|square| g.number_with(Div, 1.0 / 3.0, square))?,
        E::Rsqrt => {
            let (half, square) = (g.with_number(Mul, y, -0.5)?, g.mul(y, y)?);
            g.mul(half, square)?
        }
        E::Erf => {
            let exponent = g.mul(x, x).and_then(|square| g.neg(square))?;
            g.elementary(E::Exp, exponent)
                .and_then(|bell| g.with_number(Mul, bell, FRAC_2_SQRT_PI))?
        }
        E::Erfinv => {
            let growth = g.mul(y, y).and_then(|square| g.elementary(E::Exp, square))?;
            g.with_number(Mul, growth, 1.0 / FRAC_2_SQRT_PI)?
        }
        E::Lgamma => g.number_with(Binary::Elementary(Elementary2::Polygamma), 0.0, x)?,
        E::Sigmoid => {
            let bell = g.with_number(Mul, x, 0.5).and_then(|x| g.elementary(E::SechSquared, x))?;
            g.with_number(Mul, bell, 0.25)?
        }
        E::Softplus => g.elementary(E::Sigmoid, x)?,
    };
    Ok(Linear::Scale { factor, negate: matches!(function, E::Cos | E::Acos) })
}

fn binary(g: &mut Graph, op: Binary, args: [NodeId; 2], which: usize, y: NodeId) -> Result<Linear> {
    let [a, b] = args;
    let (first, other) = (which == 0, args[1 - which]);
    let (factor, negate) = match op {
        Binary::Sub if !first => return Ok(Linear::Negate),
        Binary::Add | Binary::Sub => return Ok(Linear::Identity),
        Binary::Mul | Binary::Chain => (other, false),
        Binary::Div if first => (reciprocal(g, b)?, false),
        Binary::Div => (reciprocal(g, b).and_then(|inverse| g.mul(y, inverse))?, true),
        Binary::Min | Binary::Max => {
            let beats = if op == Binary::Min { g.lt(b, a)? } else { g.lt(a, b)? };
            let is_number = g.literal_value(b).is_some_and(|value| !value.to_f64().is_nan());
            let mask = if is_number {
                beats
            } else {
                g.ne(b, b).and_then(|is_nan| g.or(beats, is_nan))?
            };
            return Ok(Linear::Keep { mask, wherever: !first });
        }
        Binary::Elementary(Elementary2::Pow) if first => {
            let lower = g.with_number(Sub, b, 1.0)?;
            let power = g.elementary2(Elementary2::Pow, a, lower)?;
            (g.binary(Binary::Chain, b, power)?, false)
        }
        Binary::Elementary(Elementary2::Pow) => {
            let log = g.elementary(Elementary::Log, a)?;
            (g.binary(Binary::Chain, y, log)?, false)
        }
        // Dividing twice by the norm avoids its square, which underflows.
        Binary::Elementary(Elementary2::Atan2) => {
            let norm = g.elementary2(Elementary2::Hypot, a, b)?;
            (g.div(other, norm).and_then(|ratio| g.div(ratio, norm))?, !first)
        }
        // At the origin it is 0 × ∞, and so 0, as for the root of a sum of squares.
        Binary::Elementary(Elementary2::Hypot) => {
            let (is_origin, ratio) = (g.with_number(Binary::Eq, y, 0.0)?, g.div(args[which], y)?);
            let zero = g.with_number(Binary::Chain, y, f64::INFINITY)?;
            (g.select(is_origin, zero, ratio)?, false)
        }
        Binary::Elementary(Elementary2::Fmod) if first => return Ok(Linear::Identity),
        Binary::Elementary(Elementary2::Fmod) => {
            let quotient = g.sub(a, y).and_then(|multiple| g.div(multiple, b))?;
            (g.unary(Unary::Rint, quotient)?, true)
        }
        Binary::Elementary(Elementary2::Polygamma) => {
            ensure!(!first, Derivative, "polygamma has no derivative for its order; detach it");
            let next = g.with_number(Add, a, 1.0)?;
            (g.elementary2(Elementary2::Polygamma, next, b)?, false)
        }
        Binary::Rem | Binary::MulHigh | Binary::And | Binary::Or | Binary::Xor => {
            bail!(Internal, "{op:?} of floats")
        }
        Binary::Shl | Binary::Shr | Binary::Eq | Binary::Ne | Binary::Lt | Binary::Le => {
            bail!(Internal, "{op:?} gives no float")
        }
    };
    Ok(Linear::Scale { factor, negate })
}

fn scatter(
    g: &mut Graph,
    combine: Option<Combine>,
    args: &[NodeId],
    which: usize,
    y: NodeId,
) -> Result<Linear> {
    let (target, index, value, mask) = (args[0], args[1], args[2], args.get(3).copied());
    // In a body, only a write that has no race keeps a derivative; see `winners`.
    let combine = combine.or(g.in_body().then_some(Combine::Add));
    ensure!(
        combine == Some(Combine::Add) || !g.in_body(),
        Internal,
        "a body's scatters are turned into additions before they are differentiated"
    );
    Ok(match (combine, which) {
        (Some(Combine::Add), 0) => Linear::Identity,
        (None, 0) => Linear::Erase { index, mask },
        (None | Some(Combine::Add), _) => Linear::Place { index, mask },
        // A tie goes to the target, and then to the lowest lane.
        (Some(_), 0) => Linear::Keep { mask: g.gave(target, y)?, wherever: true },
        (Some(_), _) => {
            let (result, before) = (g.gather(y, index, mask)?, g.gather(target, index, mask)?);
            let changed = g.gave(before, result).and_then(|kept| g.not(kept))?;
            let mut tied = g.gave(value, result).and_then(|equal| g.and(equal, changed))?;
            tied = mask.map_or(Ok(tied), |mask| g.and(tied, mask))?;
            let (cells, lanes) = (g[y].shape.clone(), g[tied].shape.clone());
            let mask = g.winners(Combine::Min, cells, lanes, index, Some(tied))?;
            Linear::Place { index, mask: Some(mask) }
        }
    })
}

fn reduce(
    g: &mut Graph,
    combine: Combine,
    length: usize,
    inner: usize,
    x: NodeId,
    y: NodeId,
) -> Result<Linear> {
    match combine {
        Combine::Add => Ok(Linear::Sum { length, inner, mask: None }),
        Combine::Mul => bail!(Internal, "a product of floats is recorded as multiplications"),
        Combine::Min | Combine::Max => {
            let outer = g[y].shape.len() / inner;
            let lanes = Shape::new(&[outer, length, inner])?;
            let (x, extreme) =
                (g.reshape(x, &lanes)?, g.reshape(y, &Shape::new(&[outer, 1, inner])?)?);
            // Of several that tie, the first has the derivative.
            let (won, place) = (g.gave(x, extreme)?, g.iota(Shape::new(&[length, 1])?)?);
            let nobody = g.scalar(u32::MAX)?;
            let candidates = g.select(won, place, nobody)?;
            let first = g.reduce(Combine::Min, candidates, &[false, true, false], true)?;
            Ok(Linear::Sum { length, inner, mask: Some(g.eq(place, first)?) })
        }
    }
}

/// Where `x` is a broadcast, as in `rows / norms`, each distinct element is divided once.
fn reciprocal(g: &mut Graph, x: NodeId) -> Result<NodeId> {
    let ((source, layout), shape) = (g.layout_of(x), g[x].shape.clone());
    if g.in_body() || g[source].shape.len() >= shape.len() {
        return g.number_with(Div, 1.0, x);
    }
    g.number_with(Div, 1.0, source).and_then(|inverse| g.view(inverse, layout, &shape))
}

fn one_plus_square(g: &mut Graph, x: NodeId) -> Result<NodeId> {
    g.mul(x, x).and_then(|square| g.with_number(Add, square, 1.0))
}

/// Factored near ±1, to keep its digits; but near 0 the factors' derivatives would cancel.
fn one_minus_square(g: &mut Graph, x: NodeId) -> Result<NodeId> {
    let square = g.mul(x, x)?;
    let (is_small, plain) = (g.with_number(Lt, square, 0.25)?, g.number_with(Sub, 1.0, square)?);
    let (below, above) = (g.number_with(Sub, 1.0, x)?, g.number_with(Add, 1.0, x)?);
    g.mul(below, above).and_then(|factored| g.select(is_small, plain, factored))
}
