import ctypes
import dataclasses
import weakref

import numpy as np
import pytest

import tuff
from conftest import DEVICES
from tuff import vulkan

on_vulkan = pytest.mark.skipif("vulkan" not in DEVICES, reason="needs Vulkan")


def test_a_wrapped_array_is_kept_alive_until_it_is_unwrapped(fresh):
    data = np.arange(6.0).reshape(2, 3).copy()
    alive, x = weakref.ref(data), tuff.wrap_host(data, context=fresh)
    del data
    in_place = fresh.device.name == "cpu"
    assert (alive() is not None, fresh.stats().device_bytes == 0) == (in_place, in_place)
    doubled = x * 2
    tuff.unwrap(x)
    assert alive() is None
    tuff.verify(doubled)
    assert doubled.tolist() == [[0, 2, 4], [6, 8, 10]]


@pytest.mark.parametrize(
    "data", [[1.0], np.ones(4)[::2], np.ones(2, ">f4"), np.ma.ones(2), np.ones(2, np.complex64)]
)
def test_what_needs_a_copy_is_not_wrapped(ctx, data):
    with pytest.raises(tuff.Error):
        tuff.wrap_host(data, context=ctx)


class Lock:
    def __init__(self):
        self.events = []

    def acquire(self):
        self.events.append("acquire")

    def release(self):
        self.events.append("release")


def words(*values):
    return (ctypes.c_uint64 * len(values))(*values)


@on_vulkan
def test_a_context_on_a_lent_device_shares_buffers_and_semaphores():
    own, lock, released = tuff.Context("vulkan"), Lock(), []
    device, loader = vulkan.describe(own), ctypes.CDLL("libvulkan.so.1")
    guest = vulkan.Context(device, lock=lock, release=lambda: released.append("device"))
    # A VkSemaphoreCreateInfo, with a VkSemaphoreTypeCreateInfo for a timeline.
    timeline, semaphore = words(1000207002, 0, 1, 0), ctypes.c_uint64()
    info, raw = words(9, ctypes.addressof(timeline), 0), ctypes.c_void_p(device.device)
    assert loader.vkCreateSemaphore(raw, info, None, ctypes.byref(semaphore)) == 0

    lent = vulkan.export(own.zeros(6, tuff.float32))
    vulkan.eval_into(own.arange(6, tuff.float32), lent.buffer, lent.nbytes, offset=lent.offset)
    vulkan.signal(own, semaphore.value, 1)
    vulkan.wait(guest, semaphore.value, 1)
    place = {"offset": lent.offset, "release": lambda: released.append("buffer")}
    x = vulkan.wrap(guest, lent.buffer, (2, 3), tuff.float32, **place)
    assert (x + 1).tolist() == [[1, 2, 3], [4, 5, 6]]
    assert lock.events[:4] == ["acquire", "release"] * 2
    guest.close()
    assert released == ["buffer", "device"]

    with vulkan.locked_queue(own) as queue:
        assert loader.vkQueueWaitIdle(ctypes.c_void_p(queue)) == 0
    loader.vkDestroySemaphore(raw, semaphore, None)
    lent.close()
    assert own.stats().device_bytes == 0


@on_vulkan
def test_features_are_listed_and_added():
    assert vulkan.Feature("shaderInt64", False, True) in vulkan.features()
    own, info = tuff.Context("vulkan"), words(3, *[0] * 8)
    device = dataclasses.replace(vulkan.describe(own), device_info=ctypes.addressof(info))
    with pytest.raises(tuff.UnsupportedError, match="shaderInt64"):
        vulkan.Context(device)
    room = vulkan.add_features(device, optional=False)
    with vulkan.Context(device) as guest, pytest.raises(tuff.Error, match="shaderFloat64"):
        (guest.arange(3, tuff.float64) + 1).numpy()
    del room
