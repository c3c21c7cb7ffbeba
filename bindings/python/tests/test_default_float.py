"""With float32 as the default float, natural programs need no f64."""

import pickle

import numpy as np
import pytest

import tuff
from support import assert_same, run_python


@pytest.fixture
def single(device, monkeypatch):
    """A context in which a kernel with any f64 fails, on Vulkan."""
    monkeypatch.setenv("TUFF_VULKAN_NO_FLOAT64", "1")
    with tuff.Context(device, default_float=tuff.float32) as context:
        tuff.set_default_context(context)
        yield context
        tuff.set_default_context(None)


def check(pairs):
    tuff.eval([found for found, _ in pairs if isinstance(found, tuff.Array)])
    for found, expected in pairs:
        assert found.dtype == tuff.float32
        np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-5)


def test_floats_with_no_type_of_their_own_take_it(single):
    x, i = tuff.array([1.0, -2.0]), tuff.arange(1, 3)
    uniform = tuff.random.uniform(1, i, dtype=tuff.float32).numpy()
    check([
        (x * [0.2, 0.7], [0.2, -1.4]),
        (tuff.multiply([0.2, 0.7], i), [0.2, 1.4]),
        (tuff.where(x > 0, 1.0, 0.0), [1, 0]),
        (tuff.mean(x > 0), 0.5),
        (x * 1e30 * 3e-44 * 1e14 + x * 1e-30 / 1e-44 / 1e14, [4, -8]),
        (i / 2 + i * 0.5 + i * x + i**0.5 + tuff.sqrt(i), [4, -2 + 2 * 2**0.5]),
        (tuff.zeros(2) + tuff.ones((1, 2))[0] + tuff.full(2, 0.5) + tuff.array(2.0), [3.5, 3.5]),
        (tuff.linspace(0, 1, 3) + tuff.arange(0, 0.3, 0.125), [0, 0.625, 1.25]),
        (tuff.random.uniform(1, i) + 0 * tuff.random.normal(1, i), uniform),
        (tuff.Vector(i, 0.5).norm(), np.hypot([1, 2], 0.5)),
        (tuff.vmap(tuff.square)([1.0, 3.0]), [1, 9]),
        (tuff.while_loop(lambda k, s: k < i, lambda k, s: (k + 1, s + 0.5), (0, 0.0))[1], [0.5, 1]),
        (tuff.cond(i > 1, lambda: 1.0, lambda: 0), [0, 1]),
        (tuff.scan(lambda s, k: (s + k / 2, None), 0.0, i)[0], 1.5),
        (tuff.gradient(lambda v: tuff.sum(v * v))([1.0, 2]), [2, 4]),
    ])  # fmt: skip


def test_a_frozen_function_does_its_numbers_arithmetic_in_doubles(single):
    scaled = tuff.freeze(lambda i, beta: (i * (1 - beta) * 1e7, tuff.array(beta)))
    for beta in 1 - 1e-7, 1 - 3e-7:
        product, same = scaled(tuff.arange(1, 3), beta)
        check([(product, np.array([1e7, 2e7]) * (1 - beta)), (same, beta)])


def test_the_library_needs_no_doubles(single):
    mesh = tuff.Mesh([[0, 0, 0], [1, 0, 0], [0, 1, 0]], [[0, 1, 2]])
    texture = tuff.Texture(np.uint8([[[0], [10]], [[20], [30]]]))
    optimizer = tuff.optim.Adam([1.0, -2.0], 0.125)
    minimum = tuff.optim.minimize(lambda v: tuff.sum((v - [1, 2.5]) ** 2), [0.0, 0.0])
    optimizer.descend(tuff.sum(optimizer.parameters**2))
    check([
        (mesh.intersect([0.25, 0.25, 2], [0, 0, -1]).t, 2),
        (texture.sample([[0.75, 0.25]], level=0.5), [[12.5]]),
        (optimizer.parameters, [0.875, -1.875]),
        (tuff.root(lambda v: v * v - 2, [1.0]), [2**0.5]),
        (minimum.parameters, [1, 2.5]),
    ])  # fmt: skip


def test_doubles_keep_their_type_and_their_digits():
    context = tuff.Context("cpu", default_float="float32")
    wide = context.array(np.array([1.0]))
    for product in wide * [0.1], tuff.multiply([0.1], wide), tuff.multiply(wide, [0.1]):
        assert_same(product, np.array([0.1]))
    with pytest.raises(ValueError, match="f32 or f64"):
        tuff.Context("cpu", default_float=tuff.int32)


def test_the_error_of_a_device_with_no_doubles_names_the_cure(single):
    if single.device.name == "cpu":
        pytest.skip("the CPU has f64")
    with pytest.raises(tuff.UnsupportedError, match="f32 as its default_float"):
        (single.array(np.ones(2)) * 3).numpy()


def test_a_stand_in_has_it():
    data = pickle.dumps(tuff.Context("cpu", default_float=tuff.float32).arange(2))
    code = f"import pickle; print((pickle.loads({data!r}) / 2).dtype)"
    assert run_python("-c", code).stdout.strip() == "float32"
