"""Padding, repeating and rotating."""

from typing import Any, Literal, TypeAlias

import numpy as np

from . import _abi as abi
from ._array import Array, ArrayLike, convert
from ._dtypes import HOST_SCALARS, int64
from ._errors import ArgumentError, DTypeError, ShapeError
from ._marshal import Ints, axis_index, choice, dims_list, int_tuple, unsigned
from ._operands import along, as_array, context_among, context_for
from ._shapes import broadcast_to

Padding: TypeAlias = Literal["constant", "edge", "reflect", "symmetric", "wrap"]

PADDINGS = {
    "constant": abi.TUFF_PAD_ZERO,
    "edge": abi.TUFF_PAD_EDGE,
    "reflect": abi.TUFF_PAD_REFLECT,
    "symmetric": abi.TUFF_PAD_SYMMETRIC,
    "wrap": abi.TUFF_PAD_WRAP,
}


def _width_pairs(pad_width: Any, rank: int) -> Any:
    if isinstance(pad_width, dict):
        named = {axis_index(axis, rank): width for axis, width in pad_width.items()}
        pad_width = [np.broadcast_to(named.get(axis, 0), 2) for axis in range(rank)]
    try:
        return np.broadcast_to(pad_width, (rank, 2))
    except ValueError:
        raise ShapeError(
            f"pad_width is {pad_width}; give a number, a pair, or {rank} pairs for the axes"
        ) from None


def _width_lists(pairs: Any) -> tuple[Any, Any, int]:
    return dims_list(pairs[:, 0])[0], *dims_list(pairs[:, 1])


def pad(
    x: ArrayLike,
    pad_width: Any,
    mode: Padding = "constant",
    *,
    constant_values: ArrayLike | None = None,
) -> Array:
    """`x`, with more elements before and after each axis. It fuses with what uses it.

    `pad_width` and `constant_values` are each a number, a pair for before and after, or a pair for
    each axis. The constant is 0 by default. `a b c` goes on as `c c` with "edge", as `b a` with
    "reflect", as `c b` with "symmetric", and as `a b` with "wrap".
    """
    x, padding = convert(context_for(x, constant_values), x), choice(PADDINGS, mode, "mode")
    pairs = _width_pairs(pad_width, x.ndim)
    if constant_values is None or (type(constant_values) is int and constant_values == 0):
        return x._apply(abi.tuff_pad, *_width_lists(pairs), padding)
    if mode != "constant":
        raise ArgumentError(f"constant_values has no use in the mode {mode!r}; leave it out")
    values = x._convert(constant_values, x.dtype)
    if values.ndim == 0:
        return x._apply(abi.tuff_pad_with, values, *_width_lists(pairs))
    values = broadcast_to(values, (x.ndim, 2))
    # As in NumPy, a corner takes the value of the later axis.
    for side in np.ndindex(pairs.shape):
        alone = np.zeros_like(pairs)
        alone[side] = pairs[side]
        x = x._apply(abi.tuff_pad_with, values[side], *_width_lists(alone))
    return x


def tile(x: ArrayLike, reps: Ints) -> Array:
    """Copies of `x` side by side. The last of `reps` counts those along the last axis."""
    return as_array(x)._apply(abi.tuff_tile, *dims_list(reps))


def repeat(
    x: ArrayLike,
    repeats: ArrayLike,
    axis: int | None = None,
    *,
    total_repeat_length: int | None = None,
) -> Array:
    """Each slice along `axis`, or each element, `repeats` times: one number, or one for each.

    Counts in a Tuff array are read, to learn the result's shape, unless `total_repeat_length`
    gives their sum. So give that under `vmap` and `freeze`.
    """
    x, axis = along(convert(context_for(x, repeats), x), axis)
    if isinstance(repeats, HOST_SCALARS) and total_repeat_length is None:
        return x._apply(abi.tuff_repeat, axis, unsigned(repeats, "repeats"))  # type: ignore[arg-type]
    counts = x._convert(repeats, int64 if isinstance(repeats, list) and not repeats else None)
    if counts.dtype.kind == "f":
        raise DTypeError(f"repeats are integers, not {counts.dtype}; use astype")
    counts = broadcast_to(counts._accumulator(None), x.shape[axis])
    if total_repeat_length is None:
        if context_among([repeats]) is None:
            known = np.broadcast_to(np.asarray(repeats), counts.shape)
            total_repeat_length = -1 if (known < 0).any() else int(known.sum())
        else:
            total = (counts < 0).any()._select(-1, counts.astype(int64).sum())
            total_repeat_length = total._as_length("total_repeat_length")
        if total_repeat_length < 0:
            raise ArgumentError("repeats has a negative count")
    return x._apply(abi.tuff_repeat_each, counts, axis, unsigned(total_repeat_length, "the total"))


def roll(x: ArrayLike, shift: Ints, axis: Ints | None = None) -> Array:
    """`x`, moved `shift` places along each axis, or flat. What leaves one end enters the other."""
    x = as_array(x)
    if axis is None:
        return roll(x.ravel(), shift, 0).reshape(x.shape)
    shifts, axes = int_tuple(shift), int_tuple(axis)
    if len(shifts) != len(axes) and 1 not in (len(shifts), len(axes)):
        raise ShapeError(f"there are {len(shifts)} shifts for {len(axes)} axes; give one for each")
    shifts, axes = shifts * len(axes) if len(shifts) == 1 else shifts, axes * len(shifts)
    for places, number in zip(shifts, axes, strict=False):
        number = axis_index(number, x.ndim)
        x = x._apply(abi.tuff_roll, number, places % max(x.shape[number], 1))
    return x
