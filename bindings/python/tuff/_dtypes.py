"""The element types, which are NumPy's own, and host data in them."""

import enum
import functools
import math
import sys
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _abi as abi
from ._errors import ArgumentError, DTypeError, ShapeError

DType: TypeAlias = np.dtype[Any]

bool_: DType = np.dtype(np.bool_)
int8: DType = np.dtype(np.int8)
uint8: DType = np.dtype(np.uint8)
int16: DType = np.dtype(np.int16)
uint16: DType = np.dtype(np.uint16)
int32: DType = np.dtype(np.int32)
uint32: DType = np.dtype(np.uint32)
int64: DType = np.dtype(np.int64)
uint64: DType = np.dtype(np.uint64)
float16: DType = np.dtype(np.float16)
float32: DType = np.dtype(np.float32)
float64: DType = np.dtype(np.float64)

CODES = {
    bool_: abi.TUFF_BOOL,
    int8: abi.TUFF_I8,
    uint8: abi.TUFF_U8,
    int16: abi.TUFF_I16,
    uint16: abi.TUFF_U16,
    int32: abi.TUFF_I32,
    uint32: abi.TUFF_U32,
    int64: abi.TUFF_I64,
    uint64: abi.TUFF_U64,
    float16: abi.TUFF_F16,
    float32: abi.TUFF_F32,
    float64: abi.TUFF_F64,
}
BY_CODE = {code: dtype for dtype, code in CODES.items()}

# The usual ways to name them.
_BY_NAME: dict[Any, DType] = {name: d for d in CODES for name in (d, d.type)}

EXACT_IN_A_DOUBLE = 2**53
HOST_SCALARS = (float, int, np.floating, np.integer, np.bool_)


def as_dtype(dtype: DTypeLike) -> DType:
    """One of the objects above, so that `is` can compare it."""
    try:
        found = _BY_NAME.get(dtype)
        return _BY_NAME[np.dtype(dtype).newbyteorder("=")] if found is None else found
    except (KeyError, TypeError):
        raise DTypeError(
            f"Tuff has no type {getattr(dtype, '__name__', dtype)}; "
            f"choose a dtype from {', '.join(map(str, CODES))}"
        ) from None


def promote_types(a: DType, b: DType, default_float: DType = float64) -> DType:
    """NumPy's common type, but `default_float` where that is float64 and neither type is."""
    if a is b:
        return a
    common = as_dtype(np.promote_types(a, b))
    return default_float if common is float64 and a is not float64 and b is not float64 else common


def answer(question: Callable[[Any], Any], scalar: Any) -> Any:
    """`question(scalar)`. A frozen function's number stays an input while the answer holds."""
    return scalar._answer(question) if hasattr(type(scalar), "_answer") else question(scalar)


def type_beside(scalar: Any, dtype: DType, default_float: DType) -> DType:
    """The type for a host scalar and an array: the array's, unless that is of a lower kind.

    A NumPy integer widens an integer type, as in NumPy, but never to a float.
    """
    if dtype.kind == "f" or isinstance(scalar, bool | np.bool_):
        return dtype
    if isinstance(scalar, float | np.floating):
        return default_float
    if dtype is bool_:
        return int64
    if issubclass(kind := answer(type, scalar), np.integer):
        common = np.promote_types(dtype, kind)
        return dtype if common.kind == "f" else as_dtype(common)
    return dtype


class Fit(enum.Enum):
    """What rounding to a float type does to a number."""

    WHOLE = enum.auto()
    SUBNORMAL = enum.auto()
    ZERO = enum.auto()
    INFINITE = enum.auto()


def _fit(least_normal: float, zero: float, infinite: float, number: Any) -> Fit:
    size = abs(float(number))
    if infinite <= size < math.inf:
        return Fit.INFINITE
    if 0 < size < least_normal:
        return Fit.ZERO if size <= zero else Fit.SUBNORMAL
    return Fit.WHOLE


FIT_IN = {
    float16: functools.partial(_fit, 2.0**-14, 2.0**-25, 2.0**16 - 2.0**4),
    float32: functools.partial(_fit, 2.0**-126, 2.0**-150, 2.0**128 - 2.0**103),
}


def host_array(
    data: Any, dtype: DTypeLike | None = None, default_float: DType = float64
) -> NDArray[Any]:
    """The data in one of Tuff's types, contiguous, aligned and in this machine's byte order.

    Python's floats, and lists of floats, have no type of their own and take `default_float`.
    """
    if type(data) is np.ndarray and data.dtype in CODES and (dtype is None or data.dtype is dtype):
        return _packed(data)
    # Naming np.ma would import it, which takes longer than a first result does.
    if "numpy.ma" in sys.modules and isinstance(data, np.ma.MaskedArray):
        raise DTypeError("Tuff has no masked arrays; pass data.filled(value)")
    if hasattr(data, "__dlpack__") and not hasattr(data, "__array__"):
        data = np.from_dlpack(data)
    try:
        given = np.asarray(data)
    except ValueError as error:
        raise ShapeError(f"the data is not a rectangular array: {error}") from None
    wanted = as_dtype(given.dtype if dtype is None else dtype)
    if dtype is None and wanted is float64 and is_untyped(data):
        wanted = default_float
    if wanted.kind in "iu" and given.dtype.kind in "fO" and not isinstance(data, np.ndarray):
        # NumPy has rounded, or could not hold, a list's integers from 2**63 up.
        given = np.asarray(data, object)
    if given.dtype.kind not in "biufO" or (given.dtype.kind == "O" and not _holds_numbers(given)):
        raise DTypeError(f"the data has type {given.dtype}; Tuff takes real numbers")
    if wanted.kind in "iu" and not np.can_cast(given.dtype, wanted):
        _check_fits(given, wanted)
    return _packed(np.asarray(given, wanted, "C"))


class Untyped(np.ndarray[Any, Any]):
    """The numbers of a list, as one array that has not met a context yet."""


def is_untyped(data: Any) -> bool:
    return isinstance(data, float | list | tuple | Untyped) and not isinstance(data, np.generic)


def _packed(host: NDArray[Any]) -> NDArray[Any]:
    flags = host.flags
    return host if flags.c_contiguous and flags.aligned else host.copy()


def _holds_numbers(objects: NDArray[Any]) -> bool:
    return all(isinstance(item, HOST_SCALARS) for item in objects.flat)


def _check_fits(values: NDArray[Any], dtype: DType) -> None:
    limits = np.iinfo(dtype)
    with np.errstate(invalid="ignore", over="ignore"):
        fits = np.asarray((values % 1 == 0) & (values >= limits.min) & (values < limits.max + 1))
    if not fits.all():
        raise ArgumentError(
            f"{dtype} cannot hold {values[~fits].flat[0]}; choose another type, or use astype"
        )
