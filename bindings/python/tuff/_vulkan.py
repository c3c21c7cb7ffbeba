"""What `tuff.vulkan` offers."""

from __future__ import annotations

import ctypes
import dataclasses
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from numpy.typing import DTypeLike

from . import _abi as abi
from . import _array, _callbacks, _context
from ._array import Array
from ._dtypes import CODES, as_dtype
from ._errors import check, valid
from ._marshal import Ints, int_tuple, sized, unsigned
from ._value import Owner

Release = Callable[[], object] | None


@dataclasses.dataclass(frozen=True)
class Feature:
    """A feature or a device extension that Tuff wants, as the specification spells it."""

    name: str
    is_extension: bool
    is_required: bool


@dataclasses.dataclass(frozen=True, kw_only=True)
class Device:
    """A device and one of its queues.

    `device_info` is the address of the VkDeviceCreateInfo that made it. A `get_instance_proc_addr`
    of 0 stands for that of the system's loader.
    """

    instance: int
    physical_device: int
    device: int = 0
    device_info: int = 0
    queue: int = 0
    queue_family: int = 0
    get_instance_proc_addr: int = 0

    def _struct(self) -> abi.tuff_vulkan_device:
        fields = {name: unsigned(value, name) for name, value in vars(self).items()}
        return sized(abi.tuff_vulkan_device, **fields)


def features() -> list[Feature]:
    """All that Tuff wants of a device."""
    count, info, found = ctypes.c_uint64(), sized(abi.tuff_vulkan_feature), []
    check(abi.tuff_vulkan_feature_count(count))
    for index in range(count.value):
        check(abi.tuff_vulkan_feature_describe(index, info))
        found.append(Feature(info.name.decode(), bool(info.is_extension), bool(info.is_required)))
    return found


def add_features(device: Device, *, optional: bool = True) -> object:
    """Adds what Tuff wants to the VkDeviceCreateInfo at `device_info`, before the device is made.

    That then points into the result, so keep the result for as long as it is used.
    """
    room = ctypes.create_string_buffer(abi.TUFF_VULKAN_ROOM_BYTES)
    struct = device._struct()
    check(abi.tuff_vulkan_add_features(struct, struct.device_info, bool(optional), room, len(room)))
    return room


@dataclasses.dataclass
class _Lender:
    lock: Any
    release: Release

    def __call__(self) -> None:
        if self.release:
            self.release()


class Context(_context.Context):
    """A context on the host's device, with the options of `tuff.Context`.

    Args:
        lock: Has `acquire` and `release`, and is held around each submission to the queue. No
            thread may use Tuff while it holds it.
        release: Called, on any thread, once the host may destroy the device. After `sync`, that is
            before `close` returns.
    """

    def __init__(
        self, device: Device, *, lock: Any = None, release: Release = None, **options: Any
    ) -> None:
        self._lent = device._struct(), _Lender(lock, release)
        super().__init__("vulkan", **options)

    def _create(self, name: bytes, options: abi.tuff_context_options | None) -> int:
        struct, lender = self.__dict__.pop("_lent")
        struct.payload, struct.destroy = _callbacks.lend(lender), _callbacks.call_and_destroy
        if lender.lock is not None:
            struct.lock_queue, struct.unlock_queue = _callbacks.acquire, _callbacks.release
        return abi.tuff_vulkan_context_create(struct, options)


def _describe(context: _context.Context) -> abi.tuff_vulkan_device:
    struct = sized(abi.tuff_vulkan_device)
    check(abi.tuff_vulkan_context_describe(context.handle, struct))
    return struct


def describe(context: _context.Context) -> Device:
    """The device of any Vulkan context, which lasts as long as the context does."""
    struct = _describe(context)
    return Device(
        **{field.name: getattr(struct, field.name) for field in dataclasses.fields(Device)}
    )


@contextmanager
def locked_queue(context: _context.Context) -> Iterator[int]:
    """Gives the context's VkQueue to a `with` block, which may submit to it and not use Tuff."""
    struct = _describe(context)
    struct.lock_queue(struct.payload)
    try:
        yield struct.queue
    finally:
        struct.unlock_queue(struct.payload)


def wrap(
    context: _context.Context,
    buffer: int,
    shape: Ints,
    dtype: DTypeLike,
    *,
    offset: int = 0,
    release: Release = None,
) -> Array:
    """An array that reads a VkBuffer where it is, with no copy.

    The range must stay as it is until `release` is called, or until a `signal` that follows
    `tuff.unwrap`.
    """
    dims = tuple(unsigned(dim, "a dimension") for dim in int_tuple(shape))
    code, count = CODES[as_dtype(dtype)], unsigned(math.prod(dims), "the size")
    place = unsigned(buffer, "the buffer"), unsigned(offset, "the offset")
    key = _callbacks.lend(release)
    handle = abi.tuff_vulkan_wrap(
        context.handle, code, *place, count, key, _callbacks.call_and_destroy
    )
    flat = _array.wrap(context, handle)
    return flat if len(dims) == 1 else flat.reshape(dims)


def eval_into(x: Array, buffer: int, nbytes: int, *, offset: int = 0) -> None:
    """Computes `x`, and has the device copy it into the `nbytes` of a VkBuffer from `offset` on."""
    place = unsigned(buffer, "the buffer"), unsigned(offset, "the offset")
    check(abi.tuff_vulkan_eval_into(x.handle, *place, unsigned(nbytes, "nbytes")))


class Buffer(Owner):
    """An array's elements: `nbytes` of the VkBuffer `buffer` from `offset` on, at `address`.

    They stay as they are until this is closed or collected. Keep it until the host's work on them
    is done, or has been given to `wait`.
    """

    __slots__ = ("address", "buffer", "nbytes", "offset")

    def __init__(self, x: Array) -> None:
        self._context, self._handle = x.context, valid(abi.tuff_vulkan_export(x.handle))
        info = sized(abi.tuff_vulkan_buffer_info)
        check(abi.tuff_vulkan_buffer_describe(self._handle, info))
        self.buffer: int = info.buffer
        self.offset: int = info.offset
        self.nbytes: int = info.bytes
        self.address: int = info.address

    def close(self) -> None:
        """Gives the memory back to Tuff."""
        abi.tuff_release(self._handle)


def export(x: Array) -> Buffer:
    """Computes `x` without waiting, and lends its memory for the host to read after a `signal`."""
    return Buffer(x)


def wait(context: _context.Context, semaphore: int, value: int) -> None:
    """Makes what is evaluated from now on wait, on the device, for a timeline semaphore."""
    check(abi.tuff_vulkan_wait(context.handle, *_point(semaphore, value)))


def signal(context: _context.Context, semaphore: int, value: int) -> None:
    """Submits what has been evaluated, and sets a timeline semaphore when that is done."""
    check(abi.tuff_vulkan_signal(context.handle, *_point(semaphore, value)))


def _point(semaphore: int, value: int) -> tuple[int, int]:
    return unsigned(semaphore, "the semaphore"), unsigned(value, "the value")
