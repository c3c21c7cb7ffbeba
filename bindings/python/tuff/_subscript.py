"""NumPy's indexing, as views and gathers."""

import math
import operator
from typing import Any

import numpy as np

from . import _abi as abi
from ._dtypes import bool_, int64, uint32, uint64
from ._errors import DTypeError, OutOfRangeError, ShapeError
from ._marshal import NO_AXES_IN_BODY
from ._protocols import A


def subscript(x: A, key: Any, is_in_body: bool) -> A:
    if (type(key) is slice or type(key) is int) and not is_in_body and (shape := x.shape):
        rest = [slice(None)] * (len(shape) - 1)
        return _view(x, [key if type(key) is slice else _position(key, 0, shape), *rest])
    items = key_items(x, key)
    if items and is_truth_value(items[0]) and not is_in_body:
        x, items = with_axis_for_truth_value(x, items)
    items = normalize(x, items)
    indices = [item for item in items if item is not Ellipsis]
    # A body has no views, but it can gather one element.
    is_element = is_in_body and all(isinstance(i, int) for i in indices)
    if all(map(is_basic, indices)) and not is_element:
        return _view(x, indices)
    if len(indices) > 1 and (axis := only_axis(indices)) is not None:
        return x._apply(abi.tuff_take, wrap_negative(indices[axis], x.shape[axis]), axis)
    return x._apply(abi.tuff_gather, flat_index(x, items))


def is_truth_value(item: Any) -> bool:
    return is_mask(item) and item.ndim == 0


def with_axis_for_truth_value(x: A, items: list[Any]) -> tuple[A, list[Any]]:
    """A first index that is one truth value keeps the array, or none of it, along a new axis."""
    return x.reshape((1, *x.shape)), [items[0].reshape(1), *items[1:]]


def is_basic(item: Any) -> bool:
    return item is None or isinstance(item, int | slice)


def is_whole(item: Any) -> bool:
    return isinstance(item, slice) and item == slice(None)


def only_axis(indices: list[Any]) -> int | None:
    """The axis along which something is picked, if every other is taken whole."""
    picked = [axis for axis, item in enumerate(indices) if not is_whole(item)]
    return picked[0] if len(picked) == 1 else None


def key_items(x: A, key: Any) -> list[Any]:
    return [_item(x, item) for item in (key if isinstance(key, tuple) else (key,))]


def normalize(x: A, items: list[Any]) -> list[Any]:
    """One item for each axis: an integer from 0, a slice or an integer array; and any Nones.

    An Ellipsis stays in front of its slices, since it separates advanced indices even when empty.
    """
    widths = [item.ndim if is_mask(item) else item is not None for item in items]
    ellipses = [at for at, item in enumerate(items) if item is Ellipsis]
    spare = x.ndim - sum(widths) + len(ellipses)
    if len(ellipses) > 1:
        raise OutOfRangeError("an index has at most one ellipsis")
    if spare < 0:
        hint = "" if x.ndim else NO_AXES_IN_BODY
        raise OutOfRangeError(f"there are too many indices for an array of shape {x.shape}{hint}")
    expanded: list[Any] = []
    axis = 0
    for item, width in zip(items, widths, strict=True):
        if item is Ellipsis:
            expanded += [Ellipsis, *[slice(None)] * spare]
            axis += spare
            continue
        if is_mask(item):
            expanded += true_positions(x, item, x.shape[axis : axis + width])
        elif isinstance(item, int):
            expanded.append(_position(item, axis, x.shape))
        else:
            expanded.append(item)
        axis += width
    return expanded + [slice(None)] * (x.ndim - axis)


def _position(index: int, axis: int, shape: tuple[int, ...]) -> int:
    if not -shape[axis] <= index < shape[axis]:
        raise OutOfRangeError(f"index {index} is out of range for axis {axis} of {shape}")
    return index % shape[axis]


def _item(x: A, item: Any) -> Any:
    if item is None or item is Ellipsis or isinstance(item, slice):
        return item
    if isinstance(item, int | np.integer) and not isinstance(item, bool):
        return operator.index(item)
    # A host's mask stays there, so that `vmap` and `freeze` need not read it.
    if isinstance(item, list) and item and all(isinstance(it, bool | np.bool_) for it in item):
        return np.array(item)
    if isinstance(item, np.ndarray) and is_mask(item):
        return item
    index = x._convert(item, int64 if isinstance(item, list) and not item else None)
    if index.dtype.kind == "f":
        raise DTypeError(f"an index is an integer or a mask, not {index.dtype}; use astype")
    return index


def is_mask(item: Any) -> bool:
    return getattr(item, "dtype", None) is bool_


def true_positions(x: A, mask: Any, dims: tuple[int, ...]) -> list[A]:
    if mask.shape != dims or not dims:
        raise ShapeError(f"a mask of shape {mask.shape} cannot select along axes of lengths {dims}")
    if isinstance(mask, np.ndarray):
        return [x._convert(places, uint32) for places in mask.nonzero()]
    flat = mask._compress()
    return [flat // math.prod(dims[axis + 1 :]) % length for axis, length in enumerate(dims)]


def _view(x: A, items: list[Any]) -> A:
    shape: list[int] = []
    axes = enumerate(x.shape)
    for item in items:
        if item is None:
            shape.append(1)
            continue
        axis, length = next(axes)
        taken = range(length)[item] if isinstance(item, slice) else range(item, item + 1)
        if taken != range(length):
            start, step = taken.start if taken else 0, taken.step if len(taken) > 1 else 1
            x = x._apply(abi.tuff_slice, axis, start, len(taken), step)
        if isinstance(item, slice):
            shape.append(len(taken))
    return x if x.shape == tuple(shape) else x.reshape(shape)


def flat_index(x: A, items: list[Any]) -> A:
    """The row-major position of each element that the items select."""
    sliced = [item is None or isinstance(item, slice) for item in items]
    picks = [at for at, item in enumerate(items) if not sliced[at] and item is not Ellipsis]
    rank = max((getattr(items[at], "ndim", 0) for at in picks), default=0)
    # The picked axes stay in their place if they stand together, and come first otherwise.
    together = bool(picks) and picks[-1] - picks[0] < len(picks)
    before = sum(sliced[: picks[0]]) if together else 0
    after = sum(sliced) - before
    trailing = iter([*range(after + rank, after + rank + before)[::-1], *range(after)[::-1]])

    flat, inside = x._convert(0, uint32), x._convert(True)
    axes = enumerate(x.shape)
    for item in items:
        if item is Ellipsis:
            continue
        axis, length = (x.ndim, 1) if item is None else next(axes)
        stride = math.prod(x.shape[axis + 1 :])
        if isinstance(item, int):
            flat = flat + item * stride
        elif item is None or isinstance(item, slice):
            taken = np.arange(*(item or slice(None)).indices(length), dtype=int64)
            flat = flat + x._convert(taken.reshape(-1, *[1] * next(trailing)) * stride, uint32)
        else:
            index: A = wrap_negative(
                item.reshape(item.shape + (1,) * after) if after else item, length
            )
            if len(items) == 1:
                return index
            inside = inside & (index.astype(uint64) < length)
            flat = flat + index.astype(uint32) * stride
    # An index past the end of one axis must not land in the next row.
    return inside._select(flat, x.size)


def wrap_negative(index: A, length: int) -> A:
    """Counts negative indices from the end of an axis of this length."""
    if index.dtype.kind != "i":
        return index
    if length > np.iinfo(index.dtype).max:
        index = index.astype(int64)
    return (index < 0)._select(index + length, index)
