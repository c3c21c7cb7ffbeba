"""Diagonals and triangles. `k` and `offset` count diagonals upwards from the main one."""

from numpy.typing import DTypeLike

from . import _abi as abi
from ._array import Array, ArrayLike, wrap
from ._context import Context
from ._creation import ones
from ._dtypes import CODES
from ._errors import ShapeError
from ._marshal import axis_index, dims_list, signed, unsigned
from ._operands import as_array


def eye(
    N: int,
    M: int | None = None,
    k: int = 0,
    dtype: DTypeLike | None = None,
    *,
    context: Context | None = None,
    device: Context | None = None,
) -> Array:
    """N rows and M columns of zeros, with ones on diagonal `k`. By default M is N."""
    one = ones((), dtype, context=context, device=device)
    size = unsigned(N, "N"), unsigned(N if M is None else M, "M")
    handle = abi.tuff_eye(one.context._handle, CODES[one.dtype], *size, signed(k, "k"))
    return wrap(one.context, handle, one.dtype)


def identity(n: int, dtype: DTypeLike | None = None, *, context: Context | None = None) -> Array:
    """The identity matrix of n rows."""
    return eye(n, dtype=dtype, context=context)


def _matrices(x: ArrayLike) -> Array:
    """As in NumPy, a vector stands for the square matrix that has it in each row."""
    x = as_array(x)
    return x._apply(abi.tuff_tile, *dims_list((len(x), 1))) if x.ndim == 1 else x


def tril(x: ArrayLike, k: int = 0) -> Array:
    """The matrices of the last two axes, with zeros above diagonal `k`."""
    return _matrices(x)._apply(abi.tuff_tril, signed(k, "k"))


def triu(x: ArrayLike, k: int = 0) -> Array:
    """The matrices of the last two axes, with zeros below diagonal `k`."""
    return _matrices(x)._apply(abi.tuff_triu, signed(k, "k"))


def _with_last(x: Array, axis1: int, axis2: int) -> Array:
    last = [axis_index(axis1, x.ndim), axis_index(axis2, x.ndim)]
    if last[0] == last[1]:
        raise ShapeError(f"a diagonal needs two axes, and both are axis {last[0]}")
    return x.transpose([axis for axis in range(x.ndim) if axis not in last] + last)


def diagonal(x: ArrayLike, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Array:
    """A diagonal across two axes, as the result's last axis."""
    return _with_last(as_array(x), axis1, axis2)._apply(abi.tuff_diagonal, signed(offset, "offset"))


def trace(
    x: ArrayLike, offset: int = 0, axis1: int = 0, axis2: int = 1, dtype: DTypeLike | None = None
) -> Array:
    """The sum of a diagonal across two axes. Integers are added in 64 bits."""
    terms = _with_last(as_array(x)._accumulator(dtype), axis1, axis2)
    return terms._apply(abi.tuff_trace, signed(offset, "offset"))


def diagflat(x: ArrayLike, k: int = 0) -> Array:
    """The square matrix that has the elements of `x` as diagonal `k`, and zeros elsewhere."""
    return as_array(x).ravel()._apply(abi.tuff_diagonal_matrix, signed(k, "k"))


def diag(x: ArrayLike, k: int = 0) -> Array:
    """Diagonal `k` of a matrix, or the square matrix that has a vector as that diagonal."""
    x = as_array(x)
    if x.ndim not in (1, 2):
        raise ShapeError(f"diag takes a vector or a matrix, not shape {x.shape}; use diagonal")
    return diagflat(x, k) if x.ndim == 1 else diagonal(x, k)
