"""What the Array API standard asks of a namespace beside its arithmetic: types and devices."""

import dataclasses
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from . import _abi as abi
from ._array import Array, ArrayLike
from ._context import Context, default_context, open_contexts
from ._creation import chosen_context
from ._dtypes import CODES, HOST_SCALARS, DType, as_dtype, int64, promote_types, type_beside
from ._errors import ArgumentError, DTypeError
from ._operands import as_array, context_for
from ._small_arrays import SmallArray


@dataclasses.dataclass(frozen=True)
class FloatInfo:
    """The limits of a float type."""

    bits: int
    eps: float
    max: float
    min: float
    smallest_normal: float
    tiny: float
    dtype: DType


@dataclasses.dataclass(frozen=True)
class IntegerInfo:
    """The limits of an integer type."""

    bits: int
    max: int
    min: int
    dtype: DType


def _type_of(thing: Any, kinds: str = "biuf") -> DType:
    dtype = as_dtype(thing.dtype if isinstance(thing, Array | SmallArray | np.ndarray) else thing)
    if dtype.kind not in kinds:
        raise DTypeError(f"{dtype} has no such limits; finfo is for floats, and iinfo for integers")
    return dtype


def finfo(dtype: DTypeLike | Array, /) -> FloatInfo:
    """The limits of a float type, or of an array's, as Python's numbers."""
    info = np.finfo(found := _type_of(dtype, "f"))
    limits = info.eps, info.max, info.min, info.smallest_normal, info.smallest_normal
    eps, greatest, least, normal, tiny = map(float, limits)
    return FloatInfo(info.bits, eps, greatest, least, normal, tiny, found)


def iinfo(dtype: DTypeLike | Array, /) -> IntegerInfo:
    """The limits of an integer type, or of an array's."""
    info = np.iinfo(found := _type_of(dtype, "iu"))
    return IntegerInfo(info.bits, info.max, info.min, found)


def isdtype(dtype: DTypeLike, kind: Any) -> bool:
    """Whether `dtype` is a type, is of a kind such as "real floating", or is one of a tuple."""
    return np.isdtype(np.dtype(dtype), kind)


def can_cast(source: DTypeLike | Array, to: DTypeLike, /) -> bool:
    """Whether `source`, a type or an array, promotes to the type `to`."""
    return np.can_cast(_type_of(source), as_dtype(to))


def result_type(*operands: Any) -> DType:
    """The type in which Tuff would combine these arrays, types and numbers."""
    if not operands:
        raise ArgumentError("result_type takes at least one array or type")
    has_array = any(isinstance(x, Array) for x in operands)
    floats = context_for(*operands).default_float if has_array else as_dtype(float)
    dtype = as_dtype(bool)
    for x in sorted(operands, key=lambda x: isinstance(x, HOST_SCALARS)):
        is_number = isinstance(x, HOST_SCALARS)
        dtype = (
            type_beside(x, dtype, floats)
            if is_number
            else promote_types(dtype, _type_of(x), floats)
        )
    return dtype


def astype(
    x: ArrayLike, dtype: DTypeLike, /, *, copy: bool = True, device: Context | None = None
) -> Array:
    """`x.astype(dtype)`, in the context `device`. Unless `copy` is true, it may be `x` itself."""
    converted = as_array(x).astype(dtype)
    if device is not None:
        converted = converted.to_device(device)
    return converted.copy() if copy and converted is x else converted


class __array_namespace_info__:
    """What Tuff can do, and its devices and types. A device is a `Context`."""

    def capabilities(self) -> dict[str, Any]:
        """Shapes may depend on values, except under `vmap` and `freeze`."""
        return {
            "boolean indexing": True,
            "data-dependent shapes": True,
            "max dimensions": abi.TUFF_MAX_RANK,
        }

    def default_device(self) -> Context:
        """The default context."""
        return default_context()

    def devices(self) -> tuple[Context, ...]:
        """The default context, and then the others that are open."""
        return tuple(dict.fromkeys([default_context(), *open_contexts()]))

    def default_dtypes(self, *, device: Context | None = None) -> dict[str, DType]:
        """The types that host numbers and positions take."""
        floats = (chosen_context(None, device) or default_context()).default_float
        return {"real floating": floats, "integral": int64, "indexing": int64}

    def dtypes(self, *, device: Context | None = None, kind: Any = None) -> dict[str, DType]:
        """The standard's types by name, which leave out float16; or those of a kind."""
        chosen_context(None, device)
        listed = (dtype for dtype in CODES if kind is None or isdtype(dtype, kind))
        return {dtype.name: dtype for dtype in listed if dtype != np.float16}
