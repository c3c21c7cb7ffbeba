//! Sorting, searching and compressing. In a body all but the searches are TUFF_ERROR_STATE.

use super::call::{self, record};
use super::types::*;
use crate::error::ensure;
use crate::library::{ordering, sets};
use crate::runtime::{Session, with_session};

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

/// Whether each element of `x` equals one of `set`. It works inside a body.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_isin(x: tuff_array, set: tuff_array) -> tuff_array {
    record("tuff_isin", [x, set], |g, [x, set]| sets::is_in(g, x, set))
}

/// Writes the first `count` of four arrays to `out`: the distinct values of `x`, rising; and as u32,
/// the flat index of each one's first copy, each element's index among the values, and each value's
/// number of copies. NaNs are one value if `equal_nan` is not 0. It waits as `tuff_compress` does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_unique(
    x: tuff_array,
    equal_nan: u32,
    out: *mut tuff_array,
    count: u64,
) -> tuff_status {
    let unique = |session: &mut Session<'_>| {
        ensure!(count <= 4, InvalidArgument, "there are 4 results, and not {count}");
        let x = session.array(x)?;
        let results = sets::unique(session, x, equal_nan != 0)?;
        session.issue_all(&results[..count as usize])
    };
    // SAFETY: the header's contract for pointers.
    unsafe { call::handles_out("tuff_unique", out, count, || with_session(x, unique)) }
}
