//! Functions that are known by samples `y`, or by coefficients. `x` tells where the samples lie: it
//! is their spacing, with rank 0, or their coordinates, as a vector or in the rank of `y`.

use super::call::record;
use super::pointers::size;
use super::types::*;
use crate::library::sampled;

/// Each slice along `axis` less the one before, `order` times over. Of bools, whether they differ.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_diff(y: tuff_array, axis: i64, order: u32) -> tuff_array {
    record("tuff_diff", [y], |g, [y]| sampled::diff(g, y, axis, size(order.into())))
}

/// The slope along `axis` at each sample, to the second order; at the two ends, to `edge_order`,
/// which is 1 or 2. It is NumPy's `gradient`.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_finite_difference(
    y: tuff_array,
    x: tuff_array,
    axis: i64,
    edge_order: u32,
) -> tuff_array {
    record("tuff_finite_difference", [y, x], |g, operands| {
        sampled::finite_difference(g, operands, axis, size(edge_order.into()))
    })
}

/// The integral along `axis`, by the trapezoid rule.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_trapezoid(y: tuff_array, x: tuff_array, axis: i64) -> tuff_array {
    record("tuff_trapezoid", [y, x], |g, [y, x]| sampled::trapezoid(g, y, x, axis))
}

/// The broken line through `values` at rising `knots`, at each element of `x`. Beyond the ends it
/// is constant, and at a knot it has the slope to the right. It works inside a body.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_interp(x: tuff_array, knots: tuff_array, values: tuff_array) -> tuff_array {
    record("tuff_interp", [x, knots, values], |g, [x, knots, values]| {
        sampled::interp(g, x, knots, values)
    })
}

/// A polynomial at each element of `x`. The slices of `coefficients` along axis 0 start with the
/// highest power's, and broadcast with `x`. It works inside a body.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_polyval(coefficients: tuff_array, x: tuff_array) -> tuff_array {
    record("tuff_polyval", [coefficients, x], |g, [coefficients, x]| {
        sampled::polyval(g, coefficients, x)
    })
}
