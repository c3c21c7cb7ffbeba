"""Foreign calls with no `argtypes`, for the operators.

ctypes takes as long to convert two arguments as to make the call. So an array keeps its handle
converted, as its `_argument`, and the numbers that a program uses are converted once.
"""

import ctypes
from collections.abc import Callable
from typing import Any

import numpy as np

from . import _abi as abi
from ._dtypes import CODES, EXACT_IN_A_DOUBLE, FIT_IN, DType, Fit, float32

bare, brief = abi._library.bare, abi._library.brief
as_argument: Callable[[int], Any] = ctypes.c_void_p.from_param
_as_double: Callable[[float], Any] = ctypes.c_double.from_param

# Recent numbers that float32, and so float64, holds with all their digits. 0 is not among them,
# since it would stand for -0.0 too.
known_numbers: dict[float, Any] = {}
_MOST_KNOWN = 1024
# The range that both an integer type and a double hold.
_WHOLE_NUMBERS = {
    dtype: (
        max(np.iinfo(dtype).min, -EXACT_IN_A_DOUBLE),
        min(np.iinfo(dtype).max, EXACT_IN_A_DOUBLE),
    )
    for dtype in CODES
    if dtype.kind in "iu"
}


def number_argument(number: float, dtype: DType) -> Any:
    """The number as a C double, or None unless an array of `dtype` takes it as it is."""
    if dtype.kind != "f":
        least, most = _WHOLE_NUMBERS.get(dtype, (1, 0))
        is_plain = type(number) is int and least <= number <= most
        return _as_double(number) if is_plain else None
    if not number:
        return _as_double(number)
    if 1e-37 < abs(number) < 1e38 and (dtype is float32 or dtype not in FIT_IN):
        if len(known_numbers) >= _MOST_KNOWN:
            known_numbers.clear()
        argument = known_numbers[number] = _as_double(number)
        return argument
    is_plain = dtype not in FIT_IN or FIT_IN[dtype](number) is Fit.WHOLE
    return _as_double(float(number)) if is_plain else None
