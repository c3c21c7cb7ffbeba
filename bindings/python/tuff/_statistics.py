"""Moments, quantiles and counts. `axis` is one axis, several, or None for all."""

from typing import Any, Literal, TypeAlias

import numpy as np

from . import _abi as abi
from ._array import Array, ArrayLike, Function, apply, convert
from ._dtypes import HOST_SCALARS, bool_, float16, float32, int32, int64
from ._errors import ArgumentError, ShapeError
from ._indexed import as_index
from ._marshal import Ints, axes_list, axis_index, choice, int_tuple, unsigned
from ._operands import as_array, as_float, context_among, context_for, promote, promote_with_tables
from ._shapes import concatenate

Method: TypeAlias = Literal["linear", "lower", "higher", "nearest", "midpoint"]

_METHODS = {
    "linear": abi.TUFF_BETWEEN_LINEAR,
    "lower": abi.TUFF_BETWEEN_LOWER,
    "higher": abi.TUFF_BETWEEN_HIGHER,
    "nearest": abi.TUFF_BETWEEN_NEAREST,
    "midpoint": abi.TUFF_BETWEEN_MIDPOINT,
}


def spread(
    function: Function,
    x: ArrayLike,
    axis: Ints | None,
    keepdims: bool,
    corrections: tuple[float, float],
    skip_nan: bool = False,
) -> Array:
    if all(corrections):
        raise ArgumentError("ddof and correction mean the same; give one of them")
    x = as_float(x)
    return x._apply(function, *axes_list(axis, x.ndim), bool(keepdims), sum(corrections), skip_nan)


def var(
    x: ArrayLike,
    axis: Ints | None = None,
    *,
    ddof: float = 0,
    correction: float = 0,
    keepdims: bool = False,
) -> Array:
    """The variance. The divisor is the count less `ddof`, which the standard calls `correction`."""
    return spread(abi.tuff_variance, x, axis, keepdims, (ddof, correction))


def std(
    x: ArrayLike,
    axis: Ints | None = None,
    *,
    ddof: float = 0,
    correction: float = 0,
    keepdims: bool = False,
) -> Array:
    """The standard deviation: the square root of `var`."""
    return spread(abi.tuff_deviation, x, axis, keepdims, (ddof, correction))


def ptp(x: ArrayLike, axis: Ints | None = None, *, keepdims: bool = False) -> Array:
    """The greatest element less the least."""
    x = as_array(x)
    return x.max(axis, keepdims=keepdims) - x.min(axis, keepdims=keepdims)


def average(
    x: ArrayLike,
    axis: Ints | None = None,
    weights: ArrayLike | None = None,
    *,
    keepdims: bool = False,
) -> Array:
    """The mean, with `weights` in the shape of `x` or in that of its axes `axis`."""
    if weights is None:
        return as_array(x).mean(axis, keepdims=keepdims)
    x, weights = promote_with_tables(x, weights, floating=True)
    if weights.shape != x.shape:
        axes = [] if axis is None else [axis_index(a, x.ndim) for a in int_tuple(axis)]
        if axis is None or weights.shape != tuple(x.shape[a] for a in axes):
            raise ShapeError(
                f"weights of shape {weights.shape} fit neither shape {x.shape} nor its axes {axis}"
            )
        in_order = weights.transpose(np.argsort(axes))
        weights = in_order.reshape([n if a in axes else 1 for a, n in enumerate(x.shape)])
    return x._apply(abi.tuff_average, weights, *axes_list(axis, x.ndim), bool(keepdims))


def median(x: ArrayLike, axis: Ints | None = None, *, keepdims: bool = False) -> Array:
    """The middle element, or the mean of the middle two. A NaN spreads."""
    return as_float(x)._reduce(abi.TUFF_REDUCE_MEDIAN, axis, keepdims)


def ranked(
    x: ArrayLike,
    q: ArrayLike,
    whole: int,
    axis: Ints | None,
    method: Method,
    keepdims: bool,
    skip_nan: bool = False,
) -> Array:
    """The quantiles at `q` parts of `whole`."""
    x = as_float(convert(context_for(x, q), x))
    if context_among([q]) is None:
        known = np.asarray(q)
        if not ((known >= 0) & (known <= whole)).all():
            raise ArgumentError(f"q is {q}; it must be from 0 to {whole}")
        shares = x._convert(known / whole, float32 if x.dtype is float16 else x.dtype)
    else:
        shares = as_float(q) if whole == 1 else as_float(q) / whole
    options = bool(keepdims), choice(_METHODS, method, "method"), skip_nan
    return x._apply(abi.tuff_quantile, shares, *axes_list(axis, x.ndim), *options)


def quantile(
    x: ArrayLike,
    q: ArrayLike,
    axis: Ints | None = None,
    *,
    method: Method = "linear",
    keepdims: bool = False,
) -> Array:
    """The values at the shares `q` of the sorted elements, with the axes of `q` first.

    A NaN spreads. A share in a Tuff array that is outside [0, 1] gives NaN.
    """
    return ranked(x, q, 1, axis, method, keepdims)


def percentile(
    x: ArrayLike,
    q: ArrayLike,
    axis: Ints | None = None,
    *,
    method: Method = "linear",
    keepdims: bool = False,
) -> Array:
    """As `quantile`, with `q` from 0 to 100."""
    return ranked(x, q, 100, axis, method, keepdims)


def _variables(x: ArrayLike, y: ArrayLike | None, rowvar: bool) -> Array:
    """A matrix with a row for each variable."""
    parts = promote(x, floating=True) if y is None else promote(x, y, floating=True)
    if any(part.ndim > 2 for part in parts):
        raise ShapeError("the data has more than two axes; give vectors or matrices")
    return concatenate(
        [p.reshape(1, p.size) if p.ndim < 2 else p if rowvar else p.T for p in parts]
    )


def _squeezed(matrix: Array) -> Array:
    return matrix.reshape(()) if matrix.size == 1 else matrix


def cov(
    x: ArrayLike,
    y: ArrayLike | None = None,
    rowvar: bool = True,
    bias: bool = False,
    ddof: float | None = None,
) -> Array:
    """The covariances of the rows of `x` and `y`, or of their columns if not `rowvar`.

    The divisor is the number of observations less `ddof`, which is 1, or 0 with `bias`.
    """
    correction = float(not bias) if ddof is None else ddof
    return _squeezed(_variables(x, y, rowvar)._apply(abi.tuff_covariance, correction))


def corrcoef(x: ArrayLike, y: ArrayLike | None = None, rowvar: bool = True) -> Array:
    """Pearson's correlation coefficients of the variables that `cov` takes."""
    return _squeezed(_variables(x, y, rowvar)._apply(abi.tuff_correlation))


def count_nonzero(x: ArrayLike, axis: Ints | None = None, *, keepdims: bool = False) -> Array:
    """The number of elements that are not zero."""
    return as_array(x).astype(bool_).sum(axis, keepdims=keepdims)


def _weights(x: Array, weights: ArrayLike | None) -> Array:
    if weights is None:
        return x._convert(1, int64)
    weights = x._convert(weights)
    if weights.shape != x.shape:
        raise ShapeError(f"the weights have shape {weights.shape}, and the data {x.shape}")
    return weights


def bincount(
    x: ArrayLike,
    weights: ArrayLike | None = None,
    minlength: int = 0,
    *,
    length: int | None = None,
) -> Array:
    """For each number from 0 up, how often it is in `x`, or the sum of its `weights`.

    `x` is read to learn the result's length, unless `length` gives it. So give that under `vmap`
    and `freeze`. A number that has no bin raises `OutOfRangeError` when the result is read.
    """
    context = context_for(x, weights)
    index = as_index(context, x)
    index = index.astype(int32) if index.dtype is bool_ else index
    if length is None:
        is_host = context_among([x]) is None
        top = (
            -1
            if index.size == 0
            else np.asarray(x).max()
            if is_host
            else index.max()._as_length("length")
        )
        length = max(int(top) + 1, unsigned(minlength, "minlength"))
    amounts = _weights(index, weights)
    amounts = amounts if weights is None else as_float(amounts)
    return apply(abi.tuff_bincount, index, amounts, unsigned(length, "length"))


def histogram_bin_edges(x: ArrayLike, bins: ArrayLike = 10, range: Any = None) -> Array:
    """The edges that `histogram` uses."""
    x = convert(context_for(x, bins), x)
    if isinstance(bins, str):
        raise ArgumentError(f"bins is {bins!r}; give their number, or their edges")
    if not isinstance(bins, int | np.integer):
        if context_among([bins]) is None and (np.diff(np.asarray(bins)) < 0).any():
            raise ArgumentError("the edges of the bins must rise")
        return x._convert(bins)
    x = as_float(x)
    low, high = range if range is not None else (x.min(), x.max()) if x.size else (0, 1)
    if isinstance(low, HOST_SCALARS) and isinstance(high, HOST_SCALARS) and not low <= high:
        raise ArgumentError(f"the range is {range}; it must rise")
    ends = x._convert(low, x.dtype), x._convert(high, x.dtype)
    return apply(abi.tuff_bin_edges, *ends, unsigned(bins, "bins"))


def histogram(
    x: ArrayLike,
    bins: ArrayLike = 10,
    range: Any = None,
    density: bool | None = None,
    weights: ArrayLike | None = None,
) -> tuple[Array, Array]:
    """The count, or the sum of `weights`, in each bin; and the bins' edges.

    `bins` gives the edges, or a number of equal bins over `range`, by default that of `x`. Nothing
    is read. With `density` the result is scaled so that its integral is 1.
    """
    x = convert(context_for(x, bins, weights), x)
    edges = histogram_bin_edges(x, bins, range)
    counts = apply(abi.tuff_histogram, *promote(x, edges), _weights(x, weights))
    if density:
        widths = as_float(edges[1:] - edges[:-1])
        counts = counts.astype(widths.dtype)
        counts = counts / widths / counts.sum()
    return counts, edges
