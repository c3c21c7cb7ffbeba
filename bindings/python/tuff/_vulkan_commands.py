"""The host's images and command buffers, for `tuff.vulkan`."""

from __future__ import annotations

import ctypes
import dataclasses
from collections.abc import Callable, Sequence
from typing import Any

from . import _abi as abi
from ._array import Array, failure_of, handles, wrap
from ._context import Context
from ._dtypes import BY_CODE, DType
from ._errors import ArgumentError, check
from ._graph import outlive_scopes
from ._marshal import sized, unsigned
from ._stored import with_traceable
from ._value import Owner
from ._vulkan import Buffer

BUFFER: int = abi.TUFF_VULKAN_BUFFER
SCALAR: int = abi.TUFF_VULKAN_SCALAR


@dataclasses.dataclass(frozen=True)
class Image:
    """All of one mip level and layer of a 2D VkImage, which has that `width` and `height`.

    `format` is a VkFormat. `layout` is the VkImageLayout before Tuff's commands, and `final_layout`
    the one after them, or 0 for the same.
    """

    image: int
    format: int
    width: int
    height: int
    _: dataclasses.KW_ONLY
    layout: int
    final_layout: int = 0
    mip_level: int = 0
    array_layer: int = 0

    def _struct(self) -> abi.tuff_vulkan_image:
        fields = {name: unsigned(value, name) for name, value in vars(self).items()}
        return sized(abi.tuff_vulkan_image, **fields)


def read_image(context: Context, image: Image) -> Array:
    """What the image holds at this point in Tuff's queue, as f32 (height, width, channels).

    The channels are red, green, blue and alpha, and sRGB is made linear. It does not wait.
    """
    return wrap(context, abi.tuff_vulkan_read_image(context.handle, image._struct()))


def eval_into_image(x: Array, image: Image) -> None:
    """Computes `x`, and has the device write it to the image. It does not wait."""
    check(abi.tuff_vulkan_eval_into_image(x.handle, image._struct()))


def _argument(kind: int, given: Any) -> abi.tuff_vulkan_argument:
    if isinstance(given, Image):
        return sized(abi.tuff_vulkan_argument, image=ctypes.pointer(given._struct()))
    if isinstance(given, Buffer):
        return sized(
            abi.tuff_vulkan_argument, buffer=given.buffer, offset=given.offset, bytes=given.nbytes
        )
    # An array of one integer would otherwise pass for a handle.
    if isinstance(given, Array):
        raise ArgumentError(
            "a recording takes buffers, images and numbers, not arrays; use tuff.vulkan.export"
        )
    if kind == SCALAR and not isinstance(given, tuple):
        if isinstance(given, int) and abs(given) > 2**53:
            raise ArgumentError(
                f"a scalar travels as an f64, and {given} is too large; use a buffer"
            )
        return sized(abi.tuff_vulkan_argument, scalar=float(given))
    buffer, offset = given if isinstance(given, tuple) else (given, 0)
    place = {"buffer": unsigned(buffer, "the buffer"), "offset": unsigned(offset, "the offset")}
    return sized(abi.tuff_vulkan_argument, **place)


def _arguments(kinds: Sequence[int], given: Sequence[Any]) -> tuple[Any, int]:
    found = [_argument(kinds[at] if at < len(kinds) else BUFFER, x) for at, x in enumerate(given)]
    return (abi.tuff_vulkan_argument * len(found))(*found), len(found)


def _codes(kinds: Sequence[int]) -> tuple[Any, int]:
    codes = [unsigned(kind, "a kind") for kind in kinds]
    if any(code >= 2**32 for code in codes):
        raise ArgumentError("a kind is BUFFER, SCALAR or a VkFormat")
    return (ctypes.c_uint32 * len(codes))(*codes), len(codes)


class Prepared(Owner):
    """What `prepare` gives. Keep it until the commands that it has recorded have run.

    Attributes:
        outputs: The type and the shape of each result.
        dispatches: How many each recording has.
    """

    __slots__ = ("_kinds", "dispatches", "outputs")

    def __init__(
        self, function: Owner, examples: list[Array], inputs: Sequence[int], outputs: Sequence[int]
    ) -> None:
        self._context, self._kinds = function.context, tuple(inputs)
        given = handles(examples), len(examples)
        handle = abi.tuff_vulkan_prepare(
            function.handle, 0, *given, *_codes(inputs), *_codes(outputs)
        )
        if not handle:
            raise failure_of([function, *examples])
        self._handle = handle
        outlive_scopes(self)
        info, form = sized(abi.tuff_vulkan_prepared_info), sized(abi.tuff_array_info)
        check(abi.tuff_vulkan_prepared_describe(handle, info))
        self.dispatches: int = info.dispatches
        self.outputs: list[tuple[DType, tuple[int, ...]]] = []
        for index in range(info.output_count):
            check(abi.tuff_vulkan_prepared_describe_output(handle, index, form))
            self.outputs.append((BY_CODE[form.dtype], tuple(form.dims[: form.rank])))

    def record(self, commands: int, inputs: Sequence[Any], outputs: Sequence[Any]) -> None:
        """Records one call into a VkCommandBuffer, between two full barriers.

        Each input and result is an `Image`, a number for a scalar, or else a VkBuffer: its handle,
        a pair of that and an offset, or a `Buffer`. A result may lie where an input of its type
        and size does. A result in a `Buffer` overwrites the exported array, so export one that has
        no other use.
        """
        given = *_arguments(self._kinds, inputs), *_arguments((), outputs)
        check(abi.tuff_vulkan_record(self._handle, unsigned(commands, "the commands"), *given))

    def check(self) -> None:
        """Raises as a read would if a recording has found a fault since the last check.

        It does not wait, so call it once you have waited for a frame.
        """
        check(abi.tuff_vulkan_prepared_check(self._handle))

    def close(self) -> None:
        """Gives its memory back to Tuff."""
        abi.tuff_release(self._handle)


def prepare(
    f: Callable[..., Any], *examples: Any, inputs: Sequence[int] = (), outputs: Sequence[int] = ()
) -> Prepared:
    """Traces and compiles `f(*examples)`, for the host's command buffers.

    The examples are as for `tuff.export_function`, and an imported function needs none. `inputs`
    and `outputs` say how each array among the arguments and the results is passed, in order:
    `BUFFER`, `SCALAR`, or the VkFormat of an image. Those beyond the end are buffers. A function
    that needs the host midway, or changes a captured optimiser, texture or mesh, is an error.
    """
    return with_traceable(f, examples, lambda own, given: Prepared(own, given, inputs, outputs))
