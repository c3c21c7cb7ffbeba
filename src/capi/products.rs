//! More products. In a body each is TUFF_ERROR_STATE.

use std::ffi::c_char;

use super::call::record;
use super::pointers;
use super::shape::join;
use super::types::*;
use crate::error::error;
use crate::library::{einsum, products};

/// Einstein's summation, with NumPy's subscripts: "...ij,jk->...ik" is a matrix product, and "ii"
/// a trace. Up to 64 arrays are multiplied in the order that takes the least work, or for more than
/// 7 in a good one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_einsum(
    subscripts: *const c_char,
    arrays: *const tuff_array,
    count: u64,
) -> tuff_array {
    // SAFETY: the header's contract for pointers.
    unsafe {
        join("tuff_einsum", (arrays, count), |g, arrays| {
            let text = pointers::text(subscripts, "the subscripts")?;
            let text =
                text.ok_or_else(|| error!(InvalidArgument, "the subscripts are a null pointer"))?;
            einsum::einsum(g, text, arrays)
        })
    }
}

/// The sum of a * b over axis `a_axes[i]` of `a` and `b_axes[i]` of `b`, for each i. The result has
/// the other axes of `a`, and then those of `b`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_tensordot(
    a: tuff_array,
    b: tuff_array,
    a_axes: *const i64,
    b_axes: *const i64,
    count: u64,
) -> tuff_array {
    record("tuff_tensordot", [a, b], |g, [a, b]| {
        // SAFETY: the header's contract for pointers.
        let (left, right) = unsafe {
            (pointers::list(a_axes, count, "axes")?, pointers::list(b_axes, count, "axes")?)
        };
        let pairs: Vec<[i64; 2]> = left.into_iter().zip(right).map(Into::into).collect();
        einsum::tensordot(g, a, b, &pairs)
    })
}

/// The matrix of each element of `a` times each of `b`.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_outer(a: tuff_array, b: tuff_array) -> tuff_array {
    record("tuff_outer", [a, b], |g, [a, b]| products::outer(g, a, b))
}

/// The Kronecker product: blocks, each of which is `b` times an element of `a`.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_kron(a: tuff_array, b: tuff_array) -> tuff_array {
    record("tuff_kron", [a, b], |g, [a, b]| products::kron(g, a, b))
}

/// The cross product along the last axis, whose size is 3. The others broadcast.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_cross(a: tuff_array, b: tuff_array) -> tuff_array {
    record("tuff_cross", [a, b], |g, [a, b]| products::cross(g, a, b))
}
