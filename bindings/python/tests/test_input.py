"""Data as people have it, in and out."""

import array

import numpy as np
import pytest

import tuff
from support import assert_same

DTYPES = ["?", "i4", "u4", "i8", "u8", "f2", "f4", "f8"]


def read_only(data):
    data = data.copy()
    data.flags.writeable = False
    return data


def misaligned(data):
    return np.frombuffer(b"." + data.tobytes(), data.dtype, offset=1).reshape(data.shape)


LAYOUTS = [
    np.asfortranarray,
    read_only,
    misaligned,
    lambda data: data[::-1, ::2],
    lambda data: data.astype(data.dtype.newbyteorder()),
    lambda data: np.broadcast_to(data[1], (2, 4)),
    lambda data: data[1, 1, ...],
    lambda data: data[1, 1],
    lambda data: data[:0],
    lambda data: data[:, :0],
]


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_layout_reads_back(ctx, dtype):
    clean = (np.arange(12).reshape(3, 4) % 7).astype(dtype)
    for layout in LAYOUTS:
        given = layout(clean)
        assert_same(ctx.array(given), np.array(given, dtype))
    assert (
        ctx.array(clean).dtype
        is tuff.array(clean.astype(clean.dtype.newbyteorder()), context=ctx).dtype
    )


@pytest.mark.parametrize(
    "data",
    [1.5, 2, True, [], [[]], [1, 2.5], (1, 2), [[1], [2]], range(3), 2**63, array.array("f", [1])],
    ids=repr,
)
def test_python_data_has_numpys_type(ctx, data):
    assert_same(ctx.array(data), np.array(data))


def test_a_given_type_converts_exactly(ctx):
    assert_same(ctx.array(np.uint8([1, 255]), tuff.float32), np.float32([1, 255]))
    assert_same(ctx.array([2.0, -3.0], "int32"), np.int32([2, -3]))
    assert ctx.array([1, 2**64 - 1], tuff.uint64).tolist() == [1, 2**64 - 1]
    assert ctx.full(2, 2**53 + 1, tuff.int64).tolist() == [2**53 + 1] * 2
    assert (ctx.array([1], tuff.uint64) + (2**64 - 2)).tolist() == [2**64 - 1]
    assert_same(ctx.array(np.array([1, 2], object), float), np.float64([1, 2]))


def test_the_data_is_copied(ctx):
    data = np.ones(3)
    x = ctx.array(data)
    data[:] = 5
    x.numpy()[:] = 7
    assert x.tolist() == [1, 1, 1]


@pytest.mark.parametrize(
    ("data", "dtype", "error", "cause"),
    [
        (np.complex64([1]), None, TypeError, "no type complex64; choose a dtype"),
        ([1j], None, TypeError, "complex"),
        ([1j], "f8", TypeError, "complex"),
        (["1"], "f8", TypeError, "real numbers"),
        ([1.0, None], "f8", TypeError, "real numbers"),
        (np.ma.array([1.0], mask=[True]), None, TypeError, "masked"),
        ([1], "nonsense", TypeError, "no type nonsense"),
        ([[1], [2, 3]], None, ValueError, "rectangular"),
        ([1.5], "i4", ValueError, "int32 cannot hold 1.5"),
        (np.float32([np.nan]), "i8", ValueError, "cannot hold nan"),
        (np.float32([2**31]), "i4", ValueError, "cannot hold"),
        (np.float16([np.inf]), "i4", ValueError, "cannot hold"),
        (np.int8([-1]), "u4", ValueError, "cannot hold -1"),
        ([-1], "u4", ValueError, "cannot hold -1"),
        (2**64, "u8", ValueError, "cannot hold"),
        (2**31, "i4", ValueError, "2147483648"),
    ],
)
def test_bad_data_names_the_cause(ctx, data, dtype, error, cause):
    with pytest.raises(error, match=cause) as caught:
        ctx.array(data, dtype)
    assert isinstance(caught.value, tuff.Error)


def test_constructors(ctx):
    assert_same(ctx.zeros(3, tuff.float32), np.zeros(3, "f4"))
    assert_same(ctx.zeros((2, 0), tuff.bool), np.zeros((2, 0), bool))
    assert_same(ctx.ones(()), np.ones(()))
    assert_same(ctx.full(2, 7, tuff.uint32), np.full(2, 7, "u4"))
    assert_same(ctx.full((2, 2), [1.5, 2]), np.full((2, 2), [1.5, 2]))
    assert_same(ctx.arange(3, tuff.float16), np.arange(3, dtype="f2"))
    assert_same(tuff.full_like(ctx.arange(2), 2**60 + 1), np.full(2, 2**60 + 1))
    assert_same(tuff.ones_like(ctx.arange(2), tuff.float32), np.ones(2, "f4"))
    for bad in (lambda: ctx.zeros(-1), lambda: ctx.arange(2**64), lambda: ctx.full(2, 0.5, "i4")):
        with pytest.raises(tuff.ArgumentError):
            bad()


class Tensor:
    """Speaks DLPack and nothing else."""

    def __init__(self, data):
        self.__dlpack__, self.__dlpack_device__ = data.__dlpack__, data.__dlpack_device__


@pytest.mark.parametrize("dtype", DTYPES)
def test_dlpack_goes_both_ways(ctx, dtype):
    data = np.arange(6).reshape(2, 3).astype(dtype).T
    assert_same(tuff.from_dlpack(Tensor(data), context=ctx), data)
    assert_same(ctx.array(Tensor(data)), data)
    np.testing.assert_array_equal(np.from_dlpack(ctx.array(data)), data, strict=True)


def test_numpy_reads_an_array(ctx):
    x = ctx.array([1.5, 2], tuff.float32)
    np.testing.assert_array_equal(np.asarray(x), np.float32([1.5, 2]), strict=True)
    assert np.array(x, np.float64).dtype == np.float64
    assert np.allclose(x, [1.5, 2]) is True
    with pytest.raises(ValueError, match="always copies"):
        np.asarray(x, copy=False)


def test_numpy_operations_stay_in_the_graph(ctx):
    x = tuff.variable(ctx.array([1.0, 2.0], tuff.float32))
    assert_same(np.float32(2) * x, np.float32([2, 4]))
    assert_same(np.float64(1) - x, np.float32([0, -1]))
    assert_same(np.ones(2) / x, np.float64([1, 0.5]))
    assert_same(np.float32(1) < x, np.array([False, True]))
    y = np.sum(np.where(x > 1, np.square(x), np.negative(x)))
    assert tuff.grad(y, x).tolist() == [-1, 4]
    with pytest.raises(TypeError, match="host_function"):
        np.spacing(x)
    host = np.ones(2)
    with pytest.raises(TypeError, match="in place"):
        host += x


def test_arrays_in_lists_keep_their_history(ctx):
    x = tuff.variable(ctx.array(3.0, tuff.float32))
    matrix = tuff.array([[x, 1.0], [2, x * x]], tuff.float32)
    assert_same(matrix, np.float32([[3, 1], [2, 9]]))
    assert tuff.grad(tuff.sum(matrix) + tuff.sum([x, 1.0]), x).item() == 8
