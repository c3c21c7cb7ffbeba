"""Sorting, searching and running sums. Positions are int64, as in NumPy."""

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


def sort(x: ArrayLike, axis: int | None = -1, *, descending: bool = False) -> Array:
    """`x` in order along `axis`. NaN is above every number, and equal elements keep their order."""
    return apply(abi.tuff_sort, *along(as_array(x), axis), bool(descending))


def argsort(x: ArrayLike, axis: int | None = -1, *, descending: bool = False) -> Array:
    """For each element of `sort`'s result, the position along `axis` that it came from."""
    return apply(abi.tuff_argsort, *along(as_array(x), axis), bool(descending)).astype(int64)


def searchsorted(
    rising: ArrayLike, values: ArrayLike, side: Literal["left", "right"] = "left"
) -> Array:
    """For each value, how many elements of `rising` are below it; with "right", equal ones too."""
    is_right = choice({"left": 0, "right": 1}, side, "side")
    return apply(abi.tuff_searchsorted, *promote(rising, values), is_right).astype(int64)


def flatnonzero(mask: ArrayLike) -> Array:
    """The flat positions at which `mask` is true. It evaluates `mask`, to learn their number."""
    return apply(abi.tuff_compress, as_array(mask).astype(bool_)).astype(int64)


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
