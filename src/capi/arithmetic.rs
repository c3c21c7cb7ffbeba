//! Operations on each element that are made of several others, under the same rules.

use super::call::record;
use super::types::*;
use crate::library::arithmetic;

/// x to a whole power, by multiplications, each of which rounds. Integers wrap, and take no
/// negative exponent.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_powi(x: tuff_array, exponent: i64) -> tuff_array {
    record("tuff_powi", [x], |g, [x]| arithmetic::powi(g, x, exponent))
}

/// a / b, rounded down: Python's // and Julia's fld. For integers, x / 0 is 0.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_floor_div(a: tuff_array, b: tuff_array) -> tuff_array {
    record("tuff_floor_div", [a, b], |g, [a, b]| arithmetic::floor_div(g, a, b))
}

/// What `tuff_floor_div` leaves, with the sign of b: Python's % and Julia's mod. For integers,
/// x % 0 is x.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_floor_rem(a: tuff_array, b: tuff_array) -> tuff_array {
    record("tuff_floor_rem", [a, b], |g, [a, b]| arithmetic::floor_rem(g, a, b))
}

/// 1 or -1; a zero or a NaN is its own sign.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_sign(x: tuff_array) -> tuff_array {
    record("tuff_sign", [x], |g, [x]| arithmetic::sign(g, x))
}

/// Rounds to the nearest integer, and a tie away from zero, as C's round does.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_round(x: tuff_array) -> tuff_array {
    record("tuff_round", [x], |g, [x]| arithmetic::round(g, x))
}

/// (1 - t) * a + t * b, of floats. It is exactly a at 0 and b at 1.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_lerp(a: tuff_array, b: tuff_array, t: tuff_array) -> tuff_array {
    record("tuff_lerp", [a, b, t], |g, [a, b, t]| arithmetic::lerp(g, a, b, t))
}

/// A smooth step, of floats: 0 where x is at most `start`, 1 from `end` on, and 3t^2 - 2t^3 of
/// t = (x - start) / (end - start) between them. It falls if `start` is the greater.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_smoothstep(start: tuff_array, end: tuff_array, x: tuff_array) -> tuff_array {
    record("tuff_smoothstep", [start, end, x], |g, [start, end, x]| {
        arithmetic::smoothstep(g, start, end, x)
    })
}

/// minimum(maximum(x, lower), upper). A NaN spreads, and a tie goes to x.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_clip(x: tuff_array, lower: tuff_array, upper: tuff_array) -> tuff_array {
    record("tuff_clip", [x, lower, upper], |g, [x, lower, upper]| {
        arithmetic::clip(g, x, lower, upper)
    })
}

/// The magnitude of a with the sign bit of b, of floats.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_copysign(a: tuff_array, b: tuff_array) -> tuff_array {
    record("tuff_copysign", [a, b], |g, [a, b]| arithmetic::copysign(g, a, b))
}

/// Whether x, of any type, is NaN.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_isnan(x: tuff_array) -> tuff_array {
    record("tuff_isnan", [x], |g, [x]| arithmetic::is_nan(g, x))
}

/// Whether x, of any type, is infinite.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_isinf(x: tuff_array) -> tuff_array {
    record("tuff_isinf", [x], |g, [x]| arithmetic::is_infinite(g, x))
}

/// Whether x, of any type, is neither infinite nor NaN.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_isfinite(x: tuff_array) -> tuff_array {
    record("tuff_isfinite", [x], |g, [x]| arithmetic::is_finite(g, x))
}
