"""The same elements in other shapes."""

from collections.abc import Iterable
from typing import Literal

import numpy as np

from . import _abi as abi
from ._array import Array, ArrayLike, Function, apply, convert, join, results
from ._errors import ShapeError
from ._marshal import Ints, axis_index, choice, dims_list, int_tuple
from ._operands import as_array, context_for, promote


def reshape(x: ArrayLike, shape: Ints, *, copy: bool | None = None) -> Array:
    """The same elements, row-major, in another shape. One length may be -1.

    `copy` changes nothing, since arrays are immutable.
    """
    return as_array(x).reshape(shape)


def ravel(x: ArrayLike) -> Array:
    """The elements, row-major, along one axis."""
    return as_array(x).ravel()


def transpose(x: ArrayLike, axes: Ints | None = None) -> Array:
    """Axis i of the result is axis `axes[i]`; by default their order is reversed."""
    return as_array(x).transpose(axes)


def swapaxes(x: ArrayLike, first: int, second: int) -> Array:
    """`x`, with two axes exchanged."""
    x = as_array(x)
    order = list(range(x.ndim))
    order[axis_index(first, x.ndim)], order[axis_index(second, x.ndim)] = second, first
    return x.transpose(order)


def matrix_transpose(x: ArrayLike) -> Array:
    """`x`, with its last two axes exchanged."""
    return swapaxes(x, -2, -1)


def moveaxis(x: ArrayLike, source: Ints, destination: Ints) -> Array:
    """`x`, with one axis or several in other places."""
    x = as_array(x)
    moved, places = _axes(source, x.ndim), _axes(destination, x.ndim)
    if len(moved) != len(places):
        raise ShapeError(f"the axes {source} cannot move to {destination}; give a place for each")
    order = [axis for axis in range(x.ndim) if axis not in moved]
    for place, axis in sorted(zip(places, moved, strict=True)):
        order.insert(place, axis)
    return x.transpose(order)


def _axes(axis: Ints, rank: int) -> list[int]:
    listed = [axis_index(number, rank) for number in int_tuple(axis)]
    if len(set(listed)) < len(listed):
        raise ShapeError(f"an axis is repeated in {axis}")
    return listed


def expand_dims(x: ArrayLike, axis: Ints) -> Array:
    """`x`, with new axes of length 1, which have these numbers in the result."""
    x = as_array(x)
    rank = x.ndim + len(int_tuple(axis))
    new, old = _axes(axis, rank), iter(x.shape)
    return x.reshape([1 if at in new else next(old) for at in range(rank)])


def squeeze(x: ArrayLike, axis: Ints | None = None) -> Array:
    """`x`, without these axes of length 1, or without all such."""
    x = as_array(x)
    single = {at for at, length in enumerate(x.shape) if length == 1}
    dropped = single if axis is None else _axes(axis, x.ndim)
    if not single.issuperset(dropped):
        raise ShapeError(f"axis {axis} of shape {x.shape} does not have length 1")
    return x.reshape([length for at, length in enumerate(x.shape) if at not in dropped])


def flip(x: ArrayLike, axis: Ints | None = None) -> Array:
    """`x`, in reverse order along these axes, or along all."""
    x = as_array(x)
    for flipped in range(x.ndim) if axis is None else _axes(axis, x.ndim):
        x = x._apply(abi.tuff_flip, flipped)
    # A body's value has no axes but stands for an array, and a transposition refuses it.
    return x if x.ndim else x.transpose()


def flipud(x: ArrayLike) -> Array:
    """`x`, upside down: in reverse order along axis 0."""
    return flip(x, 0)


def fliplr(x: ArrayLike) -> Array:
    """`x`, mirrored: in reverse order along axis 1."""
    return flip(x, 1)


def rot90(x: ArrayLike, k: int = 1, axes: tuple[int, int] = (0, 1)) -> Array:
    """`x` after k quarter turns from the first of `axes` towards the second."""
    x = as_array(x)
    first, second = _axes(axes, x.ndim)
    flipped = flip(x, ([], [second], [first, second], [first])[k % 4])
    return swapaxes(flipped, first, second) if k % 2 else flipped


def broadcast_to(x: ArrayLike, shape: Ints) -> Array:
    """`x`, repeated along the axes that it lacks or has a length of 1 in."""
    return apply(abi.tuff_broadcast_to, as_array(x), *dims_list(shape))


def broadcast_shapes(*shapes: Ints) -> tuple[int, ...]:
    """The shape that arrays of these shapes broadcast to."""
    listed = list(map(int_tuple, shapes))
    try:
        return np.broadcast_shapes(*listed)
    except ValueError:
        raise ShapeError(f"shapes {listed} do not broadcast; reshape one of them") from None


def broadcast_arrays(*arrays: ArrayLike) -> tuple[Array, ...]:
    """The arrays, each repeated to the shape that they broadcast to."""
    context = context_for(*arrays)
    converted = [convert(context, x) for x in arrays]
    shape = broadcast_shapes(*(x.shape for x in converted))
    return tuple(broadcast_to(x, shape) for x in converted)


def meshgrid(
    *axes: ArrayLike, indexing: Literal["xy", "ij"] = "xy", sparse: bool = False
) -> tuple[Array, ...]:
    """A grid for each array of coordinates. With "xy", the first two axes are exchanged.

    A `sparse` grid has the length 1 along the axes of the others.
    """
    context, places = context_for(*axes), list(range(len(axes)))
    if choice({"ij": 0, "xy": 1}, indexing, "indexing"):
        places[:2] = places[:2][::-1]
    lines = [convert(context, axis) for axis in axes]
    shape = [lines[place].size for place in places]
    grids = [
        line.reshape([line.size if axis == place else 1 for axis in range(len(axes))])
        for line, place in zip(lines, places, strict=True)
    ]
    return tuple(grid if sparse else broadcast_to(grid, shape) for grid in grids)


def _join(function: Function, arrays: list[ArrayLike], axis: int, new_axes: int) -> Array:
    if not arrays:
        raise ShapeError("there are no arrays to join")
    promoted = promote(*arrays)
    return join(function, promoted, axis_index(axis, promoted[0].ndim + new_axes))


def concatenate(arrays: Iterable[ArrayLike], axis: int | None = 0) -> Array:
    """The arrays one after another along `axis`, or flattened. They agree in every other axis."""
    if axis is None:
        return concatenate([x.ravel() for x in promote(*arrays)])
    return _join(abi.tuff_concatenate, list(arrays), axis, 0)


def stack(arrays: Iterable[ArrayLike], axis: int = 0) -> Array:
    """The arrays, which have one shape, along a new axis."""
    return _join(abi.tuff_stack, list(arrays), axis, 1)


def unstack(x: ArrayLike, *, axis: int = 0) -> tuple[Array, ...]:
    """The slices of `x` along `axis`, without that axis: the reverse of `stack`."""
    whole = as_array(x)
    axis = axis_index(axis, whole.ndim)
    count = whole.shape[axis]

    def split(out: object) -> int:
        return abi.tuff_unstack(whole._handle, axis, out, count)

    return tuple(results(whole.context, count, split, [whole]))
