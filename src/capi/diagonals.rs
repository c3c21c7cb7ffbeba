//! Diagonals and triangles of matrices, which are an array's last two axes. `offset` names a
//! diagonal: that of the elements (i, i + offset).

use super::array::create;
use super::call::record;
use super::pointers::size;
use super::types::*;
use crate::library::diagonals;

/// A matrix of zeros, with ones on a diagonal.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_eye(
    context: tuff_context,
    dtype: tuff_dtype,
    rows: u64,
    columns: u64,
    offset: i64,
) -> tuff_array {
    create("tuff_eye", context, dtype, |g, dtype| {
        diagonals::eye(g, dtype, [size(rows), size(columns)], offset)
    })
}

/// `x`, with zeros above a diagonal.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_tril(x: tuff_array, offset: i64) -> tuff_array {
    record("tuff_tril", [x], |g, [x]| diagonals::lower_triangle(g, x, offset))
}

/// `x`, with zeros below a diagonal.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_triu(x: tuff_array, offset: i64) -> tuff_array {
    record("tuff_triu", [x], |g, [x]| diagonals::upper_triangle(g, x, offset))
}

/// A diagonal of each matrix, as the result's last axis.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_diagonal(x: tuff_array, offset: i64) -> tuff_array {
    record("tuff_diagonal", [x], |g, [x]| diagonals::diagonal(g, x, offset))
}

/// Square matrices that have the last axis of `x` as a diagonal, and zeros elsewhere.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_diagonal_matrix(x: tuff_array, offset: i64) -> tuff_array {
    record("tuff_diagonal_matrix", [x], |g, [x]| diagonals::diagonal_matrix(g, x, offset))
}

/// The sum of a diagonal of each matrix.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_trace(x: tuff_array, offset: i64) -> tuff_array {
    record("tuff_trace", [x], |g, [x]| diagonals::trace(g, x, offset))
}
