"""NumPy's ways to join and to split arrays, in terms of `concatenate` and slices."""

import itertools
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from ._array import Array, ArrayLike, convert, promote_in
from ._errors import ArgumentError, ShapeError
from ._indexed import take
from ._marshal import Ints, axis_index, int_tuple
from ._operands import along, as_array, context_for, promote
from ._shapes import broadcast_to, concatenate, moveaxis


def _at_least(x: Array, rank: int) -> Array:
    if x.ndim >= rank:
        return x
    rows = (1,) * (min(rank, 2) - x.ndim) + x.shape
    return x.reshape(rows + (1,) * (rank == 3))


def _each_at_least(arrays: Sequence[ArrayLike], rank: int) -> Any:
    context = context_for(*arrays)
    raised = tuple(_at_least(convert(context, x), rank) for x in arrays)
    return raised[0] if len(raised) == 1 else raised


def atleast_1d(*arrays: ArrayLike) -> Any:
    """The array, or a tuple of them, with a scalar as a vector of one."""
    return _each_at_least(arrays, 1)


def atleast_2d(*arrays: ArrayLike) -> Any:
    """The array, or a tuple of them, with leading axes added up to a rank of 2."""
    return _each_at_least(arrays, 2)


def atleast_3d(*arrays: ArrayLike) -> Any:
    """As `atleast_2d`, and then with a last axis added up to a rank of 3."""
    return _each_at_least(arrays, 3)


def vstack(arrays: Iterable[ArrayLike]) -> Array:
    """The arrays one under another. A vector is a row."""
    return concatenate([_at_least(x, 2) for x in promote(*arrays)], 0)


def hstack(arrays: Iterable[ArrayLike]) -> Array:
    """The arrays side by side, along axis 1. Vectors are joined end to end."""
    parts = [_at_least(x, 1) for x in promote(*arrays)]
    return concatenate(parts, 1 if parts and parts[0].ndim > 1 else 0)


def dstack(arrays: Iterable[ArrayLike]) -> Array:
    """The arrays one behind another, along axis 2."""
    return concatenate([_at_least(x, 3) for x in promote(*arrays)], 2)


def column_stack(arrays: Iterable[ArrayLike]) -> Array:
    """The arrays side by side. A vector is a column."""
    return concatenate([x.reshape(x.size, 1) if x.ndim < 2 else x for x in promote(*arrays)], 1)


def block(arrays: Any) -> Array:
    """One array of nested lists of blocks. The innermost lists are joined along the last axis."""
    context = context_for(arrays)

    def joined(part: Any) -> tuple[Any, int]:
        """With the depth of its lists."""
        if not isinstance(part, list):
            return part, 0
        parts = [joined(item) for item in part]
        if len({depth for _, depth in parts}) != 1:
            raise ShapeError("the lists of blocks must have one depth, and none may be empty")
        depth = parts[0][1] + 1
        blocks = promote_in(context, [x for x, _ in parts])
        rank = max(depth, *(x.ndim for x in blocks))
        return concatenate(
            [x.reshape((1,) * (rank - x.ndim) + x.shape) for x in blocks], -depth
        ), depth

    return convert(context, joined(arrays)[0])


def append(x: ArrayLike, values: ArrayLike, axis: int | None = None) -> Array:
    """`x` and then `values` along `axis`, or both flattened."""
    return concatenate([x, values], axis)


def insert(x: ArrayLike, places: Any, values: ArrayLike, axis: int | None = None) -> Array:
    """`x`, with `values` before the slices at `places`, which the host must know."""
    x, axis = along(convert(context_for(x, values), x), axis)
    new, count = (
        x._convert(values, x.dtype),
        np.size(np.arange(x.shape[axis])[places] if isinstance(places, slice) else places),
    )
    new = new.reshape((1,) * (x.ndim - new.ndim) + new.shape)
    if count == 1:
        new = new if np.ndim(places) or isinstance(places, slice) else moveaxis(new, 0, axis)
        count = new.shape[axis]
    new = broadcast_to(new, (*x.shape[:axis], count, *x.shape[axis + 1 :]))
    order = np.insert(np.arange(x.shape[axis]), places, np.arange(count) + x.shape[axis])
    return take(concatenate([x, new], axis), order, axis)


def delete(x: ArrayLike, places: Any, axis: int | None = None) -> Array:
    """`x`, without the slices at `places`, which the host must know."""
    x, axis = along(as_array(x), axis)
    return take(x, np.delete(np.arange(x.shape[axis]), places), axis)


def array_split(x: ArrayLike, sections: Ints, axis: int = 0) -> list[Array]:
    """`x` in so many parts, of which the first may be one longer; or cut at a list of places."""
    x = as_array(x)
    axis = axis_index(axis, x.ndim)
    if np.ndim(sections):  # type: ignore[arg-type]
        cuts = [0, *int_tuple(sections), x.shape[axis]]
    elif (count := int_tuple(sections)[0]) > 0:
        each, spare = divmod(x.shape[axis], count)
        cuts = [part * each + min(part, spare) for part in range(count + 1)]
    else:
        raise ArgumentError(f"an array cannot be split into {count} parts")
    return [x[(slice(None),) * axis + (slice(*ends),)] for ends in itertools.pairwise(cuts)]


def split(x: ArrayLike, sections: Ints, axis: int = 0) -> list[Array]:
    """As `array_split`, but a number of parts must divide the axis."""
    parts = array_split(x, sections, axis)
    if not np.ndim(sections) and parts[0].shape != parts[-1].shape:  # type: ignore[arg-type]
        raise ShapeError(f"axis {axis} has no {sections} equal parts; use array_split")
    return parts


def vsplit(x: ArrayLike, sections: Ints) -> list[Array]:
    """`split` along axis 0."""
    return split(x, sections, 0)


def hsplit(x: ArrayLike, sections: Ints) -> list[Array]:
    """`split` along axis 1, or along a vector."""
    x = as_array(x)
    return split(x, sections, int(x.ndim > 1))


def dsplit(x: ArrayLike, sections: Ints) -> list[Array]:
    """`split` along axis 2."""
    return split(x, sections, 2)
