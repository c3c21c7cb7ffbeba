"""What `tuff.random` offers."""

from typing import Any

from numpy.typing import DTypeLike

from . import _abi as abi
from ._array import ArrayLike, Function, convert, results
from ._dtypes import CODES, as_dtype, int64, uint32, uint64
from ._errors import ArgumentError
from ._operands import context_for


def _draw(
    function: Function, keys: tuple[Any, ...], dtype: DTypeLike | None, count: int | None
) -> Any:
    if count is not None and not 1 <= count <= 4:
        raise ArgumentError(f"count is {count}; it must be from 1 to 4")
    context, drawn = context_for(*keys), count or 1
    arrays = [
        convert(context, key, (int64 if key < 0 else uint64) if isinstance(key, int) else None)
        for key in keys
    ]
    dtype = context.default_float if dtype is None else dtype
    arguments = *(array._handle for array in arrays), CODES[as_dtype(dtype)]
    found = results(context, drawn, lambda out: function(*arguments, out, drawn), arrays)
    return tuple(found) if count else found[0]


def bits(
    seed: ArrayLike,
    stream: ArrayLike,
    counter: ArrayLike = 0,
    dtype: DTypeLike = uint32,
    *,
    count: int | None = None,
) -> Any:
    """Integers whose bits are all random."""
    return _draw(abi.tuff_random_bits, (seed, stream, counter), dtype, count)


def uniform(
    seed: ArrayLike,
    stream: ArrayLike,
    counter: ArrayLike = 0,
    dtype: DTypeLike | None = None,
    *,
    count: int | None = None,
) -> Any:
    """Floats that are uniform in [0, 1). Every device gives the same bits."""
    return _draw(abi.tuff_random_uniform, (seed, stream, counter), dtype, count)


def normal(
    seed: ArrayLike,
    stream: ArrayLike,
    counter: ArrayLike = 0,
    dtype: DTypeLike | None = None,
    *,
    count: int | None = None,
) -> Any:
    """Standard normal floats."""
    return _draw(abi.tuff_random_normal, (seed, stream, counter), dtype, count)
