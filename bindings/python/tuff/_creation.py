"""New arrays. Those that take no array are made in `context`, or else in the default context."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from . import _abi as abi
from ._array import Array, ArrayLike, apply
from ._context import Context, default_context
from ._marshal import Ints
from ._operands import as_array, context_for


def array(data: Any, dtype: DTypeLike | None = None, *, context: Context | None = None) -> Array:
    """As `Context.array`. Tuff arrays in `data` stay in their own context by default."""
    return (context or context_for(data)).array(data, dtype)


def from_dlpack(data: Any, *, context: Context | None = None) -> Array:
    """A copy of a DLPack tensor in host memory."""
    return array(data if isinstance(data, Array) else np.from_dlpack(data), context=context)


def full(
    shape: Ints, value: Any, dtype: DTypeLike | None = None, *, context: Context | None = None
) -> Array:
    """Copies of `value`, which take no memory until they are needed."""
    return (context or context_for(value)).full(shape, value, dtype)


def zeros(shape: Ints, dtype: DTypeLike | None = None, *, context: Context | None = None) -> Array:
    """Zeros; float64 by default."""
    return (context or default_context()).zeros(shape, dtype)


def ones(shape: Ints, dtype: DTypeLike | None = None, *, context: Context | None = None) -> Array:
    """Ones; float64 by default."""
    return (context or default_context()).ones(shape, dtype)


def full_like(x: ArrayLike, value: Any, dtype: DTypeLike | None = None) -> Array:
    """Copies of `value`, with the context and shape of `x`, and by default its type."""
    x = as_array(x)
    if x.context._recording.depth:
        return x.context.array(value, x.dtype if dtype is None else dtype)
    return x.context.full(x.shape, value, x.dtype if dtype is None else dtype)


def zeros_like(x: ArrayLike, dtype: DTypeLike | None = None) -> Array:
    """Zeros with the context and shape of `x`, and by default its type."""
    return _filled(x, 0.0, dtype)


def ones_like(x: ArrayLike, dtype: DTypeLike | None = None) -> Array:
    """Ones with the context and shape of `x`, and by default its type."""
    return _filled(x, 1.0, dtype)


def _filled(x: ArrayLike, value: float, dtype: DTypeLike | None) -> Array:
    filled = apply(abi.tuff_full_like, as_array(x), value)
    return filled if dtype is None else filled.astype(dtype)
