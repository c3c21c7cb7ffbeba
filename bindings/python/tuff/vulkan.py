"""Tuff on the host's Vulkan device, with its buffers, images, semaphores and command buffers.

Vulkan's handles and addresses are integers here. include/tuff_vulkan.h states the rules.
"""

from ._vulkan import (
    Buffer,
    Context,
    Device,
    Feature,
    add_features,
    describe,
    eval_into,
    export,
    features,
    locked_queue,
    signal,
    wait,
    wrap,
)
from ._vulkan_commands import BUFFER, SCALAR, Image, Prepared, eval_into_image, prepare, read_image

__all__ = [
    "BUFFER",
    "SCALAR",
    "Buffer",
    "Context",
    "Device",
    "Feature",
    "Image",
    "Prepared",
    "add_features",
    "describe",
    "eval_into",
    "eval_into_image",
    "export",
    "features",
    "locked_queue",
    "prepare",
    "read_image",
    "signal",
    "wait",
    "wrap",
]
