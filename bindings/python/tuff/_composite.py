"""What `Vector` and `Matrix` are to the functions below them: a few entries, each an array.

As an array, a composite has the shape of its entries and then its own axes: a `Vector` of three
arrays of shape (n,) is (n, 3). An elementwise function acts on each entry instead, and gives a
composite. That has the same values, and works in a body too, whose lanes have no axes.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any, TypeVar, cast

import numpy as np

from ._dtypes import HOST_SCALARS, DType, bool_, int64, promote_types, type_beside
from ._errors import ShapeError
from ._value import Value

Function = TypeVar("Function", bound=Callable[..., Any])


class Composite:
    @property
    def _axes(self) -> tuple[int, ...]:
        raise NotImplementedError

    @property
    def _entries(self) -> Sequence[Any]:
        """Arrays and numbers, in row-major order."""
        raise NotImplementedError

    def _with_entries(self, entries: Sequence[Any]) -> Any:
        raise NotImplementedError

    @property
    def _entry_shape(self) -> tuple[int, ...]:
        shapes = {x.shape for x in self._entries if isinstance(x, Value | np.ndarray)}
        if (shape := _broadcast(*shapes)) is None:
            raise ShapeError(f"the entries have shapes {sorted(shapes)}, which do not broadcast")
        return shape

    def _split(self, array: Any) -> Any:
        """A composite like this, of an array that ends in its axes."""
        if array.shape[-len(self._axes) :] != self._axes:
            raise ShapeError(f"an array of shape {array.shape} does not end in {self._axes}")
        return self._with_entries([array[(..., *at)] for at in np.ndindex(self._axes)])

    def _typed(self) -> Any:
        """Makes its numbers arrays, in the context and the type of its other entries."""
        arrays: list[Any] = [x for x in self._entries if isinstance(x, Value)]
        if len(arrays) in (0, len(self._entries)):
            return self
        floats, dtype = arrays[0].context.default_float, bool_
        for array in arrays:
            dtype = promote_types(dtype, array.dtype, floats)

        def typed(x: Any) -> Any:
            wanted = type_beside(x, dtype, floats) if isinstance(x, HOST_SCALARS) else None
            return arrays[0]._convert(x, wanted)

        return self._with_entries(list(map(typed, self._entries)))

    def _shares(self, operand: Any) -> Sequence[Any]:
        """What `operand` has for each entry."""
        axes, name = self._axes, type(self).__name__
        if isinstance(operand, Composite):
            if operand._axes != axes:
                raise ShapeError(f"the operands have {axes} and {operand._axes} components")
            return operand._entries
        if isinstance(operand, list | tuple):
            rows = [operand] if len(axes) == 1 else operand
            if len(operand) != axes[0] or any(_length(row) != axes[-1] for row in rows):
                raise ShapeError(f"a list beside a {name} must have its {axes} components")
            return self._listed([x for row in rows for x in row])
        if isinstance(operand, Value | np.ndarray) and operand.shape[-len(axes) :] == axes:
            own = self._entry_shape
            pairs = bool(own) and operand.shape == own + axes
            broadcasts = _broadcast(own, operand.shape) is not None
            if pairs and broadcasts:
                raise ShapeError(
                    f"an array of shape {operand.shape} beside a {name} whose components have "
                    f"shape {own} has two meanings; to pair its last axis with the components, "
                    f"pass {name}.from_array of it, and to give each the whole array, write "
                    "v.map(lambda c: c * array) or its like"
                )
            if pairs:
                entries: Sequence[Any] = self._split(operand)._entries
                return entries
            if not broadcasts:
                raise ShapeError(
                    f"an array beside a {name} has its shape, {own + axes}, or else applies to "
                    f"each component of shape {own}, and this one has shape {operand.shape}; to "
                    f"pair its last axis with the components, pass {name}.from_array of it"
                )
        return [operand] * len(self._entries)

    def _listed(self, numbers: list[Any]) -> list[Any]:
        """A list of integers widens 8- and 16-bit entries, as it does an array."""
        for entry in self._entries:
            if isinstance(entry, Value) and is_short_integer(entry.dtype):
                convert = cast(Any, entry)._convert
                return [convert(x, int64) if _is_plain_integer(x) else x for x in numbers]
        return numbers


def is_short_integer(dtype: DType) -> bool:
    return dtype.kind in "iu" and dtype.itemsize < 4


def _is_plain_integer(x: Any) -> bool:
    return isinstance(x, int) and not isinstance(x, bool)


def _length(row: Any) -> int | None:
    return len(row) if isinstance(row, list | tuple) else None


def _broadcast(*shapes: tuple[int, ...]) -> tuple[int, ...] | None:
    try:
        return shapes[0] if len(shapes) == 1 else np.broadcast_shapes(*shapes)
    except ValueError:
        return None


def has_composite(*operands: Any) -> bool:
    for operand in operands:  # noqa: SIM110 (a generator would take three times as long)
        if isinstance(operand, Composite):
            return True
    return False


def map_entries(function: Callable[..., Any], *operands: Any) -> Any:
    """A composite of `function` of each entry, where some operand is a composite."""
    composites = [x for x in operands if isinstance(x, Composite)]
    # One whose entries have more axes knows better what an array beside it means.
    model = composites[0]
    if 1 < len(composites) < len(operands):
        model = max(composites, key=lambda x: len(x._entry_shape))
    return model._with_entries(list(map(function, *map(model._shares, operands))))


def map_arrays(function: Callable[..., Any], *operands: Any) -> Any:
    """As `map_entries`, for a function that would put a plain number in the default context."""
    return map_entries(function, *(x._typed() if isinstance(x, Composite) else x for x in operands))


def entrywise(function: Function) -> Function:
    """Lets an elementwise function act on each entry of a `Vector` or a `Matrix`."""

    @functools.wraps(function)
    def either(*operands: Any, **named: Any) -> Any:
        if not has_composite(*operands, *named.values()):
            return function(*operands, **named)

        def of_entries(*all: Any) -> Any:
            return function(
                *all[: len(operands)], **dict(zip(named, all[len(operands) :], strict=True))
            )

        return map_arrays(of_entries, *operands, *named.values())

    return cast(Function, either)
