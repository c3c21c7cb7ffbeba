"""The interface of `Array` that indexing and arithmetic are written against.

`_array` imports those modules for its operators, so they name this protocol and not the class.
"""

from collections.abc import Callable
from typing import Any, Protocol, TypeVar

from numpy.typing import DTypeLike

from ._dtypes import DType

A = TypeVar("A", bound="Operand")


class Operand(Protocol):
    @property
    def dtype(self) -> DType: ...
    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def ndim(self) -> int: ...
    @property
    def size(self) -> int: ...

    def astype(self: A, dtype: DTypeLike) -> A: ...
    def reshape(self: A, shape: Any) -> A: ...

    def _apply(self: A, function: Callable[..., int], *arguments: Any) -> A:
        """Calls a function of the ABI on this array and `arguments`, whose result has its type."""

    def _convert(self: A, data: Any, dtype: DType | None = None) -> A:
        """`data` as an array in the same context."""

    def _select(self: A, if_true: Any, if_false: Any) -> A:
        """`where`, with this array as the mask."""

    def _compress(self: A) -> A:
        """The flat positions at which this mask is true."""

    def __add__(self: A, other: Any, /) -> A: ...
    def __mul__(self: A, other: Any, /) -> A: ...
    def __floordiv__(self: A, other: Any, /) -> A: ...
    def __mod__(self: A, other: Any, /) -> A: ...
    def __and__(self: A, other: Any, /) -> A: ...
    def __rshift__(self: A, other: Any, /) -> A: ...
    def __lt__(self: A, other: Any, /) -> A: ...
    def __eq__(self: A, other: object, /) -> A: ...  # type: ignore[override]
