"""Reductions in which a NaN counts as absent."""

from numpy.typing import DTypeLike

from . import _abi as abi
from ._array import Array, ArrayLike, apply
from ._dtypes import int64
from ._elementwise import isnan, where
from ._marshal import Ints, axes_list
from ._operands import as_array, as_float
from ._ordering import cumprod, cumsum
from ._statistics import Method, ranked, spread


def _reduce(reduction: int, x: Array, axis: Ints | None, keepdims: bool) -> Array:
    return apply(abi.tuff_nan_reduce, x, reduction, *axes_list(axis, x.ndim), bool(keepdims))


def nansum(
    x: ArrayLike,
    axis: Ints | None = None,
    dtype: DTypeLike | None = None,
    *,
    keepdims: bool = False,
) -> Array:
    """As `sum`, without the NaNs."""
    return _reduce(abi.TUFF_REDUCE_SUM, as_array(x)._accumulator(dtype), axis, keepdims)


def nanprod(
    x: ArrayLike,
    axis: Ints | None = None,
    dtype: DTypeLike | None = None,
    *,
    keepdims: bool = False,
) -> Array:
    """As `prod`, without the NaNs."""
    return _reduce(abi.TUFF_REDUCE_PROD, _filled(x, 1)._accumulator(dtype), axis, keepdims)


def nanmin(x: ArrayLike, axis: Ints | None = None, *, keepdims: bool = False) -> Array:
    """As `min`, without the NaNs; NaN if there is nothing else."""
    return _reduce(abi.TUFF_REDUCE_MIN, as_array(x), axis, keepdims)


def nanmax(x: ArrayLike, axis: Ints | None = None, *, keepdims: bool = False) -> Array:
    """As `max`, without the NaNs; NaN if there is nothing else."""
    return _reduce(abi.TUFF_REDUCE_MAX, as_array(x), axis, keepdims)


def nanargmin(x: ArrayLike, axis: int | None = None, *, keepdims: bool = False) -> Array:
    """As `argmin`, without the NaNs. If there is nothing else, reading it is `OutOfRangeError`."""
    return _reduce(abi.TUFF_REDUCE_ARGMIN, as_array(x), axis, keepdims).astype(int64)


def nanargmax(x: ArrayLike, axis: int | None = None, *, keepdims: bool = False) -> Array:
    """As `argmax`, without the NaNs. If there is nothing else, reading it is `OutOfRangeError`."""
    return _reduce(abi.TUFF_REDUCE_ARGMAX, as_array(x), axis, keepdims).astype(int64)


def nanmean(x: ArrayLike, axis: Ints | None = None, *, keepdims: bool = False) -> Array:
    """As `mean`, without the NaNs."""
    return _reduce(abi.TUFF_REDUCE_MEAN, as_float(x), axis, keepdims)


def nanmedian(x: ArrayLike, axis: Ints | None = None, *, keepdims: bool = False) -> Array:
    """As `median`, without the NaNs."""
    return _reduce(abi.TUFF_REDUCE_MEDIAN, as_float(x), axis, keepdims)


def nanvar(
    x: ArrayLike,
    axis: Ints | None = None,
    *,
    ddof: float = 0,
    correction: float = 0,
    keepdims: bool = False,
) -> Array:
    """As `var`, without the NaNs."""
    return spread(abi.tuff_variance, x, axis, keepdims, (ddof, correction), skip_nan=True)


def nanstd(
    x: ArrayLike,
    axis: Ints | None = None,
    *,
    ddof: float = 0,
    correction: float = 0,
    keepdims: bool = False,
) -> Array:
    """As `std`, without the NaNs."""
    return spread(abi.tuff_deviation, x, axis, keepdims, (ddof, correction), skip_nan=True)


def nanquantile(
    x: ArrayLike,
    q: ArrayLike,
    axis: Ints | None = None,
    *,
    method: Method = "linear",
    keepdims: bool = False,
) -> Array:
    """As `quantile`, without the NaNs."""
    return ranked(x, q, 1, axis, method, keepdims, skip_nan=True)


def nanpercentile(
    x: ArrayLike,
    q: ArrayLike,
    axis: Ints | None = None,
    *,
    method: Method = "linear",
    keepdims: bool = False,
) -> Array:
    """As `percentile`, without the NaNs."""
    return ranked(x, q, 100, axis, method, keepdims, skip_nan=True)


def _filled(x: ArrayLike, value: int) -> Array:
    x = as_array(x)
    return where(isnan(x), value, x) if x.dtype.kind == "f" else x


def nancumsum(x: ArrayLike, axis: int | None = None, dtype: DTypeLike | None = None) -> Array:
    """As `cumsum`, with 0 for a NaN."""
    return cumsum(_filled(x, 0), axis, dtype)


def nancumprod(x: ArrayLike, axis: int | None = None, dtype: DTypeLike | None = None) -> Array:
    """As `cumprod`, with 1 for a NaN."""
    return cumprod(_filled(x, 1), axis, dtype)
