"""The Array API standard, and libraries that are written against it."""

import inspect

import einops
import einops.array_api
import numpy as np
import pytest

import tuff
from support import assert_close, assert_same, run_python

# The functions of 2025.12, by their number of positional arguments and their keywords.
SIGNATURES = {
    (0, ""): "broadcast_arrays broadcast_shapes result_type",
    (0, "dtype kind"): "isdtype",
    (0, "indexing"): "meshgrid",
    (0, "shape dtype device"): "empty ones zeros",
    (0, "shape fill_value dtype device"): "full",
    (1, ""): (
        "finfo iinfo abs acos acosh asin asinh atan atanh bitwise_invert ceil conj cos cosh "
        "exp expm1 floor imag isfinite isinf isnan log log1p log2 log10 logical_not negative "
        "positive real reciprocal round sign signbit sin sinh square sqrt tan tanh trunc "
        "matrix_transpose nonzero unique_all unique_counts unique_inverse unique_values"
    ),
    (1, "axes"): "permute_dims",
    (1, "axis"): "concat expand_dims flip squeeze stack unstack",
    (1, "axis correction keepdims"): "std var",
    (1, "axis descending stable"): "argsort sort",
    (1, "axis dtype include_initial"): "cumulative_sum cumulative_prod",
    (1, "axis dtype keepdims"): "prod sum",
    (1, "axis keepdims"): "argmax argmin count_nonzero max mean min all any",
    (1, "axis n prepend append"): "diff",
    (1, "device copy"): "from_dlpack",
    (1, "dtype device"): "empty_like ones_like zeros_like",
    (1, "dtype device copy"): "asarray",
    (1, "fill_value dtype device"): "full_like",
    (1, "k"): "tril triu",
    (1, "min max"): "clip",
    (1, "shape"): "broadcast_to",
    (1, "shape copy"): "reshape",
    (1, "shift axis"): "roll",
    (1, "stop step dtype device"): "arange",
    (2, ""): (
        "can_cast add atan2 bitwise_and bitwise_left_shift bitwise_or bitwise_right_shift "
        "bitwise_xor copysign divide equal floor_divide greater greater_equal hypot less "
        "less_equal logaddexp logical_and logical_or logical_xor maximum minimum multiply "
        "nextafter not_equal pow remainder subtract matmul tile"
    ),
    (2, "axes"): "tensordot",
    (2, "axis"): "take take_along_axis vecdot repeat",
    (2, "copy device"): "astype",
    (2, "invert"): "isin",
    (2, "k dtype device"): "eye",
    (2, "num dtype device endpoint"): "linspace",
    (2, "side sorter"): "searchsorted",
    (3, ""): "moveaxis where",
}


def test_every_function_takes_the_standards_arguments():
    listed = [(name, *key) for key, names in SIGNATURES.items() for name in names.split()]
    assert len(listed) == 135
    for name, count, keywords in listed:
        named = [word.replace("fill_value", "value") for word in keywords.split()]
        inspect.signature(getattr(tuff, name)).bind(*range(count), **dict.fromkeys(named))
    assert tuff.full(2, fill_value=3).tolist() == [3, 3]
    assert tuff.full_like(tuff.zeros(1), fill_value=3).tolist() == [3]


def test_an_array_names_its_namespace_and_device(ctx):
    x = ctx.array([[1.0, 2.0]])
    assert x.__array_namespace__() is x.__array_namespace__(api_version="2023.12") is tuff
    assert tuff.__array_api_version__ == "2025.12"
    with pytest.raises(ValueError, match=r"2025\.12"):
        x.__array_namespace__(api_version="2099.12")
    assert (x.mT.shape, complex(x[0, 1]), x.device) == ((2, 1), 2, ctx)
    made = [tuff.eye(2, device=ctx), tuff.asarray(1, device=ctx), tuff.empty(2, device=ctx)]
    made += [tuff.arange(3, device=ctx), tuff.linspace(0, 1, 3, device=ctx), tuff.empty_like(x)]
    assert {y.device for y in made} == {ctx}
    with pytest.raises(tuff.ArgumentError, match="Context"):
        tuff.zeros(2, device="gpu")


def test_moving_an_array_keeps_its_derivative(ctx):
    x, other = tuff.variable(ctx.array([1.0, 2.0])), tuff.Context("cpu")
    y = tuff.astype(x * x, tuff.float32, device=other)
    assert (y.device, y.dtype, tuff.ones_like(x, device=other).device) == (other, "f4", other)
    assert tuff.grad(tuff.sum(y.to_device(ctx)), x).tolist() == [2, 4]


def test_copy_decides_whether_the_object_is_new(ctx):
    x = ctx.array([1.0])
    assert tuff.asarray(x) is tuff.asarray(x, copy=False) is tuff.astype(x, x.dtype, copy=False)
    assert tuff.asarray(x, copy=True) is not x and tuff.astype(x, x.dtype) is not x
    with pytest.raises(ValueError, match="copy"):
        tuff.asarray(x, dtype=tuff.float32, copy=False)


def test_types_are_described(ctx):
    single, small = tuff.finfo(ctx.ones(1, tuff.float32)), tuff.iinfo(tuff.int8)
    assert (single.bits, single.eps, single.smallest_normal) == (32, 2**-23, 2**-126)
    assert type(single.max) is float and (small.min, small.max, small.dtype) == (-128, 127, "i1")
    assert tuff.isdtype(tuff.uint8, ("real floating", "integral"))
    assert not tuff.isdtype(tuff.bool, "numeric")
    assert tuff.can_cast(tuff.uint8, tuff.int16) and not tuff.can_cast(tuff.int8, tuff.uint64)
    assert tuff.result_type(tuff.int8, ctx.ones(1, tuff.uint8)) == tuff.int16
    assert tuff.result_type(2.5, tuff.float32, 1) == tuff.float32
    with pytest.raises(tuff.DTypeError, match="iinfo"):
        tuff.finfo(tuff.int32)


def test_the_namespace_describes_itself(ctx):
    info, narrow = tuff.__array_namespace_info__(), tuff.Context("cpu", default_float=tuff.float32)
    assert info.default_device() is info.devices()[0] and ctx in info.devices()
    assert info.default_dtypes(device=narrow)["real floating"] == tuff.float32
    assert list(info.dtypes(kind="real floating")) == ["float32", "float64"]
    assert len(info.dtypes()) == 11
    assert ctx.ones([1] * info.capabilities()["max dimensions"]).size == 1


def test_a_truth_value_indexes_as_a_new_axis(ctx):
    x = ctx.array([1.0, 2.0])
    assert (x[x[0] > 0].tolist(), x[False].shape) == ([[1, 2]], (0, 2))


def test_the_standard_tells_nans_apart_and_numpy_does_not(ctx):
    x = ctx.array([np.nan, 1, -0.0, np.nan, 0, 1])
    assert tuff.unique_counts(x).counts.tolist() == [2, 2, 1, 1]
    assert_same(tuff.unique(x), np.array([0, 1, np.nan]))


@pytest.mark.parametrize("module", [einops, einops.array_api])
def test_einops_runs_unchanged(ctx, module):
    def program(ops, x):
        patches = ops.rearrange(x, "b (h p) c -> b h (p c)", p=2)
        pooled = ops.reduce(x * x, "b (h p) c -> b h c", "mean", p=2)
        tiled = ops.repeat(ops.reduce(x, "b h c -> b c", "max"), "b c -> b h c", h=2)
        packed, shapes = ops.pack([patches, pooled, tiled], "b h *")
        first, second, third = ops.unpack(packed, shapes, "b h *")
        return einops.einsum(first, second * third, "b h wide, b h c -> wide c")

    data, move = np.random.default_rng(0).normal(size=(2, 2, 4, 3))
    x = tuff.variable(ctx.array(data))
    y = program(module, x)
    assert_close(y.numpy(), program(einops, data))
    slope = program(einops, data + 1e-6 * move) - program(einops, data - 1e-6 * move)
    assert tuff.vdot(tuff.grad(y.sum(), x), move).item() == pytest.approx(slope.sum() / 2e-6)


def test_scipy_runs_unchanged():
    """SciPy reads its switch as it is imported, so this takes a process of its own."""
    run_python(__file__.replace("test_standard", "scipy_clients"), SCIPY_ARRAY_API=1)
