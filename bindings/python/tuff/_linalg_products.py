"""The products of `tuff.linalg` that differ from NumPy's older ones of the same names."""

from collections.abc import Sequence
from typing import Any

from numpy.typing import DTypeLike

from . import _diagonals, _linear
from ._array import Array, ArrayLike
from ._contractions import einsum
from ._errors import ShapeError
from ._operands import promote


def diagonal(x: ArrayLike, *, offset: int = 0) -> Array:
    """A diagonal of each matrix."""
    return _diagonals.diagonal(x, offset, -2, -1)


def trace(x: ArrayLike, *, offset: int = 0, dtype: DTypeLike | None = None) -> Array:
    """The sum along a diagonal of each matrix."""
    return _diagonals.trace(x, offset, -2, -1, dtype)


def outer(x1: ArrayLike, x2: ArrayLike) -> Array:
    """The matrix of each element of one vector times each of another."""
    a, b = promote(x1, x2)
    if (a.ndim, b.ndim) != (1, 1):
        raise ShapeError(f"outer takes two vectors, not shapes {a.shape} and {b.shape}; use ravel")
    return _linear.outer(a, b)


def multi_dot(arrays: Sequence[ArrayLike]) -> Array:
    """The product of matrices, taken in a good order. The first and the last may be vectors."""
    factors = promote(*arrays)
    if len(factors) < 2:
        raise ShapeError(f"multi_dot takes two arrays or more, not {len(factors)}")
    labels = [[k, k + 1] for k in range(len(factors))]
    ends = [0] * (factors[0].ndim != 1) + [len(factors)] * (factors[-1].ndim != 1)
    labels[0], labels[-1] = labels[0][-factors[0].ndim :], labels[-1][: factors[-1].ndim]
    operands: list[Any] = [item for pair in zip(factors, labels, strict=True) for item in pair]
    return einsum(*operands, ends)
