"""The operators that NumPy defines otherwise than the C ABI does. Operands have one type."""

from typing import Any

from . import _abi as abi
from ._errors import suspect_negative_powers
from ._protocols import A

# The powers of floats that are multiplied out. More products could exceed the 4 ULP that pow keeps.
BY_PRODUCTS = (2, 3, 4, 5, -1)


def _is_zero(x: A) -> A:
    return x == 0  # type: ignore[comparison-overlap]


def remainder(a: A, b: A) -> A:
    rest = a._apply(abi.tuff_floor_rem, b)
    return rest if a.dtype.kind == "f" else _is_zero(b)._select(0, rest)


def power(base: A, exponent: A) -> A:
    if base.dtype.kind == "f":
        return base._apply(abi.tuff_pow, exponent)
    result, square = base._convert(1, base.dtype), base
    if exponent.dtype.kind == "i":
        # A negative exponent is not known yet. As an index, it makes reading the result fail.
        suspect_negative_powers()
        index = (exponent < 0)._select(exponent, 0)
        result = base._convert([1], base.dtype)._apply(abi.tuff_gather, index)
    for bit in range(8 * base.dtype.itemsize):
        result = _is_zero((exponent >> bit) & 1)._select(result, result * square)
        square = square * square
    return result


def power_of_number(base: A, exponent: Any) -> A:
    if base.dtype.kind != "f":
        if -(2**63) <= exponent < 2**63:
            return base._apply(abi.tuff_powi, int(exponent))
    elif exponent == 0.5:
        return base._apply(abi.tuff_sqrt)
    elif exponent in BY_PRODUCTS:
        return base._apply(abi.tuff_powi, int(exponent))
    return power(base, base._convert(exponent, base.dtype))
