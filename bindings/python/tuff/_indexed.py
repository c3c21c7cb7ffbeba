"""Gathers and scatters."""

from typing import Any, Literal

from . import _abi as abi
from ._array import Array, ArrayLike, Function, apply, convert
from ._context import Context
from ._dtypes import int64
from ._elementwise import clip
from ._marshal import axis_index, choice
from ._operands import as_mask, context_for, in_type
from ._subscript import wrap_negative


def as_index(context: Context, index: Any) -> Array:
    return convert(context, index, int64 if isinstance(index, list) and not index else None)


def gather(source: ArrayLike, index: ArrayLike, mask: ArrayLike | None = None) -> Array:
    """The elements of `source` at the flat positions `index`, and 0 where `mask` is false.

    A position that is negative or too great raises `OutOfRangeError` when the result is read.
    """
    context = context_for(source, index, mask)
    operands = convert(context, source), as_index(context, index)
    if mask is None:
        return apply(abi.tuff_gather, *operands)
    return apply(abi.tuff_gather_masked, *operands, as_mask(context, mask))


def _scatter(plain: Function, masked: Function, *arguments: Any) -> Array:
    context = context_for(*arguments)
    target, index, value, mask = arguments
    target = convert(context, target)
    operands = target, as_index(context, index), in_type(context, value, target.dtype)
    if mask is None:
        return apply(plain, *operands)
    return apply(masked, *operands, as_mask(context, mask))


def scatter(
    target: ArrayLike, index: ArrayLike, value: ArrayLike, mask: ArrayLike | None = None
) -> Array:
    """A new array: `target`, with `value` at the flat positions `index` where `mask` is true.

    Of several writes to one element one wins, and that one alone has the derivative.
    """
    return _scatter(abi.tuff_scatter, abi.tuff_scatter_masked, target, index, value, mask)


def scatter_add(
    target: ArrayLike, index: ArrayLike, value: ArrayLike, mask: ArrayLike | None = None
) -> Array:
    """As `scatter`, but adds each value, in no promised order."""
    return _scatter(abi.tuff_scatter_add, abi.tuff_scatter_add_masked, target, index, value, mask)


def scatter_min(
    target: ArrayLike, index: ArrayLike, value: ArrayLike, mask: ArrayLike | None = None
) -> Array:
    """As `scatter`, but keeps the least. A tie goes to `target`, and then to the first lane."""
    return _scatter(abi.tuff_scatter_min, abi.tuff_scatter_min_masked, target, index, value, mask)


def scatter_max(
    target: ArrayLike, index: ArrayLike, value: ArrayLike, mask: ArrayLike | None = None
) -> Array:
    """As `scatter`, but keeps the greatest. A tie goes to `target`, and then to the first lane."""
    return _scatter(abi.tuff_scatter_max, abi.tuff_scatter_max_masked, target, index, value, mask)


def take(
    source: ArrayLike,
    index: ArrayLike,
    axis: int | None = None,
    *,
    mode: Literal["raise", "wrap", "clip"] = "raise",
) -> Array:
    """The slices of `source` at `index` along `axis`, or its elements at flat positions.

    A negative index counts from the end, here and in the functions below. One that is out of
    range is an error, unless `mode` wraps it round or clips it to the ends.
    """
    context = context_for(source, index)
    source = convert(context, source)
    if choice({"raise": 0, "wrap": 1, "clip": 1}, mode, "mode"):
        length = source.size if axis is None else source.shape[axis_index(axis, source.ndim)]
        index = as_index(context, index)._accumulator(None)
        index = index % length if mode == "wrap" else clip(index, 0, max(length - 1, 0))
    if axis is None:
        return gather(source, wrap_negative(as_index(context, index), source.size))
    return _along(abi.tuff_take, source, index, axis)


def take_along_axis(source: ArrayLike, index: ArrayLike, axis: int | None = -1) -> Array:
    """As `take`, with an index of its own for each place on the other axes, as `argsort` gives."""
    if axis is None:
        return take(source, index)
    return _along(abi.tuff_take_along, source, index, axis)


def scatter_slices(target: ArrayLike, index: ArrayLike, value: ArrayLike, axis: int = 0) -> Array:
    """A new array: `target`, with `value` in the slices that `take` would read; rows by default.

    Of several writes to one slice the last wins, whole.
    """
    return _along(abi.tuff_put, target, index, axis, value)


def scatter_add_slices(
    target: ArrayLike, index: ArrayLike, value: ArrayLike, axis: int = 0
) -> Array:
    """As `scatter_slices`, but adds each value, in no promised order."""
    return _along(abi.tuff_put_add, target, index, axis, value)


def _along(function: Function, x: Any, index: Any, axis: int, *values: Any) -> Array:
    context = context_for(x, index, *values)
    x = convert(context, x)
    axis = axis_index(axis, x.ndim)
    index = wrap_negative(as_index(context, index), x.shape[axis])
    return apply(function, x, index, *(in_type(context, v, x.dtype) for v in values), axis)
