"""The operators that Python defines otherwise than C does. Operands have one type."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from . import _abi as abi
from ._errors import ArgumentError

if TYPE_CHECKING:
    from ._array import Array


def _truncated_remainder(a: Array, b: Array) -> tuple[Array, Array]:
    """C's remainder, and where it has the wrong sign for Python."""
    rest = a._apply(abi.tuff_rem, b)
    return rest, (rest != 0) & ((rest < 0) != (b < 0))


def remainder(a: Array, b: Array) -> Array:
    rest, is_opposed = _truncated_remainder(a, b)
    floored = is_opposed._select(rest + b, rest)
    if a.dtype.kind != "f":
        return (b == 0)._select(0, floored)
    # -(0 - x) and x + 0 settle the sign of a zero, and keep the derivative.
    return (b < 0)._select(-(0.0 - floored), floored + 0.0)


def floor_divide(a: Array, b: Array) -> Array:
    rest, is_opposed = _truncated_remainder(a, b)
    if a.dtype.kind != "f":
        return a._apply(abi.tuff_div, b) - (is_opposed & (b != 0))
    whole = ((a - rest) / b - is_opposed)._apply(abi.tuff_rint)
    quotient = a / b
    return ((b == 0) | (whole == 0))._select(quotient * (b == 0), whole)._apply(abi.tuff_detach)


def power(base: Array, exponent: Array) -> Array:
    if base.dtype.kind == "f":
        return base._apply(abi.tuff_pow, exponent)
    result, square = base._convert(1, base.dtype), base
    for bit in range(8 * base.dtype.itemsize):
        result = ((exponent >> bit) & 1 == 1)._select(result * square, result)
        square = square * square
    # NumPy refuses a negative exponent, which is not known yet here: the power is truncated.
    return ((exponent < 0) & (abs(base) != 1))._select(0, result)


def power_of_number(base: Array, exponent: Any) -> Array:
    is_float = base.dtype.kind == "f"
    if is_float and exponent == 0.5:
        return base._apply(abi.tuff_sqrt)
    if is_float and exponent == -1:
        return 1.0 / base
    if is_float and exponent not in (2, 3, 4):
        return power(base, base._convert(exponent, base.dtype))
    if exponent < 0:
        raise ArgumentError("an integer has no negative power; convert it with astype")
    if exponent == 0:
        return base._apply(abi.tuff_full_like, 1.0)
    result = base
    for bit in f"{int(exponent):b}"[1:]:
        result = result * result * base if bit == "1" else result * result
    return result
