"""The norms of vectors and of matrices, of any order."""

import math

from . import _abi as abi
from . import _linear
from ._array import Array, ArrayLike, apply
from ._elementwise import isnan, where
from ._errors import ArgumentError, ShapeError
from ._factorizations import inv, svdvals
from ._marshal import Ints, axes_list, axis_index, int_tuple
from ._operands import as_float

_MATRIX_NORMS: dict[float | str, int] = {
    "fro": abi.TUFF_NORM_FROBENIUS,
    "nuc": abi.TUFF_NORM_NUCLEAR,
    2: abi.TUFF_NORM_MAX_SINGULAR,
    -2: abi.TUFF_NORM_MIN_SINGULAR,
    1: abi.TUFF_NORM_MAX_COLUMN,
    -1: abi.TUFF_NORM_MIN_COLUMN,
    math.inf: abi.TUFF_NORM_MAX_ROW,
    -math.inf: abi.TUFF_NORM_MIN_ROW,
}


def vector_norm(
    x: ArrayLike, *, axis: Ints | None = None, keepdims: bool = False, ord: float | str = 2
) -> Array:
    """The norm of the elements along the axes. Order 0 counts those that are not 0."""
    if isinstance(ord, str):
        raise ArgumentError(f"{ord!r} is a norm of matrices; give a number, or name two axes")
    array = as_float(x)
    axes = axes_list(axis, array.ndim)
    return apply(abi.tuff_vector_norm, array, float(ord), *axes, bool(keepdims))


def matrix_norm(x: ArrayLike, *, keepdims: bool = False, ord: float | str = "fro") -> Array:
    """The norm of each matrix. `ord` is "fro", "nuc", or 1, 2 or inf with either sign."""
    if ord not in _MATRIX_NORMS:
        raise ArgumentError(f"ord is {ord!r}; for matrices it is one of {list(_MATRIX_NORMS)}")
    norms = apply(abi.tuff_matrix_norm, as_float(x), _MATRIX_NORMS[ord])
    return norms[..., None, None] if keepdims else norms


def norm(
    x: ArrayLike, ord: float | str | None = None, axis: Ints | None = None, keepdims: bool = False
) -> Array:
    """NumPy's norm: that of matrices if there are two axes, and otherwise that of vectors."""
    if ord is None:
        return _linear.norm(x, axis=axis, keepdims=keepdims)
    array = as_float(x)
    axes = (
        range(array.ndim) if axis is None else [axis_index(a, array.ndim) for a in int_tuple(axis)]
    )
    if len(axes) == 1:
        return vector_norm(array, axis=axes, keepdims=keepdims, ord=ord)
    if len(axes) != 2 or axes[0] == axes[1]:
        raise ShapeError(f"this norm takes one axis or two, not {list(axes)}; use vector_norm")
    others = [a for a in range(array.ndim) if a not in axes]
    norms = matrix_norm(array.transpose([*others, *axes]), ord=ord)
    kept = [1 if a in axes else size for a, size in enumerate(array.shape)]
    return norms.reshape(kept) if keepdims else norms


def cond(x: ArrayLike, p: float | str | None = None) -> Array:
    """The condition number in the norm of order `p`, or by default of order 2.

    It is infinite, or in order 2 only huge, where `x` is singular.
    """
    if p is None or p in (2, -2):
        values = svdvals(x)
        greatest, least = values[..., 0], values[..., -1]
        return where(greatest == 0, math.inf, least / greatest if p == -2 else greatest / least)
    size, size_of_inverse = matrix_norm(x, ord=p), matrix_norm(inv(x), ord=p)
    return where(isnan(size_of_inverse) & ~isnan(size), math.inf, size * size_of_inverse)
