"""New arrays. Those that take no array are made in `context`, or else in the default context.

`device` is the Array API standard's name for `context`.
"""

import functools
import math
from collections.abc import Callable
from typing import Any, ParamSpec

import numpy as np
from numpy.typing import DTypeLike

from . import _abi as abi
from ._array import Array, ArrayLike, apply, promote_in, wrap
from ._composite import entrywise
from ._context import Context, default_context
from ._dtypes import CODES, HOST_SCALARS, as_dtype, int64
from ._elementwise import floor, lerp
from ._errors import ArgumentError
from ._marshal import Ints, unsigned
from ._operands import as_array, context_for

Arguments = ParamSpec("Arguments")


def chosen_context(context: Context | None, device: Context | None) -> Context | None:
    if device is None:
        return context
    if not isinstance(device, Context) or context not in (None, device):
        raise ArgumentError(
            f"device is {device!r}; give one Context, such as another array's `device`"
        )
    return device


def _with_fill_value(function: Callable[Arguments, Array]) -> Callable[Arguments, Array]:
    """Also takes `value` under the name that NumPy and the standard have for it."""

    @functools.wraps(function)
    def renaming(*positional: Arguments.args, **named: Arguments.kwargs) -> Array:
        if "fill_value" in named and "value" not in named:
            named["value"] = named.pop("fill_value")
        return function(*positional, **named)

    return renaming


def array(data: Any, dtype: DTypeLike | None = None, *, context: Context | None = None) -> Array:
    """As `Context.array`. Tuff arrays in `data` stay in their own context by default."""
    return (context or context_for(data)).array(data, dtype)


def asarray(
    data: Any,
    dtype: DTypeLike | None = None,
    *,
    context: Context | None = None,
    device: Context | None = None,
    copy: bool | None = None,
) -> Array:
    """As `array`. With `copy=False` it is an error unless `data` is such an array already."""
    made = array(data, dtype, context=chosen_context(context, device))
    is_new = made is not data
    if is_new and copy is False:
        raise ArgumentError("making this array needs a copy; leave out copy=False")
    return made.copy() if copy and not is_new else made


@_with_fill_value
def full(
    shape: Ints,
    value: Any,
    dtype: DTypeLike | None = None,
    *,
    context: Context | None = None,
    device: Context | None = None,
) -> Array:
    """Copies of `value`, which take no memory until they are needed."""
    return (chosen_context(context, device) or context_for(value)).full(shape, value, dtype)


def zeros(
    shape: Ints,
    dtype: DTypeLike | None = None,
    *,
    context: Context | None = None,
    device: Context | None = None,
) -> Array:
    """Zeros; by default of the context's `default_float`."""
    return (chosen_context(context, device) or default_context()).zeros(shape, dtype)


def ones(
    shape: Ints,
    dtype: DTypeLike | None = None,
    *,
    context: Context | None = None,
    device: Context | None = None,
) -> Array:
    """Ones; by default of the context's `default_float`."""
    return (chosen_context(context, device) or default_context()).ones(shape, dtype)


@_with_fill_value
@entrywise
def full_like(
    x: ArrayLike, value: Any, dtype: DTypeLike | None = None, *, device: Context | None = None
) -> Array:
    """Copies of `value`, with the context and shape of `x`, and by default its type."""
    x = as_array(x)
    context = chosen_context(None, device) or x.context
    if context._recording.depth:
        return context.array(value, x.dtype if dtype is None else dtype)
    return context.full(x.shape, value, x.dtype if dtype is None else dtype)


def zeros_like(
    x: ArrayLike, dtype: DTypeLike | None = None, *, device: Context | None = None
) -> Array:
    """Zeros with the context and shape of `x`, and by default its type."""
    return _filled(x, 0.0, dtype, device)


def ones_like(
    x: ArrayLike, dtype: DTypeLike | None = None, *, device: Context | None = None
) -> Array:
    """Ones with the context and shape of `x`, and by default its type."""
    return _filled(x, 1.0, dtype, device)


@entrywise
def _filled(x: ArrayLike, value: float, dtype: DTypeLike | None, device: Context | None) -> Array:
    x = as_array(x)
    if device not in (None, x.context):
        return full_like(x, value, dtype, device=device)
    filled = apply(abi.tuff_full_like, x, value)
    return filled if dtype is None else filled.astype(dtype)


def arange(
    start: float,
    stop: float | None = None,
    step: float = 1,
    dtype: DTypeLike | None = None,
    *,
    context: Context | None = None,
    device: Context | None = None,
) -> Array:
    """From `start` up to `stop`, which is left out; or from 0, if only one bound is given."""
    bounds = (0, start, step) if stop is None else (start, stop, step)
    if not all(isinstance(x, HOST_SCALARS) and math.isfinite(x) for x in bounds) or step == 0:
        raise ArgumentError(f"arange takes finite host numbers and a step other than 0: {bounds}")
    context = chosen_context(context, device) or default_context()
    first, last, step = (x.item() if isinstance(x, np.generic) else x for x in bounds)
    if isinstance(first, int) and isinstance(last, int) and isinstance(step, int):
        count, natural = -((first - last) // step), int64
    else:
        count, natural = math.ceil((last - first) / step), context.default_float
    count = unsigned(max(count, 0), "the count")
    wanted = as_dtype(natural if dtype is None else dtype)
    if wanted.kind in "iu" and count and max(abs(first), abs(last), abs(step)) > 2**53:
        # The C ABI's doubles would round these.
        return context.array(range(int(first), int(last), int(step)), wanted)
    return wrap(context, abi.tuff_range(context._handle, CODES[wanted], first, step, count))


def linspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: int = 50,
    endpoint: bool = True,
    *,
    dtype: DTypeLike | None = None,
    context: Context | None = None,
    device: Context | None = None,
) -> Array:
    """`num` evenly spaced floats from `start` to `stop`, along a new first axis."""
    context = chosen_context(context, device) or context_for(start, stop)
    if isinstance(start, HOST_SCALARS) and isinstance(stop, HOST_SCALARS):
        code = CODES[as_dtype(context.default_float if dtype is None else dtype)]
        count = unsigned(num, "num")
        bounds = float(start), float(stop)
        return wrap(context, abi.tuff_linspace(context._handle, code, *bounds, count, not endpoint))
    first, last = promote_in(context, (start, stop), floating=True)
    shares = linspace(0, 1, num, endpoint, dtype=first.dtype, context=context)
    line = lerp(first[None], last[None], shares.reshape(num, *[1] * max(first.ndim, last.ndim)))
    if dtype is None:
        return line
    return (line if as_dtype(dtype).kind == "f" else floor(line)).astype(dtype)


def logspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: int = 50,
    endpoint: bool = True,
    base: float = 10.0,
    dtype: DTypeLike | None = None,
    *,
    context: Context | None = None,
) -> Array:
    """`base` to each power that `linspace` gives."""
    return base ** linspace(start, stop, num, endpoint, dtype=dtype, context=context)
