//! Sorting, searching and compressing. In a body all but the search are TUFF_ERROR_STATE.

use super::call::record;
use super::types::*;
use crate::library::ordering;

/// `x` in order along `axis`: rising, or falling if `descending` is not 0. NaN is above every
/// number, and equal elements keep their order.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_sort(x: tuff_array, axis: i64, descending: u32) -> tuff_array {
    record("tuff_sort", [x], |g, [x]| ordering::sort(g, x, axis, descending != 0))
}

/// For each element of `tuff_sort`'s result, the u32 index along `axis` that it came from.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_argsort(x: tuff_array, axis: i64, descending: u32) -> tuff_array {
    record("tuff_argsort", [x], |g, [x]| ordering::argsort(g, x, axis, descending != 0))
}

/// For each of `values`, how many elements of `sorted` are below it, as u32; if `right` is not 0,
/// equal ones count too. `sorted` has rank 1 and rises, with any NaN last. It works inside a body.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_searchsorted(
    sorted: tuff_array,
    values: tuff_array,
    right: u32,
) -> tuff_array {
    record("tuff_searchsorted", [sorted, values], |g, [sorted, values]| {
        ordering::search_sorted(g, sorted, values, right != 0)
    })
}

/// The flat, row-major u32 indices at which `mask` is true, in order. To learn their number it
/// evaluates `mask` and waits for the device.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_compress(mask: tuff_array) -> tuff_array {
    record("tuff_compress", [mask], |g, [mask]| ordering::compress(g, mask))
}
