"""Tuff on the host's Vulkan device, with its buffers and semaphores.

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

__all__ = [
    "Buffer",
    "Context",
    "Device",
    "Feature",
    "add_features",
    "describe",
    "eval_into",
    "export",
    "features",
    "locked_queue",
    "signal",
    "wait",
    "wrap",
]
