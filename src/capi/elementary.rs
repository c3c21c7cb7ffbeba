//! Elementary functions of floats, each within 4 ULP and with C's special values.

use super::call::{binary, unary};
use super::types::*;
use crate::op::{Binary, Elementary, Elementary2, Unary};

fn of_one(name: &str, function: Elementary, x: tuff_array) -> tuff_array {
    unary(name, Unary::Elementary(function), x)
}

fn of_two(name: &str, function: Elementary2, a: tuff_array, b: tuff_array) -> tuff_array {
    binary(name, Binary::Elementary(function), a, b)
}

/// e^x.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_exp(x: tuff_array) -> tuff_array {
    of_one("tuff_exp", Elementary::Exp, x)
}

/// 2^x.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_exp2(x: tuff_array) -> tuff_array {
    of_one("tuff_exp2", Elementary::Exp2, x)
}

/// e^x - 1, accurate near 0.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_expm1(x: tuff_array) -> tuff_array {
    of_one("tuff_expm1", Elementary::Expm1, x)
}

/// The natural logarithm.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_log(x: tuff_array) -> tuff_array {
    of_one("tuff_log", Elementary::Log, x)
}

/// The logarithm to base 2.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_log2(x: tuff_array) -> tuff_array {
    of_one("tuff_log2", Elementary::Log2, x)
}

/// The logarithm to base 10.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_log10(x: tuff_array) -> tuff_array {
    of_one("tuff_log10", Elementary::Log10, x)
}

/// log(1 + x), accurate near 0.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_log1p(x: tuff_array) -> tuff_array {
    of_one("tuff_log1p", Elementary::Log1p, x)
}

/// The sine.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_sin(x: tuff_array) -> tuff_array {
    of_one("tuff_sin", Elementary::Sin, x)
}

/// The cosine.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_cos(x: tuff_array) -> tuff_array {
    of_one("tuff_cos", Elementary::Cos, x)
}

/// The tangent.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_tan(x: tuff_array) -> tuff_array {
    of_one("tuff_tan", Elementary::Tan, x)
}

/// The inverse sine.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_asin(x: tuff_array) -> tuff_array {
    of_one("tuff_asin", Elementary::Asin, x)
}

/// The inverse cosine.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_acos(x: tuff_array) -> tuff_array {
    of_one("tuff_acos", Elementary::Acos, x)
}

/// The inverse tangent.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_atan(x: tuff_array) -> tuff_array {
    of_one("tuff_atan", Elementary::Atan, x)
}

/// The hyperbolic sine.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_sinh(x: tuff_array) -> tuff_array {
    of_one("tuff_sinh", Elementary::Sinh, x)
}

/// The hyperbolic cosine.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_cosh(x: tuff_array) -> tuff_array {
    of_one("tuff_cosh", Elementary::Cosh, x)
}

/// The hyperbolic tangent.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_tanh(x: tuff_array) -> tuff_array {
    of_one("tuff_tanh", Elementary::Tanh, x)
}

/// The inverse hyperbolic sine.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_asinh(x: tuff_array) -> tuff_array {
    of_one("tuff_asinh", Elementary::Asinh, x)
}

/// The inverse hyperbolic cosine.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_acosh(x: tuff_array) -> tuff_array {
    of_one("tuff_acosh", Elementary::Acosh, x)
}

/// The inverse hyperbolic tangent.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_atanh(x: tuff_array) -> tuff_array {
    of_one("tuff_atanh", Elementary::Atanh, x)
}

/// The cube root.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_cbrt(x: tuff_array) -> tuff_array {
    of_one("tuff_cbrt", Elementary::Cbrt, x)
}

/// 1 / sqrt(x).
#[unsafe(no_mangle)]
pub extern "C" fn tuff_rsqrt(x: tuff_array) -> tuff_array {
    of_one("tuff_rsqrt", Elementary::Rsqrt, x)
}

/// The error function.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_erf(x: tuff_array) -> tuff_array {
    of_one("tuff_erf", Elementary::Erf, x)
}

/// The inverse error function.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_erfinv(x: tuff_array) -> tuff_array {
    of_one("tuff_erfinv", Elementary::Erfinv, x)
}

/// log |gamma(x)|.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_lgamma(x: tuff_array) -> tuff_array {
    of_one("tuff_lgamma", Elementary::Lgamma, x)
}

/// 1 / (1 + e^-x).
#[unsafe(no_mangle)]
pub extern "C" fn tuff_sigmoid(x: tuff_array) -> tuff_array {
    of_one("tuff_sigmoid", Elementary::Sigmoid, x)
}

/// log(1 + e^x).
#[unsafe(no_mangle)]
pub extern "C" fn tuff_softplus(x: tuff_array) -> tuff_array {
    of_one("tuff_softplus", Elementary::Softplus, x)
}

/// x to the power y.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_pow(x: tuff_array, y: tuff_array) -> tuff_array {
    of_two("tuff_pow", Elementary2::Pow, x, y)
}

/// The angle of the point (x, y).
#[unsafe(no_mangle)]
pub extern "C" fn tuff_atan2(y: tuff_array, x: tuff_array) -> tuff_array {
    of_two("tuff_atan2", Elementary2::Atan2, y, x)
}

/// sqrt(x^2 + y^2), without overflow or underflow on the way.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_hypot(x: tuff_array, y: tuff_array) -> tuff_array {
    of_two("tuff_hypot", Elementary2::Hypot, x, y)
}
