"""The operators, under the names that NumPy has for them."""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ._array import Array, ArrayLike, convert
from ._composite import entrywise, has_composite, map_arrays
from ._dtypes import HOST_SCALARS, float64, is_untyped, type_beside
from ._operands import as_array, context_for


def _operate(operation: Callable[[Any, Any], Array], a: ArrayLike, b: ArrayLike) -> Array:
    if type(a) is Array and type(b) in (Array, float, int):
        return operation(a, b)
    if has_composite(a, b):
        return map_arrays(partial(_operate, operation), a, b)  # type: ignore[no-any-return]
    context = context_for(a, b)
    if isinstance(a, HOST_SCALARS) and not isinstance(b, HOST_SCALARS):
        if isinstance(a, np.integer):
            b = convert(context, b)
            b = b.astype(type_beside(a, b.dtype, context.default_float))
        # A NumPy scalar would hand the operation back to NumPy.
        a = a.item() if isinstance(a, np.generic) else a
    elif is_untyped(a) and isinstance(b, Array) and b._dtype is float64:
        a = convert(context, a, float64)
    else:
        a = convert(context, a)
    is_plain = isinstance(b, HOST_SCALARS) or (isinstance(a, Array) and is_untyped(b))
    return operation(a, b if is_plain else convert(context, b))


def add(a: ArrayLike, b: ArrayLike) -> Array:
    """a + b."""
    return _operate(operator.add, a, b)


def subtract(a: ArrayLike, b: ArrayLike) -> Array:
    """a - b."""
    return _operate(operator.sub, a, b)


def multiply(a: ArrayLike, b: ArrayLike) -> Array:
    """a * b."""
    return _operate(operator.mul, a, b)


def divide(a: ArrayLike, b: ArrayLike) -> Array:
    """a / b. Integers are divided as the default float."""
    return _operate(operator.truediv, a, b)


def floor_divide(a: ArrayLike, b: ArrayLike) -> Array:
    """a // b, rounded down. An integer divided by 0 gives 0."""
    return _operate(operator.floordiv, a, b)


def remainder(a: ArrayLike, b: ArrayLike) -> Array:
    """a % b, with the sign of b."""
    return _operate(operator.mod, a, b)


def power(a: ArrayLike, b: ArrayLike) -> Array:
    """a ** b."""
    return _operate(operator.pow, a, b)


def bitwise_and(a: ArrayLike, b: ArrayLike) -> Array:
    """a & b."""
    return _operate(operator.and_, a, b)


def bitwise_or(a: ArrayLike, b: ArrayLike) -> Array:
    """a | b."""
    return _operate(operator.or_, a, b)


def bitwise_xor(a: ArrayLike, b: ArrayLike) -> Array:
    """a ^ b."""
    return _operate(operator.xor, a, b)


def left_shift(a: ArrayLike, b: ArrayLike) -> Array:
    """a << b. A count of the width or more gives 0."""
    return _operate(operator.lshift, a, b)


def right_shift(a: ArrayLike, b: ArrayLike) -> Array:
    """a >> b. A count of the width or more gives 0, or the sign."""
    return _operate(operator.rshift, a, b)


def equal(a: ArrayLike, b: ArrayLike) -> Array:
    """a == b."""
    return _operate(operator.eq, a, b)


def not_equal(a: ArrayLike, b: ArrayLike) -> Array:
    """a != b."""
    return _operate(operator.ne, a, b)


def less(a: ArrayLike, b: ArrayLike) -> Array:
    """a < b."""
    return _operate(operator.lt, a, b)


def less_equal(a: ArrayLike, b: ArrayLike) -> Array:
    """a <= b."""
    return _operate(operator.le, a, b)


def greater(a: ArrayLike, b: ArrayLike) -> Array:
    """a > b."""
    return _operate(operator.gt, a, b)


def greater_equal(a: ArrayLike, b: ArrayLike) -> Array:
    """a >= b."""
    return _operate(operator.ge, a, b)


@entrywise
def negative(x: ArrayLike) -> Array:
    """-x."""
    return -as_array(x)


@entrywise
def positive(x: ArrayLike) -> Array:
    """+x."""
    return +as_array(x)


@entrywise
def absolute(x: ArrayLike) -> Array:
    """abs(x). Its slope at 0 is 1."""
    return abs(as_array(x))


@entrywise
def invert(x: ArrayLike) -> Array:
    """~x."""
    return ~as_array(x)
