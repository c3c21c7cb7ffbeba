"""Sums of products over axes of one's choice."""

import string
from collections.abc import Sequence
from typing import Any

from . import _abi as abi
from ._array import Array, ArrayLike, apply, failure_of, handles, wrap
from ._dtypes import bool_, int32
from ._errors import ArgumentError, ShapeError
from ._marshal import Ints, axes_list, int_tuple, text
from ._operands import promote

_LETTERS = string.ascii_uppercase + string.ascii_lowercase


def _as_numbers(*operands: ArrayLike) -> tuple[list[Array], bool]:
    """Bools are counted, and the caller then asks whether the count is 0."""
    arrays = promote(*operands)
    are_bools = arrays[0].dtype is bool_
    return [x.astype(int32) for x in arrays] if are_bools else arrays, are_bools


def _spelled(labels: Sequence[Any]) -> str:
    if not all(label is Ellipsis or label in range(len(_LETTERS)) for label in labels):
        raise ArgumentError(f"the labels {labels} must be numbers from 0 to 51, or ...")
    return "".join("..." if label is Ellipsis else _LETTERS[label] for label in labels)


def einsum(*arguments: Any, optimize: object = True) -> Array:
    """Einstein's summation, as NumPy's: `einsum("...ij,jk->...ik", a, b)`.

    Each array may instead be followed by a list of numbers for its axes. The arrays are always
    multiplied in a cheap order, whatever `optimize` says.
    """
    if len(arguments) < 2:
        raise ArgumentError("einsum takes subscripts and at least one array")
    subscripts, *operands = arguments
    if not isinstance(subscripts, str):
        paired = len(arguments) // 2 * 2
        operands = list(arguments[:paired:2])
        inputs = ",".join(map(_spelled, arguments[1::2]))
        subscripts = "->".join([inputs, *map(_spelled, arguments[paired:])])
    arrays, are_bools = _as_numbers(*operands)
    if not (handle := abi.tuff_einsum(text(subscripts), handles(arrays), len(arrays))):
        raise failure_of(arrays)
    result = wrap(arrays[0].context, handle, arrays[0].dtype)
    return result.astype(bool_) if are_bools else result


def tensordot(a: ArrayLike, b: ArrayLike, axes: int | Sequence[Ints] = 2) -> Array:
    """The sum of a * b over the last `axes` axes of a and the first of b, or over two lists.

    The result has the other axes of a, and then those of b.
    """
    (a, b), are_bools = _as_numbers(a, b)
    if not isinstance(axes, Sequence):
        if axes < 0:
            raise ArgumentError(f"axes is {axes}; give a count of 0 or more, or two lists")
        axes = range(-axes, 0), range(axes)
    left, right = map(int_tuple, axes)
    if len(left) != len(right):
        raise ShapeError(f"the axes {left} and {right} do not pair up")
    result = a._apply(abi.tuff_tensordot, b, axes_list(left, a.ndim)[0], *axes_list(right, b.ndim))
    return result.astype(bool_) if are_bools else result


def inner(a: ArrayLike, b: ArrayLike) -> Array:
    """The sum of a * b over their last axes, for each place on the other axes of each."""
    a, b = promote(a, b)
    return tensordot(a, b, (-1, -1) if a.ndim and b.ndim else 0)


def vdot(a: ArrayLike, b: ArrayLike) -> Array:
    """The sum of a * b, with both flattened."""
    a, b = promote(a, b)
    return tensordot(a.ravel(), b.ravel(), 1)


def matvec(a: ArrayLike, b: ArrayLike) -> Array:
    """Each matrix of a times its vector of b. The leading axes broadcast."""
    a, b = promote(a, b)
    return (a @ b[..., None])[..., 0]


def vecmat(a: ArrayLike, b: ArrayLike) -> Array:
    """Each vector of a times its matrix of b. The leading axes broadcast."""
    a, b = promote(a, b)
    return (a[..., None, :] @ b)[..., 0, :]


def kron(a: ArrayLike, b: ArrayLike) -> Array:
    """The Kronecker product: blocks, each of which is b times an element of a."""
    arrays, are_bools = _as_numbers(a, b)
    result = apply(abi.tuff_kron, *arrays)
    return result.astype(bool_) if are_bools else result
