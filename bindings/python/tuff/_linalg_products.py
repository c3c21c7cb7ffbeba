"""The products of `tuff.linalg`, which unlike NumPy's older ones work on the last axes."""

from collections.abc import Sequence

from numpy.typing import DTypeLike

from . import _diagonals, _linear
from ._array import Array, ArrayLike
from ._errors import ShapeError
from ._operands import as_array, promote
from ._shapes import moveaxis


def matmul(x1: ArrayLike, x2: ArrayLike) -> Array:
    """x1 @ x2."""
    return _linear.matmul(x1, x2)


def matrix_transpose(x: ArrayLike) -> Array:
    """The transpose of each matrix."""
    return as_array(x).mT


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


def vecdot(x1: ArrayLike, x2: ArrayLike, *, axis: int = -1) -> Array:
    """The sum of x1 * x2 along an axis of each. The other axes broadcast."""
    return _linear.vecdot(*(moveaxis(x, axis, -1) for x in promote(x1, x2)))


def cross(x1: ArrayLike, x2: ArrayLike, *, axis: int = -1) -> Array:
    """The cross product along an axis of each, whose length is 3. The other axes broadcast."""
    a, b = (moveaxis(x, axis, -1) for x in promote(x1, x2))
    return moveaxis(_linear.cross(a, b), -1, axis)
