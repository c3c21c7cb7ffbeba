//! Statistics. `axes` and `keep_axes` are as in `tuff_reduce`, and if `skip_nan` is not 0 a NaN
//! counts as absent. In a body each is TUFF_ERROR_STATE.

use super::call::record;
use super::pointers::size;
use super::reduction::{axis_mask, reduction_from, tuff_reduction};
use super::types::*;
use crate::error::{Result, bail};
use crate::library::quantiles::{self, Method};
use crate::library::reductions::drop_axes;
use crate::library::statistics::{self, Spread};

/// As `tuff_reduce`, with each NaN counted as absent. Of only NaNs, the min, max, mean and median are
/// NaN, and the argmin and argmax are a fault.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_nan_reduce(
    x: tuff_array,
    reduction: tuff_reduction,
    axes: *const i64,
    count: u64,
    keep_axes: u32,
) -> tuff_array {
    record("tuff_nan_reduce", [x], |g, [x]| {
        // SAFETY: the header's contract for pointers.
        let axes = unsafe { axis_mask(g, x, axes, count) }?;
        statistics::reduce_numbers(g, reduction_from(reduction)?, x, &axes, keep_axes != 0)
    })
}

unsafe fn spread(
    name: &str,
    x: tuff_array,
    (axes, count, keep_axes): (*const i64, u64, u32),
    spread: Spread,
) -> tuff_array {
    record(name, [x], |g, [x]| {
        // SAFETY: passed on from the caller.
        let axes = unsafe { axis_mask(g, x, axes, count) }?;
        let with_axes = statistics::variance(g, x, &axes, spread)?;
        drop_axes(g, with_axes, &axes, keep_axes != 0)
    })
}

/// The sum of n squared deviations from the mean, over n - `correction`; NaN unless that is positive.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_variance(
    x: tuff_array,
    axes: *const i64,
    count: u64,
    keep_axes: u32,
    correction: f64,
    skip_nan: u32,
) -> tuff_array {
    let kind = Spread { correction, skip_nan: skip_nan != 0, is_root: false };
    // SAFETY: the header's contract for pointers.
    unsafe { spread("tuff_variance", x, (axes, count, keep_axes), kind) }
}

/// The standard deviation: the square root of `tuff_variance`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_deviation(
    x: tuff_array,
    axes: *const i64,
    count: u64,
    keep_axes: u32,
    correction: f64,
    skip_nan: u32,
) -> tuff_array {
    let kind = Spread { correction, skip_nan: skip_nan != 0, is_root: true };
    // SAFETY: the header's contract for pointers.
    unsafe { spread("tuff_deviation", x, (axes, count, keep_axes), kind) }
}

/// The mean with `weights`, which broadcast to `x`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_average(
    x: tuff_array,
    weights: tuff_array,
    axes: *const i64,
    count: u64,
    keep_axes: u32,
) -> tuff_array {
    record("tuff_average", [x, weights], |g, [x, weights]| {
        // SAFETY: the header's contract for pointers.
        let axes = unsafe { axis_mask(g, x, axes, count) }?;
        let with_axes = statistics::average(g, x, weights, &axes)?;
        drop_axes(g, with_axes, &axes, keep_axes != 0)
    })
}

/// What `tuff_quantile` gives between two elements.
pub type tuff_between = u32;
pub const TUFF_BETWEEN_LINEAR: tuff_between = 1;
pub const TUFF_BETWEEN_LOWER: tuff_between = 2;
pub const TUFF_BETWEEN_HIGHER: tuff_between = 3;
pub const TUFF_BETWEEN_NEAREST: tuff_between = 4;
pub const TUFF_BETWEEN_MIDPOINT: tuff_between = 5;

fn method_from(code: tuff_between) -> Result<Method> {
    Ok(match code {
        TUFF_BETWEEN_LINEAR => Method::Linear,
        TUFF_BETWEEN_LOWER => Method::Lower,
        TUFF_BETWEEN_HIGHER => Method::Higher,
        TUFF_BETWEEN_NEAREST => Method::Nearest,
        TUFF_BETWEEN_MIDPOINT => Method::Midpoint,
        _ => bail!(InvalidArgument, "{code} is not a method; use TUFF_BETWEEN_LINEAR or its like"),
    })
}

/// For each of `shares`, the value at that part of the way from the least element to the greatest,
/// in sorted order. The axes of `shares` come first. They may be of any float type, and one outside
/// [0, 1] gives NaN.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_quantile(
    x: tuff_array,
    shares: tuff_array,
    axes: *const i64,
    count: u64,
    keep_axes: u32,
    between: tuff_between,
    skip_nan: u32,
) -> tuff_array {
    record("tuff_quantile", [x, shares], |g, [x, shares]| {
        // SAFETY: the header's contract for pointers.
        let axes = unsafe { axis_mask(g, x, axes, count) }?;
        let method = method_from(between)?;
        quantiles::quantile(g, [x, shares], (&axes, keep_axes != 0), method, skip_nan != 0)
    })
}

/// The covariances of the rows of each matrix, whose n columns are the observations. The divisor is
/// n - `correction`.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_covariance(x: tuff_array, correction: f64) -> tuff_array {
    record("tuff_covariance", [x], |g, [x]| statistics::covariance(g, x, correction))
}

/// Pearson's correlation coefficients of those rows.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_correlation(x: tuff_array) -> tuff_array {
    record("tuff_correlation", [x], |g, [x]| statistics::correlation(g, x))
}

/// For each number below `bins`, the sum of `weights` where `index` is that number. The weights
/// broadcast, so a scalar 1 counts. Any other index is a fault.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_bincount(index: tuff_array, weights: tuff_array, bins: u64) -> tuff_array {
    record("tuff_bincount", [index, weights], |g, [index, weights]| {
        statistics::bincount(g, index, weights, size(bins))
    })
}

/// The `bins` + 1 edges of equal bins from `low` to `high`, which have one element each. If those
/// are equal, the bins span 0.5 on each side.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_bin_edges(low: tuff_array, high: tuff_array, bins: u64) -> tuff_array {
    record("tuff_bin_edges", [low, high], |g, [low, high]| {
        statistics::bin_edges(g, low, high, size(bins))
    })
}

/// As `tuff_bincount`, for the bins between rising `edges`. A bin has its lower edge, and the last
/// has both. An element of `x` that is outside them all, or NaN, is left out.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_histogram(
    x: tuff_array,
    edges: tuff_array,
    weights: tuff_array,
) -> tuff_array {
    record("tuff_histogram", [x, edges, weights], |g, [x, edges, weights]| {
        statistics::histogram(g, x, edges, weights)
    })
}
