"""Gathers and scatters, which index row-major and flat."""

from typing import Any

from . import _abi as abi
from ._array import Array, ArrayLike, Function, apply, convert
from ._context import Context
from ._dtypes import int64
from ._operands import as_mask, context_for, in_type


def _index(context: Context, index: Any) -> Array:
    return convert(context, index, int64 if isinstance(index, list) and not index else None)


def gather(source: ArrayLike, index: ArrayLike, mask: ArrayLike | None = None) -> Array:
    """The elements of `source` at the flat positions `index`, and 0 where `mask` is false.

    A position that is negative or too great raises `OutOfRangeError` when the result is read.
    """
    context = context_for(source, index, mask)
    operands = convert(context, source), _index(context, index)
    if mask is None:
        return apply(abi.tuff_gather, *operands)
    return apply(abi.tuff_gather_masked, *operands, as_mask(context, mask))


def _scatter(plain: Function, masked: Function, *arguments: Any) -> Array:
    context = context_for(*arguments)
    target, index, value, mask = arguments
    target = convert(context, target)
    operands = target, _index(context, index), in_type(context, value, target.dtype)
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
