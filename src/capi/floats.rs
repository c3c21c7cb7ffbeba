//! More functions of each float, under the same rules.

use super::call::record;
use super::types::*;
use crate::library::floats;

/// sin(pi x) / (pi x), which is 1 at 0. Its derivatives are accurate at and near 0 too.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_sinc(x: tuff_array) -> tuff_array {
    record("tuff_sinc", [x], |g, [x]| floats::sinc(g, x))
}

/// log(exp(a) + exp(b)), in which no exponential overflows.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_logaddexp(a: tuff_array, b: tuff_array) -> tuff_array {
    record("tuff_logaddexp", [a, b], |g, [a, b]| floats::log_add_exp(g, a, b))
}

/// Whether the sign bit is set, as it is in -0.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_signbit(x: tuff_array) -> tuff_array {
    record("tuff_signbit", [x], |g, [x]| floats::sign_bit(g, x))
}

/// The float next to a, towards b. Its slope is 1 in a, and 0 in b.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_nextafter(a: tuff_array, b: tuff_array) -> tuff_array {
    record("tuff_nextafter", [a, b], |g, [a, b]| floats::next_after(g, a, b))
}

/// x, with `nan` for a NaN, `above` for +infinity and `below` for -infinity.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_nan_to_num(
    x: tuff_array,
    nan: tuff_array,
    above: tuff_array,
    below: tuff_array,
) -> tuff_array {
    record("tuff_nan_to_num", [x, nan, above, below], |g, [x, nan, above, below]| {
        floats::nan_to_num(g, x, [nan, above, below])
    })
}

/// Whether |a - b| <= `absolute` + `relative` * |b|. An infinity is close only to itself, and a NaN
/// to a NaN if `equal_nan` is not 0.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_isclose(
    a: tuff_array,
    b: tuff_array,
    relative: tuff_array,
    absolute: tuff_array,
    equal_nan: u32,
) -> tuff_array {
    record("tuff_isclose", [a, b, relative, absolute], |g, [a, b, relative, absolute]| {
        floats::is_close(g, [a, b], [relative, absolute], equal_nan != 0)
    })
}

/// Rounds to `decimals` places after the point, or before it if negative. A tie goes to even.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_round_to(x: tuff_array, decimals: i64) -> tuff_array {
    record("tuff_round_to", [x], |g, [x]| floats::round_to(g, x, decimals))
}
