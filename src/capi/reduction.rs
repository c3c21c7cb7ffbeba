//! Reductions.

use super::call::{self, record};
use super::types::*;
use crate::error::{bail, ensure};
use crate::op::Combine;

/// What `tuff_reduce` computes.
pub type tuff_reduction = u32;
pub const TUFF_REDUCE_SUM: tuff_reduction = 1;
pub const TUFF_REDUCE_PROD: tuff_reduction = 2;
pub const TUFF_REDUCE_MIN: tuff_reduction = 3;
pub const TUFF_REDUCE_MAX: tuff_reduction = 4;

/// The sum of all elements, with rank 0. It is pairwise or blocked, so a long one stays accurate.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_sum(x: tuff_array) -> tuff_array {
    record("tuff_sum", [x], |g, [x]| g.reduce_all(Combine::Add, x))
}

/// The least element, with rank 0. A NaN spreads, a tie goes to the first, and none is an error.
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
/// with a size of 1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_reduce(
    x: tuff_array,
    reduction: tuff_reduction,
    axes: *const i64,
    count: u64,
    keep_axes: u32,
) -> tuff_array {
    record("tuff_reduce", [x], |g, [x]| {
        let mut reduced = vec![false; g[x].shape.rank()];
        // SAFETY: the header's contract for pointers.
        for axis in unsafe { call::list(axes, count, "axes")? } {
            let is_repeated = std::mem::replace(&mut reduced[g[x].shape.axis(axis)?], true);
            ensure!(!is_repeated, Shape, "axis {axis} is named twice");
        }
        let combine = match reduction {
            TUFF_REDUCE_SUM => Combine::Add,
            TUFF_REDUCE_PROD => Combine::Mul,
            TUFF_REDUCE_MIN => Combine::Min,
            TUFF_REDUCE_MAX => Combine::Max,
            _ => bail!(
                InvalidArgument,
                "{reduction} is not a reduction; use TUFF_REDUCE_SUM or one of its like"
            ),
        };
        g.reduce(combine, x, &reduced, keep_axes != 0)
    })
}
