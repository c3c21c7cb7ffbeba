"""Selection, rounding, logic and bits."""

from collections.abc import Callable

from . import _abi as abi
from ._array import Array, ArrayLike, Function, Operator, apply, short_path
from ._composite import Composite, entrywise, has_composite, map_arrays
from ._dtypes import bool_
from ._marshal import signed
from ._operands import apply_promoted, as_array, as_float, as_mask, context_for, promote


def where(mask: ArrayLike, if_true: ArrayLike, if_false: ArrayLike) -> Array:
    """`if_true` where `mask` is true, else `if_false`. The other never reaches a derivative."""
    if (
        isinstance(if_true, Composite)
        or isinstance(if_false, Composite)
        or isinstance(mask, Composite)
    ):
        return map_arrays(where, mask, if_true, if_false)  # type: ignore[no-any-return]
    if type(mask) is not Array or mask._dtype is not bool_:
        mask = as_mask(context_for(mask, if_true, if_false), mask)
    return mask._select(if_true, if_false)


def _extreme(
    function: Function, op: int, on_bools: Function
) -> tuple[Operator, Callable[[ArrayLike, ArrayLike], Array]]:
    """The function for a first operand that is an array, and for one that is not."""

    def general(a: ArrayLike, b: ArrayLike) -> Array:
        if has_composite(a, b):
            return map_arrays(general, a, b)  # type: ignore[no-any-return]
        a, b = promote(a, b)
        return apply(on_bools if a._dtype is bool_ else function, a, b, dtype=a._dtype)

    reflected = short_path(function, op + abi.TUFF_OP_SCALAR_FIRST, lambda b, a: general(a, b))

    def of_host(a: ArrayLike, b: ArrayLike) -> Array:
        return reflected(b, a) if type(b) is Array else general(a, b)

    return short_path(function, op, general), of_host


_minimum, _minimum_of_host = _extreme(abi.tuff_minimum, abi.TUFF_OP_MINIMUM, abi.tuff_and)
_maximum, _maximum_of_host = _extreme(abi.tuff_maximum, abi.TUFF_OP_MAXIMUM, abi.tuff_or)


def minimum(a: ArrayLike, b: ArrayLike) -> Array:
    """The lesser of a and b. A NaN spreads, and a tie goes to a."""
    return _minimum(a, b) if type(a) is Array else _minimum_of_host(a, b)


def maximum(a: ArrayLike, b: ArrayLike) -> Array:
    """The greater of a and b. A NaN spreads, and a tie goes to a."""
    return _maximum(a, b) if type(a) is Array else _maximum_of_host(a, b)


@entrywise
def fmod(a: ArrayLike, b: ArrayLike) -> Array:
    """The remainder with the sign of a. For integers, a divisor of 0 gives 0."""
    a, b = promote(a, b)
    rest = apply(abi.tuff_rem, a, b)
    return rest if a.dtype.kind == "f" else where(b == 0, 0, rest)


@entrywise
def square(x: ArrayLike) -> Array:
    """x * x."""
    x = as_array(x)
    return x * x


@entrywise
def _round(function: Function, x: ArrayLike) -> Array:
    x = as_array(x)
    return apply(function, x, dtype=x._dtype) if x._dtype.kind == "f" else x.copy()


def floor(x: ArrayLike) -> Array:
    """Rounds down."""
    return _round(abi.tuff_floor, x)


def ceil(x: ArrayLike) -> Array:
    """Rounds up."""
    return _round(abi.tuff_ceil, x)


def trunc(x: ArrayLike) -> Array:
    """Rounds toward zero."""
    return _round(abi.tuff_trunc, x)


@entrywise
def round(x: ArrayLike, decimals: int = 0) -> Array:
    """Rounds to `decimals` places after the point, and a tie to the even digit."""
    x = as_array(x)
    if decimals == 0 or (decimals > 0 and x.dtype.kind != "f"):
        return _round(abi.tuff_rint, x)
    return as_float(x)._apply(abi.tuff_round_to, signed(decimals, "decimals")).astype(x.dtype)


@entrywise
def _logical(function: Function, *operands: ArrayLike) -> Array:
    context = context_for(*operands)
    return apply(function, *[as_mask(context, operand) for operand in operands], dtype=bool_)


def logical_and(a: ArrayLike, b: ArrayLike) -> Array:
    """Whether both are true."""
    return _logical(abi.tuff_and, a, b)


def logical_or(a: ArrayLike, b: ArrayLike) -> Array:
    """Whether either is true."""
    return _logical(abi.tuff_or, a, b)


def logical_xor(a: ArrayLike, b: ArrayLike) -> Array:
    """Whether just one is true."""
    return _logical(abi.tuff_xor, a, b)


def logical_not(x: ArrayLike) -> Array:
    """Whether x is false."""
    return _logical(abi.tuff_not, x)


@entrywise
def popcount(x: ArrayLike) -> Array:
    """The number of bits that are set, in two's complement."""
    return apply(abi.tuff_popcount, as_array(x))


@entrywise
def leading_zeros(x: ArrayLike) -> Array:
    """The number of zero bits above the highest that is set; the width, for 0."""
    return apply(abi.tuff_leading_zeros, as_array(x))


def multiply_high(a: ArrayLike, b: ArrayLike) -> Array:
    """The upper half of the full product of two integers."""
    return apply_promoted(abi.tuff_mul_high, a, b)


def round_away(x: ArrayLike) -> Array:
    """Rounds to the nearest whole number, and a tie away from zero, as C's round does."""
    return _round(abi.tuff_round, x)


@entrywise
def sign(x: ArrayLike) -> Array:
    """1 or -1; a zero or a NaN is its own sign."""
    return apply(abi.tuff_sign, as_array(x))


def copysign(a: ArrayLike, b: ArrayLike) -> Array:
    """The size of a with the sign bit of b."""
    return apply_promoted(abi.tuff_copysign, a, b, floating=True)


@entrywise
def reciprocal(x: ArrayLike) -> Array:
    """1 / x. Integers are divided as the default float."""
    return 1 / as_array(x)


@entrywise
def clip(
    x: ArrayLike,
    lower: ArrayLike | None = None,
    upper: ArrayLike | None = None,
    *,
    min: ArrayLike | None = None,
    max: ArrayLike | None = None,
) -> Array:
    """minimum(maximum(x, lower), upper); None is no bound. A NaN spreads, and a tie goes to x.

    `min` and `max` are the standard's names for the bounds.
    """
    lower, upper = min if lower is None else lower, max if upper is None else upper
    if lower is None:
        return as_array(x).copy() if upper is None else minimum(x, upper)
    return maximum(x, lower) if upper is None else apply_promoted(abi.tuff_clip, x, lower, upper)


def lerp(a: ArrayLike, b: ArrayLike, t: ArrayLike) -> Array:
    """(1 - t) * a + t * b. It is exactly a at 0 and b at 1."""
    return apply_promoted(abi.tuff_lerp, a, b, t, floating=True)


def smoothstep(start: ArrayLike, end: ArrayLike, x: ArrayLike) -> Array:
    """0 up to `start`, 1 from `end` on, and 3t^2 - 2t^3 of the share t of the way between them."""
    return apply_promoted(abi.tuff_smoothstep, start, end, x, floating=True)


@entrywise
def isnan(x: ArrayLike) -> Array:
    """Whether x is NaN."""
    return apply(abi.tuff_isnan, as_array(x))


@entrywise
def isinf(x: ArrayLike) -> Array:
    """Whether x is infinite."""
    return apply(abi.tuff_isinf, as_array(x))


@entrywise
def isfinite(x: ArrayLike) -> Array:
    """Whether x is neither infinite nor NaN."""
    return apply(abi.tuff_isfinite, as_array(x))
