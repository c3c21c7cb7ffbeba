"""DLPack as the Array API standard has it, with NumPy at the other end."""

import ctypes
import gc
import weakref

import numpy as np
import pytest

import tuff
from support import assert_same
from tuff._dtypes import CODES

READ_ONLY, COPIED = 1, 2


@pytest.fixture
def cpu():
    with tuff.Context("cpu") as context:
        yield context


def flags_of(capsule):
    """The fourth word of a DLManagedTensorVersioned."""
    prototype = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    address = prototype(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor_versioned")
    return ctypes.c_uint64.from_address(address + 24).value


@pytest.mark.parametrize("dtype", CODES, ids=str)
@pytest.mark.parametrize("shape", [(), (0, 3), (2, 3)])
def test_each_type_goes_both_ways_with_no_copy(cpu, dtype, shape):
    data = np.arange(np.prod(shape, dtype=int)).reshape(shape).astype(dtype)
    x = tuff.from_dlpack(data, device=cpu, copy=False)
    assert_same(x, data)
    back = np.from_dlpack(x, copy=False)
    assert np.shares_memory(back, data) == (data.size > 0)
    np.testing.assert_array_equal(
        np.from_dlpack(tuff.flip(x), copy=False), np.flip(data), strict=True
    )


def test_by_default_neither_side_can_change_a_value(ctx):
    data = np.arange(3.0)
    read_only = data[:]
    read_only.flags.writeable = False
    x, y = (tuff.from_dlpack(source, device=ctx) for source in (data, read_only))
    data[:] = 9
    np.from_dlpack(x)[:] = 9
    np.from_dlpack(y, copy=True)[:] = 9
    assert x.tolist() == y.tolist() == [0, 1, 2]


def test_the_flags_say_whose_memory_it_is(ctx):
    x = ctx.arange(3) * 2
    for copy in (None, True):
        assert flags_of(x.__dlpack__(max_version=(1, 0), dl_device=(1, 0), copy=copy)) == COPIED
    assert '"dltensor"' in repr(x.__dlpack__())
    if ctx.device.name == "cpu":
        assert flags_of(x.__dlpack__(max_version=(1, 0), copy=False)) == READ_ONLY


def test_a_shared_export_outlives_its_array_and_context():
    with tuff.Context("cpu") as context:
        x = context.arange(100_000, tuff.float32) * 2
        first, second = np.from_dlpack(x, copy=False), np.from_dlpack(x, copy=False)
        assert np.shares_memory(first, second)
        x = tuff.scatter(x, [1], -1)
        assert x[1].item() == -1
    np.testing.assert_array_equal(first, np.arange(100_000) * 2)
    with pytest.raises(ValueError, match="read-only"):
        first[0] = 1


def test_shared_memory_is_given_back(cpu):
    data = np.ones(100_000)
    alive, x = weakref.ref(data), tuff.from_dlpack(data, device=cpu, copy=False)
    shown, doubled = np.from_dlpack(x, copy=False), np.from_dlpack(x * 2, copy=False)
    del data, x
    assert alive() is not None
    assert cpu.stats().device_bytes >= doubled.nbytes
    del shown, doubled
    gc.collect()
    assert (alive(), cpu.stats().device_bytes) == (None, 0)


def test_what_cannot_be_done_is_a_buffer_error(ctx, cpu):
    x = ctx.arange(4)
    calls = [
        lambda: x.__dlpack__(dl_device=(2, 0)),
        lambda: x.__dlpack__(copy=False),
        lambda: tuff.from_dlpack(np.ones(4)[::2], device=ctx, copy=False),
        lambda: tuff.from_dlpack(x, device=cpu, copy=False),
    ]
    if ctx.device.name != "cpu":
        calls.append(lambda: np.from_dlpack(x, copy=False))
        calls.append(lambda: tuff.from_dlpack(np.ones(4), device=ctx, copy=False))
    for call in calls:
        with pytest.raises(BufferError, match=r"copy=False|CPU alone"):
            call()


def test_bad_arguments_are_named(ctx):
    with pytest.raises(AttributeError, match=r"tuff\.array"):
        tuff.from_dlpack([1, 2])
    with pytest.raises(tuff.ArgumentError, match="Context"):
        tuff.from_dlpack(np.ones(2), device="gpu")
    with pytest.raises(tuff.DTypeError, match="complex"):
        tuff.from_dlpack(np.ones(2, complex), device=ctx)
    with pytest.raises(tuff.ArgumentError, match="stream"):
        ctx.ones(2).__dlpack__(stream=1)
    with pytest.raises(tuff.OutOfRangeError):
        np.from_dlpack(ctx.ones(2)[ctx.array([5])])
    with pytest.raises(tuff.StateError):
        tuff.freeze(lambda x: np.from_dlpack(x * 2))(ctx.ones(2))


def test_a_tensor_on_another_device_is_asked_for_on_the_host(ctx):
    class Remote:
        def __dlpack_device__(self):
            return 2, 0

        def __dlpack__(self, *, dl_device, **options):
            assert dl_device == (1, 0)
            return np.arange(3.0).__dlpack__(**options)

    assert_same(tuff.from_dlpack(Remote(), device=ctx), np.arange(3.0))
