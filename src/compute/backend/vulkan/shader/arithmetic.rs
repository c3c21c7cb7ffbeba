//! The operations of `op`, with the results that `math::fold` gives where SPIR-V leaves them open.

use spirv::{GlslStd450Op as Glsl, Op};

use super::value::{Val, is_real};
use crate::dtype::DType;
use crate::op::{Binary, Combine, Elementary, Unary};

fn width(dtype: DType) -> u32 {
    8 * dtype.size() as u32
}

fn sign_bit(value: Val<'_>) -> Val<'_> {
    value.bits().pattern(1 << (width(value.dtype) - 1))
}

fn halves(value: Val<'_>) -> (Val<'_>, Val<'_>) {
    (value.bits().resize(DType::U32), (value.bits() >> 32).resize(DType::U32))
}

/// The device's own version of a function, which fast math allows.
pub fn native(function: Elementary, dtype: DType) -> Option<Glsl> {
    let native = match function {
        Elementary::Exp => Glsl::Exp,
        Elementary::Exp2 => Glsl::Exp2,
        Elementary::Log => Glsl::Log,
        Elementary::Log2 => Glsl::Log2,
        Elementary::Sin => Glsl::Sin,
        Elementary::Cos => Glsl::Cos,
        Elementary::Rsqrt => Glsl::InverseSqrt,
        _ => return None,
    };
    (dtype == DType::F32).then_some(native)
}

/// `guarded` asks for the special cases of `sqrt`, which hardware need not get right.
pub fn unary(op: Unary, a: Val<'_>, guarded: bool) -> Val<'_> {
    let (dtype, real) = (a.dtype, is_real(a.dtype));
    match op {
        Unary::Neg if real => (a.bits() ^ sign_bit(a)).bitcast(dtype),
        Unary::Neg => a.number(0.0) - a,
        Unary::Abs if real => (a.bits() & !sign_bit(a)).bitcast(dtype),
        Unary::Abs if dtype.is_signed_integer() => a.lt(0).select(a.number(0.0) - a, a),
        Unary::Abs => a,
        Unary::Not => !a,
        // Vulkan counts bits in 32-bit values only.
        Unary::Popcount | Unary::LeadingZeros if dtype.size() == 8 => {
            let (low, high) = halves(a);
            let (of_low, of_high) = (unary(op, low, guarded), unary(op, high, guarded));
            let both = of_low + of_high;
            if op == Unary::Popcount { both } else { high.eq(0).select(both, of_high) }
                .resize(dtype)
        }
        Unary::Popcount => a.apply(Op::BitCount, dtype, &[]),
        Unary::LeadingZeros => a.number(31.0) - a.glsl(Glsl::FindUMsb, &[]),
        Unary::Sqrt if guarded => {
            let ordinary = a.number(0.0).lt(a) & a.lt(a.number(f64::INFINITY));
            ordinary.select(a.glsl(Glsl::Sqrt, &[]), a.lt(0).select(a.number(f64::NAN), a))
        }
        Unary::Sqrt => a.glsl(Glsl::Sqrt, &[]),
        Unary::Floor | Unary::Ceil | Unary::Trunc | Unary::Rint => round(op, a),
        Unary::Elementary(function) => {
            a.glsl(native(function, dtype).expect("other functions are expanded"), &[])
        }
    }
}

/// Rounds to a whole number by addition. The drivers' own instructions are not safe: lavapipe on
/// AVX2 rounds the f64 1.5 to 1, and several drivers lose the sign of a result that is zero.
fn round<'m>(op: Unary, a: Val<'m>) -> Val<'m> {
    let magnitude = unary(Unary::Abs, a, false);
    // Floats from here on are 1 apart or more, so adding this to a smaller one drops its fraction.
    let whole = a.number(2f64.powi(if a.dtype == DType::F32 { 23 } else { 52 }));
    let nearest = magnitude.lt(whole).select((magnitude + whole) - whole, magnitude);
    let sign = a.bits() & sign_bit(a);
    let signed = |value: Val<'m>| (value.bits() | sign).bitcast(a.dtype);
    let rounded = signed(nearest);
    match op {
        Unary::Floor => a.lt(rounded).select(rounded - 1, rounded),
        Unary::Ceil => signed(rounded.lt(a).select(rounded + 1, rounded)),
        Unary::Trunc => signed(magnitude.lt(nearest).select(nearest - 1, nearest)),
        _ => rounded,
    }
}

/// `guarded` asks for division over the whole range of floats, which hardware need not give.
pub fn binary<'m>(op: Binary, a: Val<'m>, b: Val<'m>, guarded: bool) -> Val<'m> {
    let real = is_real(a.dtype);
    let b_or_nan = |wins: Val<'m>| if real { wins | b.is_nan() } else { wins }.select(b, a);
    match op {
        Binary::Add => a + b,
        Binary::Sub => a - b,
        Binary::Mul => a * b,
        Binary::Div if guarded && real => divide_over_whole_range(a, b),
        Binary::Div if real => a / b,
        Binary::Div => quotient(a, b),
        // A signed remainder is undefined in Vulkan for a negative operand.
        Binary::Rem => a - quotient(a, b) * b,
        Binary::MulHigh => mul_high(a, b),
        Binary::Chain => {
            let (product, zero) = (a * b, a.number(0.0));
            (product.is_nan() & (a.eq(zero) | b.eq(zero))).select(zero, product)
        }
        Binary::Min => b_or_nan(b.lt(a)),
        Binary::Max => b_or_nan(a.lt(b)),
        Binary::And => a & b,
        Binary::Or => a | b,
        Binary::Xor => a ^ b,
        Binary::Shl | Binary::Shr => {
            let last = width(a.dtype) - 1;
            let count = b.bits().min(last).resize(DType::U32);
            let shifted = if op == Binary::Shl { a << count } else { a >> count };
            let fills_with_sign = op == Binary::Shr && a.dtype.is_signed_integer();
            if fills_with_sign { shifted } else { b.bits().le(last).select(shifted, 0) }
        }
        Binary::Eq => a.eq(b),
        Binary::Ne => a.ne(b),
        Binary::Lt => a.lt(b),
        Binary::Le => a.le(b),
        Binary::Elementary(_) => unreachable!("functions of two floats are expanded"),
    }
}

/// Hardware multiplies by a reciprocal, and flushes one that is subnormal to zero.
fn divide_over_whole_range<'m>(a: Val<'m>, b: Val<'m>) -> Val<'m> {
    let (size, power) = (b.glsl(Glsl::FAbs, &[]), |exponent| b.number(2f64.powi(exponent)));
    if a.dtype == DType::F32 {
        let scale = power(126).lt(size).select(power(-2), 1);
        return (a * scale) / (b * scale);
    }
    // Mesa builds an f64 reciprocal from the divisor's exponent, which a subnormal lacks.
    let scale = power(1022).lt(size).select(power(-2), size.lt(power(-1022)).select(power(54), 1));
    let (a, b) = (a * scale, b * scale);
    // Vulkan promises an f64 quotient only the precision of f32. The remainder doubles that.
    let quotient = a / b;
    let remainder = quotient.apply(Op::FNegate, a.dtype, &[]).glsl(Glsl::Fma, &[b, a]);
    let helps = remainder.ne(0) & remainder.glsl(Glsl::FAbs, &[]).lt(a.number(f64::INFINITY));
    helps.select(quotient + remainder / b, quotient)
}

pub fn combine<'m>(how: Combine, a: Val<'m>, b: Val<'m>) -> Val<'m> {
    binary(how.binary(a.dtype), a, b, false)
}

fn quotient<'m>(a: Val<'m>, b: Val<'m>) -> Val<'m> {
    if !a.dtype.is_signed_integer() {
        return b.ne(0).select(a / b.ne(0).select(b, 1), 0);
    }
    // For a divisor of 0 or -1 the product is the answer, and cannot trap.
    let special = (b + 1).bits().le(1);
    special.select(a * b, a / (!special).select(b, 1))
}

fn mul_high<'m>(a: Val<'m>, b: Val<'m>) -> Val<'m> {
    let unsigned = if a.dtype.size() == 4 {
        a.bits().mul_high(b.bits())
    } else {
        let ((a_low, a_high), (b_low, b_high)) = (halves(a), halves(b));
        let first = a_high.wide() * b_low.wide() + a_low.mul_high(b_low).wide();
        let second = a_low.wide() * b_high.wide() + (first & u32::MAX);
        a_high.wide() * b_high.wide() + (first >> 32) + (second >> 32)
    }
    .bitcast(a.dtype);
    if !a.dtype.is_signed_integer() {
        return unsigned;
    }
    unsigned - a.lt(0).select(b, 0) - b.lt(0).select(a, 0)
}

pub fn cast(a: Val<'_>, to: DType) -> Val<'_> {
    match (a.dtype, to) {
        (from, to) if from == to => a,
        // The other type of a small integer's cast has 32 bits.
        _ if to.is_small_integer() => (a.bits() & to.mask() as u32).bitcast(to),
        (DType::U8 | DType::U16, _) => a.bitcast(to),
        (from @ (DType::I8 | DType::I16), _) => {
            // Flipping the sign bit and subtracting it extends the sign.
            let sign = from.sign_bit() as u32;
            ((a.bits() ^ sign) - sign).bitcast(to)
        }
        (DType::F16, _) => cast(from_half(a), to),
        (DType::F64, DType::F16) => to_half(narrow_to_odd(a)),
        // An integer that f32 rounds is infinite in f16 either way.
        (_, DType::F16) => to_half(cast(a, DType::F32)),
        (_, DType::Bool) => a.ne(0),
        (DType::Bool, _) => {
            let one = a.module.constant(crate::dtype::Scalar::from_f64(to, 1.0));
            a.select(one, 0)
        }
        (from, to) => match (is_real(from), is_real(to)) {
            (true, true) => a.apply(Op::FConvert, to, &[]),
            (true, false) => saturate(a, to),
            (false, true) if from.is_signed_integer() => a.apply(Op::ConvertSToF, to, &[]),
            (false, true) => a.apply(Op::ConvertUToF, to, &[]),
            (false, false) => a.resize(to),
        },
    }
}

fn saturate(a: Val<'_>, to: DType) -> Val<'_> {
    let signed = to.is_signed_integer();
    let bound = 2f64.powi((width(to) - u32::from(signed)) as i32);
    let (above, below) =
        (a.number(bound).le(a), a.le(a.number(if signed { -bound } else { -1.0 })));
    let in_range = (above | below | a.is_nan()).select(a.number(0.5), a);
    let whole = in_range.apply(if signed { Op::ConvertFToS } else { Op::ConvertFToU }, to, &[]);
    above.select(whole.number(f64::INFINITY), below.select(whole.number(f64::NEG_INFINITY), whole))
}

// The device's own conversions of f16 may truncate and flush, so these work on the bits.

fn from_half(half: Val<'_>) -> Val<'_> {
    let magnitude = half.bits() & 0x7fff;
    let steps = magnitude.apply(Op::ConvertUToF, DType::F32, &[]);
    let subnormal = (steps * steps.number(2f64.powi(-24))).bits();
    let rebias = magnitude.lt(0x7c00).select(magnitude.pattern(112 << 23), 224 << 23);
    let unsigned = magnitude.lt(0x400).select(subnormal, (magnitude << 13) + rebias);
    (unsigned | ((half.bits() & 0x8000) << 16)).bitcast(DType::F32)
}

fn to_half(single: Val<'_>) -> Val<'_> {
    let magnitude = single.bits() & 0x7fff_ffff;
    // Floats from 0.5 to 1 are as far apart as the subnormals of f16, so the sum rounds to one.
    let half = single.number(0.5);
    let subnormal = (magnitude.bitcast(DType::F32) + half).bits() - half.bits();
    let normal = (magnitude - (112 << 23) + 0xfff + ((magnitude >> 13) & 1)) >> 13;
    let finite = magnitude.lt(113 << 23).select(subnormal, normal.min(0x7c00));
    let unsigned = magnitude.le(0x7f80_0000).select(finite, 0x7e00);
    (unsigned | ((single.bits() >> 16) & 0x8000)).bitcast(DType::F16)
}

/// Narrows an f64 so that rounding it again, to f16, gives what one rounding would.
fn narrow_to_odd(double: Val<'_>) -> Val<'_> {
    const DROPPED: u32 = (1 << 29) - 1;
    let bits = double.bits();
    let sticky = ((bits & DROPPED) + DROPPED) & (DROPPED + 1);
    let kept = (bits & bits.pattern(!u64::from(DROPPED))) | sticky;
    cast(kept.bitcast(DType::F64), DType::F32)
}
