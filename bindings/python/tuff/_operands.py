"""Chooses the context and the type for the operands of a function."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar

from ._array import Array, Function, apply, arrays_within, convert, promote_in, wrap
from ._composite import Composite, has_composite, map_arrays
from ._context import Context, default_context, inside
from ._dtypes import DType, bool_, float32, is_untyped
from ._errors import Error
from ._marshal import axis_index

Result = TypeVar("Result")


def context_among(operands: Sequence[Any]) -> Context | None:
    for operand in operands:
        if isinstance(operand, Array):
            return operand._context
        if isinstance(operand, list | tuple | Composite):
            for array in arrays_within(operand):
                return array._context
    return None


def context_for(*operands: Any) -> Context:
    return context_among(operands) or default_context()


def as_array(x: Any) -> Array:
    return x if isinstance(x, Array) else convert(context_for(x), x)


def as_float(x: Any) -> Array:
    """Bools and integers take their context's `default_float`."""
    array = as_array(x)
    return array if array._dtype.kind == "f" else array.astype(array._context.default_float)


def along(x: Array, axis: int | None) -> tuple[Array, int]:
    """As in NumPy, no axis means the flattened array."""
    return (x.ravel(), 0) if axis is None else (x, axis_index(axis, x.ndim))


def as_mask(context: Context, mask: Any) -> Array:
    return convert(context, mask).astype(bool_)


def in_type(context: Context, value: Any, dtype: DType) -> Array:
    """Host data takes the type, and an array keeps its own for the library to check."""
    return value if isinstance(value, Array) else convert(context, value, dtype)


def promote(*operands: Any, floating: bool = False) -> list[Array]:
    return promote_in(context_for(*operands), operands, floating)


def promote_with_tables(*operands: Any, floating: bool = False) -> list[Array]:
    """As `promote`, but a list of numbers takes the float arrays' type, as one number does."""
    floats = [x for x in operands if isinstance(x, Array) and x.dtype.kind == "f"]
    if floats:
        model = max(floats, key=lambda x: x.dtype.itemsize)
        operands = tuple(
            model._convert(x, model.dtype) if is_untyped(x) and not context_among([x]) else x
            for x in operands
        )
    return promote(*operands, floating=floating)


def apply_promoted(function: Function, *operands: Any, floating: bool = False) -> Array:
    """Calls a function of the ABI whose operands and result have one type."""
    if has_composite(*operands):
        return map_arrays(partial(apply_promoted, function, floating=floating), *operands)  # type: ignore[no-any-return]
    arrays = promote_in(context_for(*operands), operands, floating)
    return apply(function, *arrays, dtype=arrays[0]._dtype)


def float_function(function: Function, x: Any) -> Array:
    if type(x) is not Array or (x._dtype is not float32 and x._dtype.kind != "f"):
        if isinstance(x, Composite):
            return map_arrays(partial(float_function, function), x)  # type: ignore[no-any-return]
        x = as_float(x)
    return wrap(x._context, function(x._handle), x._dtype)


def in_found_context(
    known: Context | None, record: Callable[[Context], Result], guess: Context | None = None
) -> Result:
    """Records a user's function that may have been given nothing but host data.

    Only the arrays that it captures tell its context then, so it is tried in a guess, and recorded
    again if it meets another.
    """
    context = known or guess or default_context()
    try:
        with inside(context):
            return record(context)
    except Error as error:
        others = [other for other in error._contexts if other is not context]
        if known or not others:
            raise
    return in_found_context(others[0], record)
