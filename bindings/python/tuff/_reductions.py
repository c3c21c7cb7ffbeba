"""Reductions. `axis` is one axis, several, or None for all."""

from numpy.typing import DTypeLike

from . import _abi as abi
from ._array import Array, ArrayLike
from ._marshal import Ints, axes_list
from ._operands import as_array, as_float


def sum(
    x: ArrayLike,
    axis: Ints | None = None,
    dtype: DTypeLike | None = None,
    *,
    keepdims: bool = False,
) -> Array:
    """The sum. It is blocked, so a long one stays accurate; integers are added in 64 bits."""
    return as_array(x).sum(axis, dtype, keepdims=keepdims)


def prod(
    x: ArrayLike,
    axis: Ints | None = None,
    dtype: DTypeLike | None = None,
    *,
    keepdims: bool = False,
) -> Array:
    """The product. Integers are multiplied in 64 bits."""
    return as_array(x).prod(axis, dtype, keepdims=keepdims)


def min(x: ArrayLike, axis: Ints | None = None, *, keepdims: bool = False) -> Array:
    """The least element. A NaN spreads, and a tie goes to the first."""
    return as_array(x).min(axis, keepdims=keepdims)


def max(x: ArrayLike, axis: Ints | None = None, *, keepdims: bool = False) -> Array:
    """The greatest element. A NaN spreads, and a tie goes to the first."""
    return as_array(x).max(axis, keepdims=keepdims)


def any(x: ArrayLike, axis: Ints | None = None, *, keepdims: bool = False) -> Array:
    """Whether any element is true."""
    return as_array(x).any(axis, keepdims=keepdims)


def all(x: ArrayLike, axis: Ints | None = None, *, keepdims: bool = False) -> Array:
    """Whether every element is true."""
    return as_array(x).all(axis, keepdims=keepdims)


def mean(
    x: ArrayLike,
    axis: Ints | None = None,
    *,
    dtype: DTypeLike | None = None,
    keepdims: bool = False,
) -> Array:
    """The mean. Integers are taken as the default float."""
    return as_array(x).mean(axis, dtype=dtype, keepdims=keepdims)


def argmin(x: ArrayLike, axis: int | None = None, *, keepdims: bool = False) -> Array:
    """The position of the first least element, or of the first NaN."""
    return as_array(x).argmin(axis, keepdims=keepdims)


def argmax(x: ArrayLike, axis: int | None = None, *, keepdims: bool = False) -> Array:
    """The position of the first greatest element, or of the first NaN."""
    return as_array(x).argmax(axis, keepdims=keepdims)


def logsumexp(x: ArrayLike, axis: Ints | None = None, *, keepdims: bool = False) -> Array:
    """log(sum(exp(x))), in which no exponential overflows."""
    return as_float(x)._reduce(abi.TUFF_REDUCE_LOGSUMEXP, axis, keepdims)


def softmax(x: ArrayLike, axis: Ints | None = -1) -> Array:
    """exp(x) over its sum along `axis`, in which no exponential overflows."""
    x = as_float(x)
    return x._apply(abi.tuff_softmax, *axes_list(axis, x.ndim))


def log_softmax(x: ArrayLike, axis: Ints | None = -1) -> Array:
    """The logarithm of `softmax`, which stays finite where that underflows."""
    x = as_float(x)
    return x._apply(abi.tuff_log_softmax, *axes_list(axis, x.ndim))
