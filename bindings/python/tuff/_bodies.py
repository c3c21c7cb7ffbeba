"""What the loops, the branches and `vmap` share: opening a body, and typing host scalars in it."""

from collections.abc import Callable
from functools import partial
from typing import Any

from . import _abi as abi
from ._array import Array, convert, failure_of, handles, results, wrap
from ._cleanup import open_into, with_cleanup
from ._context import Context
from ._dtypes import HOST_SCALARS, DType, as_dtype, bool_, host_array, type_beside
from ._operands import as_mask, in_type
from ._tree import leaves, leaves_like, rebuild

# The result of an attempt that had guessed the wrong types.
AGAIN = object()


def with_body(context: Context, attempt: Callable[[list[int]], Any]) -> Any:
    """`attempt` opens a body into the list. It is abandoned unless `attempt` has ended it."""
    recording = context._recording
    before = recording.depth, recording.programs
    opened: list[int] = []

    def close() -> None:
        recording.depth, recording.programs = before
        for body in opened:
            abi.tuff_release(body)

    return with_cleanup(partial(attempt, opened), close)


def begin(
    context: Context, opened: list[int], given: list[Array], function: Any, *arguments: Any
) -> list[Array]:
    """Opens a body on `given` by calling `function`, and returns those as the body sees them."""
    inside = (abi.tuff_array * len(given))()
    if not open_into(opened, function, *arguments, inside):
        raise failure_of(given)
    return [wrap(context, handle) for handle in inside]


def end(
    function: Callable[..., int], leading: list[int], yielded: list[Array], entered: list[Array]
) -> list[Array]:
    count, context = len(yielded), entered[0]._context
    operands = [*entered, *yielded]
    return results(
        context, count, lambda out: function(*leading, handles(yielded), count, out), operands
    )


Finish = Callable[[list[Array]], Any]


def record_loop(
    context: Context,
    start: list[Any],
    neighbours: list[Any],
    trip: Callable[[list[int], list[Array]], tuple[list[Any], Finish]],
) -> Any:
    """Records a loop until each host scalar in its state has the type that the body gives it.

    `trip` opens the body on the first state, and gives the next state and the way to end the body.
    """
    types = [first_type(context, leaf, [*start, *neighbours]) for leaf in start]

    def attempt(is_last: bool, opened: list[int]) -> Any:
        first = [convert(context, *pair) for pair in zip(start, types, strict=True)]
        following, finish = trip(opened, first)
        yielded = [
            type_with(context, dtype, value) if isinstance(leaf, HOST_SCALARS) else dtype
            for leaf, dtype, value in zip(start, types, following, strict=True)
        ]
        if yielded != types and not is_last:
            types[:] = yielded
            return AGAIN
        return finish(in_types(context, following, types))

    # Promotion only widens, so few rounds settle the types.
    for rounds_left in range(len(start) + 1, -1, -1):
        if (result := with_body(context, partial(attempt, not rounds_left))) is not AGAIN:
            return result


def conditional_loop(
    context: Context,
    entry_points: tuple[Any, Any],
    cond: Callable[..., Any],
    body: Callable[..., Any],
    state: Any,
) -> Any:
    """`while_loop` or `iterate`, by the functions of the ABI that begin and end it."""
    is_spread = isinstance(state, tuple | list)

    def trip(opened: list[int], first: list[Array]) -> tuple[list[Any], Finish]:
        inside = begin(context, opened, first, entry_points[0], handles(first), len(first))
        if entry_points[0] is abi.tuff_loop_begin:
            context._recording.depth += 1
        else:
            context._recording.programs += 1
        arguments = rebuild(state, inside) if is_spread else (rebuild(state, inside),)
        condition, following = as_mask(context, cond(*arguments)), body(*arguments)
        if is_spread and len(state) == 1 and not isinstance(following, tuple | list):
            following = (following,)

        def finish(last: list[Array]) -> Any:
            leading = [opened[0], condition._handle]
            return rebuild(state, end(entry_points[1], leading, last, [*first, condition]))

        return leaves_like(state, following, "the body's result"), finish

    return record_loop(context, leaves(state), [], trip)


def first_type(context: Context, value: Any, neighbours: list[Any]) -> DType:
    if isinstance(value, Array):
        return value.dtype
    if not isinstance(value, HOST_SCALARS):
        return as_dtype(host_array(value, None, context.default_float).dtype)
    dtype = type_beside(value, bool_, context.default_float)
    floats = (x.dtype for x in neighbours if isinstance(x, Array) and x.dtype.kind == "f")
    return next(floats, dtype) if dtype.kind == "f" else dtype


def type_with(context: Context, guess: DType, value: Any) -> DType:
    """The type for a place that was given a host scalar, once it has also been given `value`."""
    if isinstance(value, Array):
        return value.dtype
    return (
        type_beside(value, guess, context.default_float)
        if isinstance(value, HOST_SCALARS)
        else guess
    )


def in_types(context: Context, values: list[Any], types: list[DType]) -> list[Array]:
    return [in_type(context, *pair) for pair in zip(values, types, strict=True)]
