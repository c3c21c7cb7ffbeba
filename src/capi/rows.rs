//! Gathers and scatters along one axis, with the same faults.

use super::call::record;
use super::pointers;
use super::types::*;
use crate::library::{rows, updates};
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

/// A new array: `target`, with `value` in a slice. Along axis i that starts at `starts[i]`, has
/// elements `steps[i]` apart, and has as many as `value`, whose rank is the same.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_put_slice(
    target: tuff_array,
    value: tuff_array,
    starts: *const u64,
    steps: *const i64,
    rank: u64,
) -> tuff_array {
    record("tuff_put_slice", [target, value], |g, [target, value]| {
        // SAFETY: the header's contract for pointers.
        let (starts, steps) = unsafe {
            (pointers::list(starts, rank, "starts")?, pointers::list(steps, rank, "steps")?)
        };
        let range = |(start, step)| (pointers::size(start), step as isize);
        let ranges: Vec<_> = starts.into_iter().zip(steps).map(range).collect();
        updates::put_slice(g, target, value, &ranges)
    })
}

/// As `tuff_scatter_add`, but multiplies. It sorts the indices, so it is TUFF_ERROR_STATE in a body.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_scatter_mul(
    target: tuff_array,
    index: tuff_array,
    value: tuff_array,
) -> tuff_array {
    record("tuff_scatter_mul", [target, index, value], |g, [target, index, value]| {
        updates::scatter_mul(g, target, index, value)
    })
}
