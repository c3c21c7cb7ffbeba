"""`x.at[key]`: new arrays that differ from `x` where an index points."""

import ctypes
import operator
from collections.abc import Callable
from typing import Any, Generic, NamedTuple

import numpy as np

from . import _abi as abi
from ._dtypes import bool_, int32
from ._errors import DTypeError, ShapeError, StateError
from ._marshal import dims_list
from ._protocols import A
from ._subscript import (
    flat_index,
    is_basic,
    is_mask,
    is_truth_value,
    is_whole,
    key_items,
    normalize,
    only_axis,
    subscript,
    with_axis_for_truth_value,
    wrap_negative,
)


class _Update(NamedTuple):
    # The new elements from the old and the value, where no element is named twice.
    combine: Callable[[Any, Any], Any]
    scatter: Callable[..., int]
    # Scatters whole slices along one axis.
    put: Callable[..., int] | None = None


_SET = _Update(lambda old, value: value, abi.tuff_scatter, abi.tuff_put)
_ADD = _Update(operator.add, abi.tuff_scatter_add, abi.tuff_put_add)
_MULTIPLY = _Update(operator.mul, abi.tuff_scatter_mul)
_MIN = _Update(lambda old, value: old._apply(abi.tuff_minimum, value), abi.tuff_scatter_min)
_MAX = _Update(lambda old, value: old._apply(abi.tuff_maximum, value), abi.tuff_scatter_max)


class At(Generic[A]):
    """Takes an index, as an array does."""

    def __init__(self, x: A, is_in_body: bool) -> None:
        self._x, self._is_in_body = x, is_in_body

    def __getitem__(self, key: Any) -> "Place[A]":
        return Place(self._x, key, self._is_in_body)


class Place(Generic[A]):
    """Some elements of an array. Each method but `get` gives a new array, with those changed.

    A value broadcasts to their shape. An element that is named twice is changed twice, in order.
    """

    def __init__(self, x: A, key: Any, is_in_body: bool) -> None:
        self._x, self._key, self._is_in_body = x, key, is_in_body

    def get(self) -> A:
        """The elements."""
        return subscript(self._x, self._key, self._is_in_body)

    def set(self, value: Any) -> A:
        """Replaces them."""
        return self._update(_SET, value)

    def add(self, value: Any) -> A:
        """Adds to them."""
        return self._update(_ADD, value)

    def subtract(self, value: Any) -> A:
        """Subtracts from them."""
        return self.add(_in_type(self._x, value)._apply(abi.tuff_neg))

    def multiply(self, value: Any) -> A:
        """Multiplies them."""
        return self._update(_MULTIPLY, value)

    def divide(self, value: Any) -> A:
        """Divides them, which must be floats."""
        x = self._x
        if x.dtype.kind != "f":
            raise DTypeError(f"an array of {x.dtype} cannot hold a quotient; use astype")
        divisors = Place(x._apply(abi.tuff_full_like, 1.0), self._key, self._is_in_body)
        return x._apply(abi.tuff_div, divisors.multiply(value))

    def min(self, value: Any) -> A:
        """Lowers them to `value`, where that is less."""
        return self._update(_MIN, value)

    def max(self, value: Any) -> A:
        """Raises them to `value`, where that is greater."""
        return self._update(_MAX, value)

    mul = multiply

    def _update(self, update: _Update, value: Any) -> A:
        if self._is_in_body:
            raise StateError(
                "`at` works on the axes of a whole array, which a body cannot see; use "
                "tuff.scatter or tuff.scatter_add on a shared array there, or loop with scan"
            )
        x, key, value = self._x, self._key, _in_type(self._x, value)
        if x.dtype is bool_ and update is not _SET:
            counts = Place(x.astype(int32), key, self._is_in_body)._update(update, value)
            return counts.astype(bool_)
        items = key_items(x, key)
        if (masked := _through_mask(x, items, update, value)) is not None:
            return masked
        if items and is_truth_value(items[0]):
            layer, items = with_axis_for_truth_value(x, items)
            return Place(layer, tuple(items), False)._update(update, value).reshape(x.shape)
        items = normalize(x, items)
        indices = [item for item in items if item is not Ellipsis]
        if all(map(is_basic, indices)):
            return _into_slice(x, indices, update, value)
        if update.put and (axis := only_axis(indices)) is not None:
            index = wrap_negative(indices[axis], x.shape[axis])
            shape = x.shape[:axis] + index.shape + x.shape[axis + 1 :]
            return x._apply(update.put, index, _spread(value, shape), axis)
        index = flat_index(x, items)
        value = _spread(value, index.shape)
        if update is _SET:
            # Unlike a plain scatter, this promises that the last write wins.
            return x.reshape(x.size)._apply(abi.tuff_put, index, value, 0).reshape(x.shape)
        return x._apply(update.scatter, index, value)


def _in_type(x: A, value: Any) -> A:
    """Host data must fit the type, and an array must not be of a higher kind."""
    if hasattr(value, "_handle") and not np.can_cast(value.dtype, x.dtype, "same_kind"):
        raise DTypeError(f"an array of {x.dtype} cannot hold values of {value.dtype}; use astype")
    return x._convert(value, x.dtype)


def _without_leading_ones(value: A) -> A:
    shape = value.shape
    while shape[:1] == (1,):
        shape = shape[1:]
    return value.reshape(shape)


def _spread(value: A, shape: tuple[int, ...]) -> A:
    return _without_leading_ones(value)._apply(abi.tuff_broadcast_to, *dims_list(shape))


def _through_mask(x: A, items: list[Any], update: _Update, value: A) -> A | None:
    """A choice in each lane, if one mask picks and all that it picks get one value.

    The mask is not read then, so this works under `vmap` and `freeze`.
    """
    picking = [at for at, item in enumerate(items) if not (item is Ellipsis or is_whole(item))]
    ellipses = [at for at, item in enumerate(items) if item is Ellipsis]
    if len(picking) != 1 or len(ellipses) > 1 or not is_mask(items[picking[0]]):
        return None
    (place,), value = picking, _without_leading_ones(value)
    mask = x._convert(items[place])
    spare = x.ndim - mask.ndim - (len(items) - len(ellipses) - 1)
    start = place + (spare - 1 if ellipses and ellipses[0] < place else 0)
    rest = x.shape[start + mask.ndim :]
    if spare < 0 or value.ndim > len(rest):
        return None
    if mask.shape != x.shape[start : start + mask.ndim]:
        raise ShapeError(f"a mask of shape {mask.shape} does not fit an array of shape {x.shape}")
    new = update.combine(x, _spread(value, rest))
    return mask.reshape(mask.shape + (1,) * len(rest))._select(new, x)


def _into_slice(x: A, indices: list[Any], update: _Update, value: A) -> A:
    old = subscript(x, tuple(indices), is_in_body=False)
    new = update.combine(old, _spread(value, old.shape))
    ranges = [
        range(length)[item] if isinstance(item, slice) else range(item, item + 1)
        for length, item in zip(x.shape, (i for i in indices if i is not None), strict=True)
    ]
    starts, rank = dims_list([taken.start if taken else 0 for taken in ranges])
    steps = (ctypes.c_int64 * rank)(*(taken.step if len(taken) > 1 else 1 for taken in ranges))
    return x._apply(abi.tuff_put_slice, new.reshape(list(map(len, ranges))), starts, steps, rank)
