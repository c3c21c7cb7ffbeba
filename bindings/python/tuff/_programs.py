"""Mapping a function of one element, and loops whose bodies see whole arrays."""

import ctypes
import functools
import operator
from collections.abc import Callable
from typing import Any

from . import _abi as abi
from ._array import Array, ArrayLike, convert, handles, results
from ._bodies import Finish, begin, conditional_loop, record_loop, with_body
from ._context import Context, enclosing
from ._errors import ArgumentError, ShapeError
from ._operands import context_among, in_found_context
from ._small_arrays import SmallArray
from ._tree import children, is_numbers, leaves, leaves_like, rebuild, whole_vectors, with_children


def vmap(f: Callable[..., Any], in_axes: Any = 0, out_axes: Any = 0) -> Callable[..., Any]:
    """`f` applied to each slice of its arguments, with the results stacked.

    `f` is called once, on stand-ins for one slice, and what it captures is shared. It may do all
    that records, loops included, but cannot read the slice's value.

    Args:
        in_axes: The axis to map over, or None for an argument that is shared. A tuple has an entry
            for each positional argument, and an entry may have that argument's structure. Named
            arguments are mapped over their first axis.
        out_axes: Where the results get the mapped axis, in the same way. None is for a result that
            is the same for every slice.
    """

    @functools.wraps(f)
    def mapped(*positional: Any, **named: Any) -> Any:
        axes = in_axes if isinstance(in_axes, tuple | list) else [in_axes] * len(positional)
        if len(axes) != len(positional):
            raise ArgumentError(
                f"in_axes has {len(axes)} entries, and the function is called with "
                f"{len(positional)} positional arguments; give one for each"
            )
        parts = [*zip(positional, axes, strict=True), (named, 0)]
        arguments = [part if axis is None else _with_whole_lists(part) for part, axis in parts]
        chosen = _axes_of(arguments, [axis for _, axis in parts], "in_axes")
        given = leaves(arguments)

        def attempt(context: Context, opened: list[int]) -> Any:
            pairs = [pair for pair in zip(given, chosen, strict=True) if pair[1] is not None]
            if not pairs:
                raise ArgumentError("vmap needs an argument to map over; in_axes shares them all")
            inputs = [convert(context, x) for x, _ in pairs]
            lists = handles(inputs), _axis_list([axis for _, axis in pairs]), len(inputs)
            inside = iter(begin(context, opened, inputs, abi.tuff_vmap_begin, *lists))
            context._recording.programs += 1
            seen = (
                x if axis is None else next(inside) for x, axis in zip(given, chosen, strict=True)
            )
            *by_place, by_name = (
                part if axis is None else rebuilt
                for (part, axis), rebuilt in zip(parts, rebuild(arguments, seen), strict=True)
            )
            result = f(*by_place, **by_name)
            outputs = [convert(context, leaf) for leaf in leaves([result])]
            places = _axis_list(_axes_of(result, out_axes, "out_axes"))
            end = functools.partial(
                abi.tuff_vmap_end, opened[0], handles(outputs), places, len(outputs)
            )
            return rebuild(result, results(context, len(outputs), end, [*inputs, *outputs]))

        return _in_context(
            given, lambda context: with_body(context, functools.partial(attempt, context))
        )

    return mapped


def scan(
    step: Callable[[Any, Any], tuple[Any, Any]],
    state: Any,
    xs: Any = None,
    length: int | None = None,
    reverse: bool = False,
) -> tuple[Any, Any]:
    """Runs `state, y = step(state, x)` for each row `x` of `xs`; returns `state` and all the `y`.

    `step` is called to record one trip, on whole arrays. `state`, `xs` and `y` are arrays or
    structures of them, and the last two may be None. The state keeps its types and shapes; a host
    scalar in it takes the type that `step` gives it.

    Args:
        length: The number of trips, which is needed if there is no `xs`.
        reverse: Starts from the last row. The `y` keep the order of `xs`.
    """
    if length is not None and operator.index(length) < 0:
        raise ArgumentError(f"a scan cannot have {length} trips")
    xs = _with_whole_lists(xs)
    trips = abi.TUFF_NO_LENGTH if length is None else min(operator.index(length), 2**62)

    def record(context: Context) -> Any:
        scanned = [convert(context, x) for x in leaves([xs])]

        def trip(opened: list[int], first: list[Array]) -> tuple[list[Any], Finish]:
            given, count = [*first, *scanned], len(first)
            lists = handles(first), count, handles(scanned), len(scanned), trips, bool(reverse)
            inside = begin(context, opened, given, abi.tuff_scan_begin, context._handle, *lists)
            context._recording.programs += 1
            result = step(rebuild(state, inside[:count]), rebuild(xs, inside[count:]))
            if not isinstance(result, tuple | list) or len(result) != 2:
                raise ArgumentError(
                    "a scan's step returns a pair: the next state, and what to stack or None"
                )

            def finish(last: list[Array]) -> Any:
                rows = [convert(context, y) for y in leaves([result[1]])]
                lists = handles(last), count, handles(rows), len(rows)
                end = functools.partial(abi.tuff_scan_end, opened[0], *lists)
                found = results(context, count + len(rows), end, [*given, *last, *rows])
                return rebuild(state, found[:count]), rebuild(result[1], found[count:])

            return leaves_like(state, result[0], "the step's state"), finish

        return record_loop(context, leaves([state]), scanned, trip)

    return _in_context(leaves([state, xs]), record)  # type: ignore[no-any-return]


def iterate(cond: Callable[..., ArrayLike], body: Callable[..., Any], state: Any) -> Any:
    """Repeats `state = body(*state)` while `cond(*state)`, on whole arrays; returns the last state.

    It is called as `while_loop` is, but `cond` gives one element, and the state keeps its shapes.
    Under `vmap`, each element makes its own number of trips.
    """
    entry_points = abi.tuff_iterate_begin, abi.tuff_iterate_end
    return _in_context(
        leaves([state]), lambda context: conditional_loop(context, entry_points, cond, body, state)
    )


def _in_context(given: list[Any], record: Callable[[Context], Any]) -> Any:
    return in_found_context(context_among(given), record, enclosing.context)


def _with_whole_lists(tree: Any) -> Any:
    """A list of numbers has rows to take only as one array. A tuple of lists is a structure."""
    if isinstance(tree, SmallArray):
        # Each entry needs the rows, even one that is a number.
        return tree._spread(tree.context)
    parts = children(tree)
    if not parts:
        return tree
    if is_numbers(tree) and not (isinstance(tree, tuple) and any(map(children, tree))):
        return whole_vectors(tree)
    return with_children(tree, {key: _with_whole_lists(part) for key, part in parts.items()})


def _axes_of(tree: Any, axes: Any, name: str) -> list[int | None]:
    """The axis for each leaf of `tree`. `axes` has its structure, down to an int or None."""
    wanted = None if axes is None else children(axes)
    if wanted is None:
        return [None if axes is None else operator.index(axes)] * len(leaves([tree]))
    parts = children(tree)
    if parts is None or parts.keys() != wanted.keys():
        what = "one array" if parts is None else f"the entries {list(parts)}"
        raise ArgumentError(f"{name} has the entries {list(wanted)}, for {what}")
    return [
        axis
        for key, part in parts.items()
        for axis in _axes_of(part, wanted[key], f"{name}[{key!r}]")
    ]


def _axis_list(axes: list[int | None]) -> Any:
    for axis in axes:
        if axis is not None and abs(axis) > abi.TUFF_MAX_RANK:
            raise ShapeError(f"no array has the axis {axis}")
    return (ctypes.c_int64 * len(axes))(*(abi.TUFF_NO_AXIS if a is None else a for a in axes))
