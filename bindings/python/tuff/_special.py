"""Special functions that SciPy has, and that are a line or two of the elementary ones."""

import math

from ._array import Array, ArrayLike
from ._elementary import arctanh, log
from ._elementwise import where
from ._operands import as_float


def logit(p: ArrayLike) -> Array:
    """log(p / (1 - p)), the inverse of `expit`."""
    p = as_float(p)
    # Near a half the quotient is near 1, and its logarithm would lose digits.
    return where(abs(p - 0.5) < 0.25, 2 * arctanh(2 * p - 1), log(p / (1 - p)))


def entr(p: ArrayLike) -> Array:
    """-p * log(p). It is the constant 0 at 0, and -inf below."""
    p = as_float(p)
    return where(p == 0, 0, where(p < 0, -math.inf, -p * log(p)))
