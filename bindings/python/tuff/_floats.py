"""More functions of each element: angles, tests of floats, and the parts of a real number."""

import math

import numpy as np

from . import _abi as abi
from ._array import Array, ArrayLike, apply
from ._composite import entrywise
from ._dtypes import float16, float32
from ._elementwise import copysign, isinf, isnan, trunc, where
from ._operands import apply_promoted, as_array, as_float, float_function, promote


def sinc(x: ArrayLike) -> Array:
    """sin(pi * x) / (pi * x), which is 1 at 0. Its derivatives are accurate there too."""
    return float_function(abi.tuff_sinc, x)


def logaddexp(a: ArrayLike, b: ArrayLike) -> Array:
    """log(exp(a) + exp(b)), in which no exponential overflows."""
    return apply_promoted(abi.tuff_logaddexp, a, b, floating=True)


def nextafter(a: ArrayLike, b: ArrayLike) -> Array:
    """The float next to a, towards b."""
    return apply_promoted(abi.tuff_nextafter, a, b, floating=True)


@entrywise
def signbit(x: ArrayLike) -> Array:
    """Whether the sign bit is set, as it is in -0.0."""
    return apply(abi.tuff_signbit, as_float(x))


@entrywise
def nan_to_num(
    x: ArrayLike,
    *,
    nan: ArrayLike = 0.0,
    posinf: ArrayLike | None = None,
    neginf: ArrayLike | None = None,
) -> Array:
    """`x`, with these in place of NaN and the infinities; by default 0 and the type's limits."""
    x = as_array(x)
    if x.dtype.kind != "f":
        return x.copy()
    top = float(np.finfo(x.dtype).max)
    others = nan, top if posinf is None else posinf, -top if neginf is None else neginf
    return x._apply(abi.tuff_nan_to_num, *(x._convert(other, x.dtype) for other in others))


@entrywise
def isclose(
    a: ArrayLike,
    b: ArrayLike,
    rtol: ArrayLike = 1e-5,
    atol: ArrayLike = 1e-8,
    equal_nan: bool = False,
) -> Array:
    """Whether abs(a - b) <= atol + rtol * abs(b). An infinity is close only to itself."""
    a, b = promote(a, b, floating=True)
    # The tolerances would vanish in float16.
    dtype = float32 if a.dtype is float16 else a.dtype
    operands = (a._convert(x, dtype) for x in (a, b, rtol, atol))
    return apply(abi.tuff_isclose, *operands, bool(equal_nan))


def allclose(
    a: ArrayLike,
    b: ArrayLike,
    rtol: ArrayLike = 1e-5,
    atol: ArrayLike = 1e-8,
    equal_nan: bool = False,
) -> Array:
    """Whether `isclose` holds everywhere, as an array of rank 0."""
    return isclose(a, b, rtol, atol, equal_nan).all()


@entrywise
def fmin(a: ArrayLike, b: ArrayLike) -> Array:
    """The lesser of a and b, or the one that is not NaN."""
    a, b = promote(a, b)
    return where(isnan(a) | (b < a), b, a)


@entrywise
def fmax(a: ArrayLike, b: ArrayLike) -> Array:
    """The greater of a and b, or the one that is not NaN."""
    a, b = promote(a, b)
    return where(isnan(a) | (b > a), b, a)


@entrywise
def heaviside(x: ArrayLike, at_zero: ArrayLike) -> Array:
    """0 where x is negative, 1 where it is positive, and `at_zero` where it is 0."""
    x, at_zero = promote(x, at_zero, floating=True)
    return where(x == 0, at_zero, where(isnan(x), x, (x > 0).astype(x.dtype)))


def modf(x: ArrayLike) -> tuple[Array, Array]:
    """The fraction and the whole part, both with the sign of x."""
    x = as_float(x)
    whole = trunc(x)
    return copysign(where(isinf(x), 0, x - whole), x), whole


@entrywise
def deg2rad(x: ArrayLike) -> Array:
    """Degrees as radians."""
    return as_float(x) * (math.pi / 180)


@entrywise
def rad2deg(x: ArrayLike) -> Array:
    """Radians as degrees."""
    return as_float(x) * (180 / math.pi)


@entrywise
def real(x: ArrayLike) -> Array:
    """x itself, since every type is real. It is also the conjugate."""
    return as_array(x).copy()


@entrywise
def imag(x: ArrayLike) -> Array:
    """Zeros, since every type is real."""
    return apply(abi.tuff_full_like, as_array(x), 0.0)
