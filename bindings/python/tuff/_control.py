"""Loops and branches that each lane takes for itself."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from . import _abi as abi
from ._array import Array, ArrayLike, apply, convert, failure_of, handles
from ._bodies import AGAIN, conditional_loop, end, first_type, in_types, type_with, with_body
from ._cleanup import open_into
from ._context import Context
from ._dtypes import DType
from ._errors import ArgumentError, valid
from ._operands import as_array, as_mask, context_among, in_found_context
from ._tree import leaves, leaves_like, rebuild

Result = TypeVar("Result")


def shared(x: ArrayLike) -> Array:
    """Declares `x` as a shared target: an array that bodies scatter into, and never read.

    A loop takes it as state, and each case of a branch returns it. What comes out of the
    outermost is an ordinary array.
    """
    return apply(abi.tuff_shared, as_array(x))


def while_loop(cond: Callable[..., ArrayLike], body: Callable[..., Any], state: Any) -> Any:
    """Each lane repeats `state = body(*state)` while `cond(*state)`; returns the last state.

    The functions are called to record one lane's program: each value in them is a scalar, and an
    outer array is that lane's element of it, unless it is gathered from.

    `state` is a tuple or a list, whose items are the functions' arguments, or a dict, a dataclass
    or an array, which is their one argument; these nest. A host scalar in it starts as int64, or
    in the state's float type, and takes the type that the body gives it.
    """
    entry_points = abi.tuff_loop_begin, abi.tuff_loop_end
    return in_found_context(
        context_among(leaves(state)),
        lambda context: conditional_loop(context, entry_points, cond, body, state),
    )


def cond(
    mask: ArrayLike,
    if_true: Callable[..., Result],
    if_false: Callable[..., Result],
    *operands: Any,
) -> Result:
    """Each lane runs `if_true(*operands)` or `if_false(*operands)`, as its `mask` says.

    The functions are bodies, as in `while_loop`. They return the same structure and types; a host
    scalar takes the type that the other returns.
    """
    return _branch(lambda context: as_mask(context, mask), mask, [if_false, if_true], operands)


def switch(index: ArrayLike, cases: Sequence[Callable[..., Result]], *operands: Any) -> Result:
    """Each lane runs `cases[index](*operands)`, as in `cond`.

    An index out of range raises `OutOfRangeError` when a result is read.
    """
    if not cases:
        raise ArgumentError("a switch needs at least one case")
    return _branch(lambda context: convert(context, index), index, cases, operands)


def _branch(
    make_selector: Callable[[Context], Array],
    chooser: Any,
    cases: Sequence[Callable[..., Result]],
    operands: tuple[Any, ...],
) -> Result:
    given = [chooser, *leaves(operands)]

    def record(context: Context) -> Any:
        selector = make_selector(context)
        types: list[DType] = []
        # The results that a case has given as an array. The others' types are a guess.
        settled: set[int] = set()

        def attempt(opened: list[int]) -> Any:
            body = valid(open_into(opened, abi.tuff_switch_begin, selector._handle))
            context._recording.depth += 1
            for number, case in enumerate(cases):
                result = case(*operands)
                if number == 0:
                    model = result
                values = leaves_like(model, result, f"the result of case {number}")
                types[:] = types or [first_type(context, value, given) for value in values]
                if _settle(context, types, settled, values) and number > 0:
                    return AGAIN
                yielded = in_types(context, values, types)
                if number == len(cases) - 1:
                    return rebuild(model, end(abi.tuff_switch_end, [body], yielded, [selector]))
                if abi.tuff_switch_next(body, handles(yielded), len(yielded)):
                    raise failure_of([selector, *yielded])

        while (result := with_body(context, attempt)) is AGAIN:
            pass
        return result

    return in_found_context(context_among(given), record)  # type: ignore[no-any-return]


def _settle(context: Context, types: list[DType], settled: set[int], values: list[Any]) -> bool:
    """Improves the guessed types from one case's results, and says whether any has changed."""
    before = list(types)
    for at, value in enumerate(values):
        if at not in settled:
            types[at] = type_with(context, types[at], value)
        if isinstance(value, Array):
            settled.add(at)
    return types != before
