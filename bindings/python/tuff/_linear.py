"""Products and lengths, of arrays and of small vectors."""

from typing import Any, overload

import numpy as np

from . import _abi as abi
from ._array import Array, ArrayLike, Function, apply
from ._contractions import tensordot
from ._dtypes import HOST_SCALARS, float16, float32
from ._errors import UnsupportedError
from ._marshal import Ints
from ._operands import as_float, promote
from ._operators import multiply
from ._shapes import moveaxis
from ._vectors import Vector, scale_for


def matmul(a: ArrayLike, b: ArrayLike) -> Array:
    """a @ b: the matrix product over the last two axes. The others broadcast."""
    return apply(abi.tuff_matmul, *promote(a, b))


def _along_last(function: Function, a: ArrayLike, b: ArrayLike, axis: int) -> Array:
    return apply(function, *(x if axis == -1 else moveaxis(x, axis, -1) for x in promote(a, b)))


def vecdot(a: ArrayLike, b: ArrayLike, *, axis: int = -1) -> Array:
    """The sum of a * b along `axis`. The others broadcast."""
    return _along_last(abi.tuff_dot, a, b, axis)


def dot(a: ArrayLike | Vector, b: ArrayLike | Vector) -> Array:
    """NumPy's product of numbers, vectors or matrices, or the dot product of two `Vector`s."""
    if isinstance(a, Vector) or isinstance(b, Vector):
        if isinstance(a, HOST_SCALARS) or isinstance(b, HOST_SCALARS):
            return multiply(a, b)
        product: Array = _as_vector(a).dot(_as_vector(b))
        return product
    a, b = promote(a, b)
    if not a.ndim or not b.ndim:
        # Reducing no axis changes nothing, but fails in a body, whose scalars stand for arrays.
        return (a * b).max(axis=())
    if a.ndim > 1 and b.ndim > 2:
        return tensordot(a, b, (-1, -2))
    return vecdot(a, b) if b.ndim == 1 else a @ b


def outer(a: ArrayLike, b: ArrayLike) -> Array:
    """The matrix of each element of a times each of b."""
    a, b = promote(a, b)
    return a.ravel()[:, None] & b.ravel() if a.dtype.kind == "b" else a._apply(abi.tuff_outer, b)


def _as_vector(x: Any) -> Vector:
    if isinstance(x, Vector):
        return x
    if isinstance(x, np.ndarray):
        return Vector(*np.moveaxis(x, -1, 0))
    return Vector.from_array(x) if isinstance(x, Array) else Vector(*x)


@overload
def cross(a: Vector, b: Vector) -> Vector: ...  # type: ignore[overload-overlap]
@overload
def cross(a: ArrayLike, b: ArrayLike, *, axis: int = -1) -> Array: ...
def cross(a: Any, b: Any, *, axis: int = -1) -> Array | Vector:
    """The cross product of two `Vector`s, or along `axis` of two arrays."""
    if isinstance(a, Vector) or isinstance(b, Vector):
        return _as_vector(a).cross(_as_vector(b))
    product = _along_last(abi.tuff_cross, a, b, axis)
    return product if axis == -1 else moveaxis(product, -1, axis)


def norm(
    x: ArrayLike | Vector, ord: None = None, axis: Ints | None = None, *, keepdims: bool = False
) -> Array:
    """The Euclidean norm over the axes, or with no axis, over the components of a `Vector`.

    It neither overflows nor underflows on the way, and its gradient at 0 is 0.
    """
    if ord is not None:
        raise UnsupportedError("norm is always Euclidean; leave out `ord`, and name `axis`")
    if isinstance(x, Vector) and axis in (None, -1) and not keepdims:
        length: Array = x.norm()
        return length
    return as_float(x)._reduce(abi.TUFF_REDUCE_NORM, axis, keepdims)


@overload
def normalize(x: Vector) -> Vector: ...  # type: ignore[overload-overlap]
@overload
def normalize(x: ArrayLike) -> Array: ...
def normalize(x: Any) -> Array | Vector:
    """A `Vector`, or the last axis of an array, scaled to a length of 1."""
    if isinstance(x, Vector):
        return x.normalize()
    array = as_float(x)
    # The length itself may be beyond the type's range.
    wide = array.astype(float32) if array.dtype is float16 else array
    scaled = wide * scale_for(abs(wide).sum(-1, keepdims=True))
    return (scaled / norm(scaled, axis=-1, keepdims=True)).astype(array.dtype)
