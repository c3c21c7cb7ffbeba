//! Gathers and scatters along one axis, with the same faults.

use super::call::record;
use super::types::*;
use crate::library::rows;
use crate::op::Combine;

/// The slices of `source` at `index` along `axis`: its rows, for axis 0. In the result, the axes of
/// `index` stand in place of `axis`. An index that is negative or too large is a fault, as in
/// `tuff_gather`.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_take(source: tuff_array, index: tuff_array, axis: i64) -> tuff_array {
    record("tuff_take", [source, index], |g, [source, index]| rows::take(g, source, index, axis))
}

/// As `tuff_take`, with an index of its own for each place on the other axes, such as
/// `tuff_argsort` gives. `index` has the rank of `source`, and their other axes broadcast.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_take_along(source: tuff_array, index: tuff_array, axis: i64) -> tuff_array {
    record("tuff_take_along", [source, index], |g, [source, index]| {
        rows::take_along(g, source, index, axis)
    })
}

/// A new array: `target`, with `value` in the slices that `tuff_take` would read. `value`
/// broadcasts to their shape. Of several writes to one slice the last wins, whole.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_put(
    target: tuff_array,
    index: tuff_array,
    value: tuff_array,
    axis: i64,
) -> tuff_array {
    record("tuff_put", [target, index, value], |g, [target, index, value]| {
        rows::put(g, None, target, index, value, axis)
    })
}

/// As `tuff_put`, but adds each value, in no promised order.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_put_add(
    target: tuff_array,
    index: tuff_array,
    value: tuff_array,
    axis: i64,
) -> tuff_array {
    record("tuff_put_add", [target, index, value], |g, [target, index, value]| {
        rows::put(g, Some(Combine::Add), target, index, value, axis)
    })
}
