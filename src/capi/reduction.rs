//! Reductions, prefix sums and products. In a body each is TUFF_ERROR_STATE.

use super::call::record;
use super::pointers;
use super::types::*;
use crate::error::{Result, bail, ensure};
use crate::graph::{Graph, NodeId};
use crate::library::reductions::{self, Reduction};
use crate::library::shapes::axis_of;
use crate::library::{products, running};
use crate::op::Combine;

/// What `tuff_reduce` computes.
pub type tuff_reduction = u32;
pub const TUFF_REDUCE_SUM: tuff_reduction = 1;
pub const TUFF_REDUCE_PROD: tuff_reduction = 2;
pub const TUFF_REDUCE_MIN: tuff_reduction = 3;
pub const TUFF_REDUCE_MAX: tuff_reduction = 4;
/// Of floats. The mean of no elements is NaN.
pub const TUFF_REDUCE_MEAN: tuff_reduction = 5;
/// Where the first least element, or the first NaN, is: a u32, row-major among the reduced axes.
pub const TUFF_REDUCE_ARGMIN: tuff_reduction = 6;
pub const TUFF_REDUCE_ARGMAX: tuff_reduction = 7;
/// Of bools.
pub const TUFF_REDUCE_ANY: tuff_reduction = 8;
pub const TUFF_REDUCE_ALL: tuff_reduction = 9;
/// The Euclidean norm, in which no square overflows or underflows. Its gradient at 0 is 0.
pub const TUFF_REDUCE_NORM: tuff_reduction = 10;
/// log(sum(exp(x))), in which no exponential overflows.
pub const TUFF_REDUCE_LOGSUMEXP: tuff_reduction = 11;
/// Of floats: the middle element, or the mean of the middle two. It is NaN if an element is.
pub const TUFF_REDUCE_MEDIAN: tuff_reduction = 12;

pub(super) fn reduction_from(code: tuff_reduction) -> Result<Reduction> {
    Ok(match code {
        TUFF_REDUCE_SUM => Reduction::Plain(Combine::Add),
        TUFF_REDUCE_PROD => Reduction::Plain(Combine::Mul),
        TUFF_REDUCE_MIN => Reduction::Plain(Combine::Min),
        TUFF_REDUCE_MAX => Reduction::Plain(Combine::Max),
        TUFF_REDUCE_MEAN => Reduction::Mean,
        TUFF_REDUCE_ARGMIN => Reduction::Place(Combine::Min),
        TUFF_REDUCE_ARGMAX => Reduction::Place(Combine::Max),
        TUFF_REDUCE_ANY => Reduction::Logical(Combine::Max),
        TUFF_REDUCE_ALL => Reduction::Logical(Combine::Min),
        TUFF_REDUCE_NORM => Reduction::Norm,
        TUFF_REDUCE_LOGSUMEXP => Reduction::LogSumExp,
        TUFF_REDUCE_MEDIAN => Reduction::Median,
        _ => bail!(InvalidArgument, "{code} is not a reduction; use TUFF_REDUCE_SUM or its like"),
    })
}

/// For each axis of `x`, whether the caller's list names it.
pub(super) unsafe fn axis_mask(
    g: &Graph,
    x: NodeId,
    axes: *const i64,
    count: u64,
) -> Result<Vec<bool>> {
    let mut reduced = vec![false; g[x].shape.rank()];
    // SAFETY: passed on from the caller.
    for axis in unsafe { pointers::list(axes, count, "axes")? } {
        let is_repeated = std::mem::replace(&mut reduced[axis_of(g, x, axis)?], true);
        ensure!(!is_repeated, Shape, "axis {axis} is named twice");
    }
    Ok(reduced)
}

/// The sum of all elements, with rank 0. It is pairwise or blocked, so a long one stays accurate.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_sum(x: tuff_array) -> tuff_array {
    record("tuff_sum", [x], |g, [x]| g.reduce_all(Combine::Add, x))
}

/// The least element, with rank 0. A NaN spreads, a tie goes to the first, and an empty array is an
/// error.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_min(x: tuff_array) -> tuff_array {
    record("tuff_min", [x], |g, [x]| g.reduce_all(Combine::Min, x))
}

/// The greatest element, as `tuff_min` gives the least.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_max(x: tuff_array) -> tuff_array {
    record("tuff_max", [x], |g, [x]| g.reduce_all(Combine::Max, x))
}

/// Reduces along `axes`, which count from the end if negative. If `keep_axes` is not 0, they stay
/// with a size of 1. An empty list names no axis: to reduce them all, list them all.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_reduce(
    x: tuff_array,
    reduction: tuff_reduction,
    axes: *const i64,
    count: u64,
    keep_axes: u32,
) -> tuff_array {
    record("tuff_reduce", [x], |g, [x]| {
        // SAFETY: the header's contract for pointers.
        let reduced = unsafe { axis_mask(g, x, axes, count) }?;
        reductions::reduce(g, reduction_from(reduction)?, x, &reduced, keep_axes != 0)
    })
}

/// Running sums along `axis`. If `exclusive` is not 0, each leaves out its own element; if
/// `reverse` is not 0, they run from the far end.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_prefix_sum(
    x: tuff_array,
    axis: i64,
    exclusive: u32,
    reverse: u32,
) -> tuff_array {
    record("tuff_prefix_sum", [x], |g, [x]| {
        reductions::prefix_sum(g, x, axis, exclusive != 0, reverse != 0)
    })
}

/// Element i along `axis` is the reduction of elements 0 to i: their sum, prod, min, max, any, all
/// or logsumexp. The derivatives of a product are right at zeros too.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_running(x: tuff_array, reduction: tuff_reduction, axis: i64) -> tuff_array {
    record("tuff_running", [x], |g, [x]| running::running(g, reduction_from(reduction)?, x, axis))
}

/// exp(x) over its sum along `axes`, in which no exponential overflows.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_softmax(x: tuff_array, axes: *const i64, count: u64) -> tuff_array {
    record("tuff_softmax", [x], |g, [x]| {
        // SAFETY: the header's contract for pointers.
        unsafe { axis_mask(g, x, axes, count) }.and_then(|axes| reductions::softmax(g, x, &axes))
    })
}

/// The logarithm of `tuff_softmax`, which stays finite where that underflows.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_log_softmax(
    x: tuff_array,
    axes: *const i64,
    count: u64,
) -> tuff_array {
    record("tuff_log_softmax", [x], |g, [x]| {
        // SAFETY: the header's contract for pointers.
        unsafe { axis_mask(g, x, axes, count) }
            .and_then(|axes| reductions::log_softmax(g, x, &axes))
    })
}

/// The sum of a * b along the last axis, which has one size in both. The others broadcast.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_dot(a: tuff_array, b: tuff_array) -> tuff_array {
    record("tuff_dot", [a, b], |g, [a, b]| products::dot(g, a, b))
}

/// The matrix product over the last two axes; the others broadcast. If `a` has rank 1 it is a row,
/// if `b` has rank 1 it is a column, and the result lacks that axis.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_matmul(a: tuff_array, b: tuff_array) -> tuff_array {
    record("tuff_matmul", [a, b], |g, [a, b]| products::matmul(g, a, b))
}
