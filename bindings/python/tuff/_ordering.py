"""Sorting, searching and running reductions. Positions are int64, as in NumPy."""

from typing import Literal

import numpy as np
from numpy.typing import DTypeLike

from . import _abi as abi
from ._array import Array, ArrayLike, apply
from ._dtypes import bool_, int64
from ._errors import ShapeError
from ._indexed import take
from ._marshal import choice
from ._operands import along, as_array, context_among, promote
from ._padding import pad
from ._shapes import stack
from ._subscript import true_positions


def sort(
    x: ArrayLike, axis: int | None = -1, *, descending: bool = False, stable: bool = True
) -> Array:
    """`x` in order along `axis`. NaN is above every number, and equal elements keep their order."""
    return apply(abi.tuff_sort, *along(as_array(x), axis), bool(descending))


def argsort(
    x: ArrayLike, axis: int | None = -1, *, descending: bool = False, stable: bool = True
) -> Array:
    """For each element of `sort`'s result, the position along `axis` that it came from."""
    return apply(abi.tuff_argsort, *along(as_array(x), axis), bool(descending)).astype(int64)


def searchsorted(
    rising: ArrayLike,
    values: ArrayLike,
    side: Literal["left", "right"] = "left",
    sorter: ArrayLike | None = None,
) -> Array:
    """For each value, how many elements of `rising` are below it; with "right", equal ones too.

    If `rising` is not in order, `sorter` has the positions that sort it.
    """
    if sorter is not None:
        rising = take(rising, sorter)
    is_right = choice({"left": 0, "right": 1}, side, "side")
    return apply(abi.tuff_searchsorted, *promote(rising, values), is_right).astype(int64)


def flatnonzero(mask: ArrayLike) -> Array:
    """The flat positions at which `mask` is true. It evaluates `mask`, to learn their number."""
    return apply(abi.tuff_compress, as_array(mask).astype(bool_)).astype(int64)


def nonzero(x: ArrayLike) -> tuple[Array, ...]:
    """For each axis, the positions of the elements that are not zero. It evaluates `x`."""
    mask = as_array(x).astype(bool_)
    if mask.ndim == 0:
        raise ShapeError("an array of rank 0 has no positions; use atleast_1d")
    return tuple(places.astype(int64) for places in true_positions(mask, mask, mask.shape))


def argwhere(x: ArrayLike) -> Array:
    """The positions that `nonzero` gives, as a row for each element."""
    return stack(nonzero(x), 1)


def compress(mask: ArrayLike, x: ArrayLike, axis: int | None = None) -> Array:
    """The slices of `x` along `axis` at which `mask`, which has rank 1, is true."""
    # The positions in a host's mask are known without reading, so `vmap` and `freeze` can use them.
    is_host = context_among([mask]) is None
    known = np.asarray(mask) if is_host else as_array(mask)
    if known.ndim != 1:
        raise ShapeError(f"the mask has shape {known.shape}; give it one axis, or write x[mask]")
    return take(x, np.flatnonzero(known) if is_host else flatnonzero(known), axis)


def cumsum(
    x: ArrayLike,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    *,
    exclusive: bool = False,
    reverse: bool = False,
) -> Array:
    """Running sums; `exclusive` leaves out each element, and `reverse` runs from the far end."""
    addends = as_array(x)._accumulator(dtype)
    return apply(abi.tuff_prefix_sum, *along(addends, axis), bool(exclusive), bool(reverse))


def _running(reduction: int, x: Array, axis: int | None) -> Array:
    x, axis = along(x, axis)
    return x._apply(abi.tuff_running, reduction, axis)


def cumprod(x: ArrayLike, axis: int | None = None, dtype: DTypeLike | None = None) -> Array:
    """Running products. Their derivatives of every order are right at zeros too."""
    return _running(abi.TUFF_REDUCE_PROD, as_array(x)._accumulator(dtype), axis)


def cummin(x: ArrayLike, axis: int | None = None) -> Array:
    """Running minima. A NaN spreads, and a tie goes to the first."""
    return _running(abi.TUFF_REDUCE_MIN, as_array(x), axis)


def cummax(x: ArrayLike, axis: int | None = None) -> Array:
    """Running maxima. A NaN spreads, and a tie goes to the first."""
    return _running(abi.TUFF_REDUCE_MAX, as_array(x), axis)


def _cumulative(reduction: int, x: Array, axis: int | None, initial: int | None) -> Array:
    if axis is None and x.ndim > 1:
        raise ShapeError(f"the array has shape {x.shape}; name the axis to run along")
    results = _running(reduction, x, axis)
    return (
        results if initial is None else pad(results, {axis or 0: (1, 0)}, constant_values=initial)
    )


def cumulative_sum(
    x: ArrayLike,
    *,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    include_initial: bool = False,
) -> Array:
    """The standard's `cumsum`. With `include_initial` the sums start with a 0."""
    terms = as_array(x)._accumulator(dtype)
    return _cumulative(abi.TUFF_REDUCE_SUM, terms, axis, 0 if include_initial else None)


def cumulative_prod(
    x: ArrayLike,
    *,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    include_initial: bool = False,
) -> Array:
    """The standard's `cumprod`. With `include_initial` the products start with a 1."""
    factors = as_array(x)._accumulator(dtype)
    return _cumulative(abi.TUFF_REDUCE_PROD, factors, axis, 1 if include_initial else None)
