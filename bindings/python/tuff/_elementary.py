"""Functions of floats. They take integers as the context's `default_float`."""

from . import _abi as abi
from ._array import Array, ArrayLike
from ._operands import apply_promoted, float_function


def exp(x: ArrayLike) -> Array:
    """e**x."""
    return float_function(abi.tuff_exp, x)


def exp2(x: ArrayLike) -> Array:
    """2**x."""
    return float_function(abi.tuff_exp2, x)


def expm1(x: ArrayLike) -> Array:
    """e**x - 1, accurate near 0."""
    return float_function(abi.tuff_expm1, x)


def log(x: ArrayLike) -> Array:
    """The natural logarithm."""
    return float_function(abi.tuff_log, x)


def log2(x: ArrayLike) -> Array:
    """The logarithm to base 2."""
    return float_function(abi.tuff_log2, x)


def log10(x: ArrayLike) -> Array:
    """The logarithm to base 10."""
    return float_function(abi.tuff_log10, x)


def log1p(x: ArrayLike) -> Array:
    """log(1 + x), accurate near 0."""
    return float_function(abi.tuff_log1p, x)


def sin(x: ArrayLike) -> Array:
    """The sine."""
    return float_function(abi.tuff_sin, x)


def cos(x: ArrayLike) -> Array:
    """The cosine."""
    return float_function(abi.tuff_cos, x)


def tan(x: ArrayLike) -> Array:
    """The tangent."""
    return float_function(abi.tuff_tan, x)


def arcsin(x: ArrayLike) -> Array:
    """The inverse sine."""
    return float_function(abi.tuff_asin, x)


def arccos(x: ArrayLike) -> Array:
    """The inverse cosine."""
    return float_function(abi.tuff_acos, x)


def arctan(x: ArrayLike) -> Array:
    """The inverse tangent."""
    return float_function(abi.tuff_atan, x)


def sinh(x: ArrayLike) -> Array:
    """The hyperbolic sine."""
    return float_function(abi.tuff_sinh, x)


def cosh(x: ArrayLike) -> Array:
    """The hyperbolic cosine."""
    return float_function(abi.tuff_cosh, x)


def tanh(x: ArrayLike) -> Array:
    """The hyperbolic tangent."""
    return float_function(abi.tuff_tanh, x)


def arcsinh(x: ArrayLike) -> Array:
    """The inverse hyperbolic sine."""
    return float_function(abi.tuff_asinh, x)


def arccosh(x: ArrayLike) -> Array:
    """The inverse hyperbolic cosine."""
    return float_function(abi.tuff_acosh, x)


def arctanh(x: ArrayLike) -> Array:
    """The inverse hyperbolic tangent."""
    return float_function(abi.tuff_atanh, x)


def sqrt(x: ArrayLike) -> Array:
    """The square root."""
    return float_function(abi.tuff_sqrt, x)


def cbrt(x: ArrayLike) -> Array:
    """The cube root."""
    return float_function(abi.tuff_cbrt, x)


def rsqrt(x: ArrayLike) -> Array:
    """1 / sqrt(x)."""
    return float_function(abi.tuff_rsqrt, x)


def erf(x: ArrayLike) -> Array:
    """The error function."""
    return float_function(abi.tuff_erf, x)


def erfinv(x: ArrayLike) -> Array:
    """The inverse error function."""
    return float_function(abi.tuff_erfinv, x)


def lgamma(x: ArrayLike) -> Array:
    """log(abs(gamma(x)))."""
    return float_function(abi.tuff_lgamma, x)


def sigmoid(x: ArrayLike) -> Array:
    """1 / (1 + e**-x)."""
    return float_function(abi.tuff_sigmoid, x)


def softplus(x: ArrayLike) -> Array:
    """log(1 + e**x)."""
    return float_function(abi.tuff_softplus, x)


def rint(x: ArrayLike) -> Array:
    """Rounds to the nearest whole number, and a tie to the even one."""
    return float_function(abi.tuff_rint, x)


def arctan2(y: ArrayLike, x: ArrayLike) -> Array:
    """The angle of the point (x, y)."""
    return apply_promoted(abi.tuff_atan2, y, x, floating=True)


def hypot(x: ArrayLike, y: ArrayLike) -> Array:
    """sqrt(x**2 + y**2), without overflow or underflow on the way."""
    return apply_promoted(abi.tuff_hypot, x, y, floating=True)


def fma(a: ArrayLike, b: ArrayLike, c: ArrayLike) -> Array:
    """a * b + c, rounded once where the device can."""
    return apply_promoted(abi.tuff_fma, a, b, c, floating=True)
