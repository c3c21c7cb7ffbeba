"""The operators, under the names that NumPy has for them."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from ._array import Array, ArrayLike, convert
from ._dtypes import HOST_SCALARS, type_beside
from ._operands import as_array, context_for


def _operate(operation: Callable[[Any, Any], Array], a: ArrayLike, b: ArrayLike) -> Array:
    if type(a) is Array and type(b) in (Array, float, int):
        return operation(a, b)
    context = context_for(a, b)
    if isinstance(a, HOST_SCALARS) and not isinstance(b, HOST_SCALARS):
        if isinstance(a, np.integer):
            b = convert(context, b)
            b = b.astype(type_beside(a, b.dtype))
        # A NumPy scalar would hand the operation back to NumPy.
        a = a.item() if isinstance(a, np.generic) else a
    else:
        a = convert(context, a)
    return operation(a, b if isinstance(b, HOST_SCALARS) else convert(context, b))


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
    """a / b. Integers are divided as float64."""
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


def negative(x: ArrayLike) -> Array:
    """-x."""
    return -as_array(x)


def positive(x: ArrayLike) -> Array:
    """+x."""
    return as_array(x)


def absolute(x: ArrayLike) -> Array:
    """abs(x). Its slope at 0 is 1."""
    return abs(as_array(x))


def invert(x: ArrayLike) -> Array:
    """~x."""
    return ~as_array(x)
