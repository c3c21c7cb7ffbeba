"""The operators and methods that `Vector` and `Matrix` share with arrays."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _numpy_dispatch
from ._array import Array, convert, promote_in
from ._composite import Composite, map_arrays, map_entries
from ._context import Context
from ._dtypes import DType, as_dtype
from ._errors import StateError
from ._operands import context_among, context_for
from ._shapes import broadcast_to, stack

Self = TypeVar("Self", bound="SmallArray")


def _operator(operation: Callable[[Any, Any], Any]) -> Callable[[Self, Any], Self]:
    def method(a: Self, b: Any) -> Self:
        result: Self = map_entries(operation, a, b)
        return result

    return method


def _reflected(operation: Callable[[Any, Any], Any]) -> Callable[[Self, Any], Self]:
    return _operator(lambda a, b: operation(b, a))


def _equality(operation: Callable[[Any, Any], Any]) -> Callable[[Self, Any], Self]:
    def method(a: Self, b: Any) -> Any:
        # Python then compares identities, so `v == None` is False, as for an array.
        return NotImplemented if b is None or isinstance(b, str) else map_entries(operation, a, b)

    return method


class SmallArray(Composite):
    __array_function__ = _numpy_dispatch.call_function

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        is_plain = method == "__call__" and not options and ufunc.nout == 1 and not ufunc.signature
        if is_plain and context_among(inputs) is None:
            # Host data stays on the host, and so can still meet any context.
            return map_entries(ufunc, *inputs)
        return _numpy_dispatch.call_ufunc(self, ufunc, method, *inputs, **options)

    def __array_namespace__(self, /, *, api_version: str | None = None) -> Any:
        return self.to_array().__array_namespace__(api_version=api_version)

    def __dlpack__(self, **options: Any) -> Any:
        return self.to_array().__dlpack__(**options)

    def __dlpack_device__(self) -> tuple[int, int]:
        return self.to_array().__dlpack_device__()

    def to_array(self) -> Array:
        """The entries, broadcast, along new last axes: one for a vector, and two for a matrix."""
        return self._as_tuff_array(context_for(self), None)

    def _as_tuff_array(self, context: Context, dtype: DTypeLike | None) -> Array:
        context = context_among([self]) or context
        if context._recording.depth:
            raise StateError(
                f"a lane of a body has no axes, so a {type(self).__name__} cannot become an array "
                "there; use its components, its own methods, or elementwise functions"
            )
        whole = stack(self._spread(context, dtype)._entries, -1)
        return whole if len(self._axes) == 1 else whole.reshape(whole.shape[:-1] + self._axes)

    def _spread(self: Self, context: Context, dtype: DTypeLike | None = None) -> Self:
        """The same, with entries that are arrays of one type and one shape."""
        if dtype is None:
            arrays = promote_in(context, self._entries)
        else:
            arrays = [convert(context, entry, as_dtype(dtype)) for entry in self._entries]
        shape = self._with_entries(arrays)._entry_shape
        spread: Self = self._with_entries([broadcast_to(array, shape) for array in arrays])
        return spread

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if context_among([self]) is None:
            entries = np.stack(np.broadcast_arrays(*self._entries), -1)
            return np.asarray(entries.reshape(entries.shape[:-1] + self._axes), dtype)
        array = self.to_array()
        host = np.asarray(array.numpy(), dtype)
        if host.dtype.kind not in "biu":
            array._note_conversion()
        return host

    def __getattr__(self, name: str) -> Any:
        """Any other attribute of an array is that of `to_array()`."""
        if name.startswith("_") or name in ("handle", "label") or not hasattr(Array, name):
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        return getattr(self.to_array(), name)

    def __bool__(self) -> bool:
        return bool(self.to_array())

    @property
    def context(self) -> Context:
        """The context of its arrays, or else the default one."""
        return context_for(self)

    @property
    def dtype(self) -> DType:
        """The type of `to_array()`."""
        return promote_in(self.context, self._entries)[0].dtype

    @property
    def ndim(self) -> int:
        """The number of axes of `to_array()`."""
        return len(self._entry_shape + self._axes)

    @property
    def size(self) -> int:
        """The number of elements of `to_array()`."""
        return math.prod(self._entry_shape + self._axes)

    def astype(self: Self, dtype: DTypeLike) -> Self:
        """Converts each entry."""
        context = self.context
        converted: Self = map_arrays(lambda x: convert(context, x).astype(dtype), self)
        return converted

    def view(self: Self, dtype: DTypeLike) -> Self:
        """The bits of each entry, as another type of the same size."""
        context = self.context
        viewed: Self = map_arrays(lambda x: convert(context, x).view(dtype), self)
        return viewed

    def map(self: Self, function: Callable[..., Any], *others: Any) -> Self:
        """Applies `function` to each entry, and to that of each of `others`."""
        mapped: Self = map_entries(function, self, *others)
        return mapped

    __add__, __radd__ = _operator(operator.add), _reflected(operator.add)
    __sub__, __rsub__ = _operator(operator.sub), _reflected(operator.sub)
    __mul__, __rmul__ = _operator(operator.mul), _reflected(operator.mul)
    __truediv__, __rtruediv__ = _operator(operator.truediv), _reflected(operator.truediv)
    __floordiv__, __rfloordiv__ = _operator(operator.floordiv), _reflected(operator.floordiv)
    __mod__, __rmod__ = _operator(operator.mod), _reflected(operator.mod)
    __pow__, __rpow__ = _operator(operator.pow), _reflected(operator.pow)
    __and__, __rand__ = _operator(operator.and_), _reflected(operator.and_)
    __or__, __ror__ = _operator(operator.or_), _reflected(operator.or_)
    __xor__, __rxor__ = _operator(operator.xor), _reflected(operator.xor)
    __lshift__, __rlshift__ = _operator(operator.lshift), _reflected(operator.lshift)
    __rshift__, __rrshift__ = _operator(operator.rshift), _reflected(operator.rshift)
    __lt__, __le__ = _operator(operator.lt), _operator(operator.le)
    __gt__, __ge__ = _operator(operator.gt), _operator(operator.ge)
    __eq__ = _equality(operator.eq)  # type: ignore[assignment]
    __ne__ = _equality(operator.ne)  # type: ignore[assignment]
    __hash__ = object.__hash__

    def __divmod__(self: Self, divisor: Any) -> tuple[Self, Self]:
        return self // divisor, self % divisor

    def __neg__(self: Self) -> Self:
        return self.map(operator.neg)

    def __pos__(self: Self) -> Self:
        return self

    def __abs__(self: Self) -> Self:
        return self.map(abs)

    def __invert__(self: Self) -> Self:
        return self.map(lambda x: not x if isinstance(x, bool) else ~x)

    def __rmatmul__(self, other: Any) -> Array:
        return operator.matmul(*promote_in(context_for(other, self), (other, self)))  # type: ignore[no-any-return]
