"""Python values as the C ABI wants them, with the checks that ctypes leaves out."""

import ctypes
import operator
from collections.abc import Iterable
from typing import Any, SupportsIndex, TypeAlias, TypeVar

from . import _abi as abi
from ._errors import ArgumentError, ShapeError, check, valid

Ints: TypeAlias = SupportsIndex | Iterable[SupportsIndex]
Struct = TypeVar("Struct", bound=ctypes.Structure)


def sized(struct: type[Struct], **fields: Any) -> Struct:
    return struct(size=ctypes.sizeof(struct), **fields)


def unsigned(value: SupportsIndex, name: str, bits: int = 64) -> int:
    """ctypes would wrap a number that is out of range."""
    number = operator.index(value)
    if not 0 <= number < 1 << bits:
        raise ArgumentError(f"{name} is {number}; it must be from 0 to 2**{bits} - 1")
    return number


def signed(value: SupportsIndex, name: str) -> int:
    number = operator.index(value)
    if not -(1 << 63) <= number < 1 << 63:
        raise ArgumentError(f"{name} is {number}; it must fit in 64 bits")
    return number


def int_tuple(values: Ints) -> tuple[int, ...]:
    """One integer or several, as NumPy takes a shape or axes."""
    if type(values) is int:
        return (values,)
    is_sequence = type(values) is tuple or type(values) is list
    if is_sequence or (isinstance(values, Iterable) and getattr(values, "shape", None) != ()):
        return tuple(map(operator.index, values))  # type: ignore[arg-type]
    return (operator.index(values),)  # type: ignore[arg-type]


NO_AXES_IN_BODY = (
    ". A value of a body is one lane's scalar; work along axes before or after it, or use scan or "
    "iterate, under vmap if each element has its own loop"
)


def axis_index(axis: SupportsIndex, rank: int) -> int:
    number = operator.index(axis)
    if not -rank <= number < rank:
        hint = "" if rank else NO_AXES_IN_BODY
        raise ShapeError(f"axis {number} is out of range for an array of rank {rank}{hint}")
    return number % rank


def axes_list(axes: Ints | None, rank: int) -> tuple[Any, int]:
    """A C list of axes and its length; None stands for all."""
    listed = range(rank) if axes is None else [axis_index(a, rank) for a in int_tuple(axes)]
    return (ctypes.c_int64 * len(listed))(*listed), len(listed)


def dims_list(shape: Ints) -> tuple[Any, int]:
    dims = [unsigned(dim, "a dimension") for dim in int_tuple(shape)]
    return (ctypes.c_uint64 * len(dims))(*dims), len(dims)


def text(string: str) -> bytes:
    if "\0" in string:
        raise ArgumentError(f"{string!r} holds a NUL character; remove it")
    return string.encode(errors="backslashreplace")


def take_blob(blob: int) -> bytes:
    """The contents of a blob that a call has just returned, which is then released."""
    valid(blob)
    try:
        size = ctypes.c_uint64()
        check(abi.tuff_blob_size(blob, size))
        contents = ctypes.create_string_buffer(size.value)
        check(abi.tuff_blob_read(blob, contents, size.value))
        return contents.raw
    finally:
        abi.tuff_release(blob)


def choice(options: dict[str, int], chosen: str, name: str) -> int:
    if chosen not in options:
        raise ArgumentError(f"{name} is {chosen!r}; it must be one of {', '.join(options)}")
    return options[chosen]
