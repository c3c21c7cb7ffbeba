//! Changes of shape. They move no data until a kernel reads them.

use super::call::{self, record};
use super::types::*;
use crate::error::Result;

/// The same elements, row-major, in another shape.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_reshape(x: tuff_array, dims: *const u64, rank: u64) -> tuff_array {
    // SAFETY: the header's contract for pointers.
    record("tuff_reshape", [x], |g, [x]| g.reshape(x, &unsafe { call::shape(dims, rank) }?))
}

/// `x`, repeated along the axes that it lacks or has a size of 1 in.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_broadcast_to(
    x: tuff_array,
    dims: *const u64,
    rank: u64,
) -> tuff_array {
    // SAFETY: the header's contract for pointers.
    record("tuff_broadcast_to", [x], |g, [x]| {
        g.broadcast_to(x, &unsafe { call::shape(dims, rank) }?)
    })
}

/// Axis i of the result is axis `axes[i]` of `x`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_transpose(x: tuff_array, axes: *const i64, rank: u64) -> tuff_array {
    record("tuff_transpose", [x], |g, [x]| {
        // SAFETY: the header's contract for pointers.
        let axes = unsafe { call::list(axes, rank, "axes")? };
        let axes =
            axes.into_iter().map(|axis| g[x].shape.axis(axis)).collect::<Result<Vec<_>>>()?;
        g.transpose(x, &axes)
    })
}

/// `count` elements along `axis`, from `start` and `step` apart. The step may be negative.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_slice(
    x: tuff_array,
    axis: i64,
    start: u64,
    count: u64,
    step: i64,
) -> tuff_array {
    record("tuff_slice", [x], |g, [x]| {
        let axis = g[x].shape.axis(axis)?;
        g.slice(x, axis, call::size(start), call::size(count), step as isize)
    })
}
