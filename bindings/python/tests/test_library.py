"""Ranges, random numbers, textures, and small vectors and matrices."""

import pickle

import numpy as np
import pytest
from scipy import ndimage, stats
from scipy.spatial.transform import Rotation

import tuff
from support import assert_close, assert_same
from tuff import Matrix, Vector


@pytest.mark.parametrize(
    "bounds", [(4,), (2, 9, 3), (5, -2, -2), (3, 1), (0.5, 2, 0.25), (2**60 + 1, 2**60 + 3)]
)
def test_arange(ctx, bounds):
    assert_same(tuff.arange(*bounds, context=ctx), np.arange(*bounds))


@pytest.mark.parametrize("arguments", [(1, 3, 5), (1, 3, 4, False), (1, 3, 1), (1, 3, 0)])
def test_linspace(ctx, arguments):
    assert_same(tuff.linspace(*arguments, context=ctx), np.linspace(*arguments))


def test_random_bits_are_philoxs(ctx):
    """The third of Random123's known answers for Philox4x32-10."""
    stream = ctx.array(0x03707344_13198A2E, tuff.uint64)
    words = tuff.random.bits(0x299F31D0_A4093822, stream, 0x85A308D3_243F6A88, count=4)
    assert [word.item() for word in words] == [0xD16CFE09, 0x94FDCCEB, 0x5001E420, 0x24126EA1]


def test_random_floats_have_their_distributions_and_replay_in_a_loop(ctx):
    lanes = ctx.arange(4096, tuff.uint32)
    assert stats.kstest(tuff.random.uniform(1, lanes).numpy(), "uniform").pvalue > 1e-3
    draws = [tuff.random.normal(1, lanes, counter, tuff.float32) for counter in range(2)]
    assert stats.kstest(draws[0].numpy(), "norm").pvalue > 1e-3

    def add(i, total):
        return i + 1, total + tuff.random.normal(1, lanes, i, tuff.float32)

    _, total = tuff.while_loop(lambda i, _: i < 2, add, (0, ctx.array(0, tuff.float32)))
    assert_same(total, (draws[0] + draws[1]).numpy())


@pytest.mark.parametrize(
    ("filter", "order", "wrap", "mode"),
    [
        ("nearest", 0, "repeat", "grid-wrap"),
        ("linear", 1, "clamp", "nearest"),
        ("cubic", 3, "mirror", "reflect"),
    ],
)
def test_a_texture_agrees_with_scipy(ctx, filter, order, wrap, mode):
    random = np.random.default_rng(0)
    texels, (x, y) = random.random((5, 7, 2)), random.uniform(-0.5, 1.5, (2, 30))
    texture = pickle.loads(
        pickle.dumps(tuff.Texture(ctx.array(texels), filter=filter, wrap=(wrap, wrap)))
    )
    for channel, found in enumerate(texture.sample(x, y)):
        at = [5 * y - 0.5, 7 * x - 0.5]
        expected = ndimage.map_coordinates(
            texels[..., channel], at, order=order, mode=mode, prefilter=False
        )
        assert_close(found, expected)


def test_a_texture_has_mipmaps_derivatives_and_new_texels(fresh):
    texture = tuff.Texture(tuff.variable(fresh.array([[1], [3]], tuff.float32)))
    fresh.reset()
    x = tuff.variable(fresh.array(0.375, tuff.float32))
    (value,) = texture.sample(Vector(x))
    by_texel, by_x = tuff.grad(value, [texture.texels, x])
    assert (value.item(), by_texel.tolist(), by_x.item()) == (1.5, [[0.75], [0.25]], 4)
    texture.texels = [[0], [8]]
    assert texture.sample(0.25, level=[0, 0.5, 1]).x.tolist() == [0, 2, 4]
    with pytest.raises(tuff.ArgumentError, match="nearest, linear, cubic"):
        tuff.Texture(texture.texels, filter="smooth")
    with pytest.raises(tuff.Error):
        texture.sample(x, x)


def test_vectors(ctx):
    a, b = np.random.default_rng(0).normal(size=(2, 5, 3))
    u, v = Vector.from_array(ctx.array(a)), Vector.from_array(ctx.array(b))
    assert_close(
        (1 - np.float32(2) * u / v + u.x * abs(-v)).to_array(), 1 - 2 * a / b + a[:, :1] * abs(b)
    )
    assert_close(tuff.dot(u, v), np.vecdot(a, b))
    assert_close(tuff.cross(u, Vector(0, 0, 1)).to_array(), np.cross(a, [0, 0, 1]))
    assert_close(tuff.normalize(u[:2]).to_array(), a[:, :2] / np.hypot(*a.T[:2])[:, None])
    assert_close(u.map(tuff.maximum, v).to_array(), np.maximum(a, b))
    for misuse in (lambda: u + u[:2], lambda: u * [1, 2]):
        with pytest.raises(tuff.Error):
            misuse()


def test_a_vector_is_state(ctx):
    start = Vector(ctx.array([3.0, 30.0]), ctx.array([4.0, 40.0]))
    assert tuff.while_loop(lambda p: tuff.norm(p) < 15, lambda p: p * 2, start).y.tolist() == [
        16,
        40,
    ]


def test_transforms(ctx):
    angle, point = tuff.variable(ctx.array(0.7)), np.array([1.0, -2.0, 0.5])
    transform = (
        Matrix.translation([1, 2, 3])
        @ Matrix.rotation([1, 2, 2], angle)
        @ Matrix.scaling([2, 3, 4])
    )
    axis = np.array([1, 2, 2]) / 3
    linear = Rotation.from_rotvec(0.7 * axis).as_matrix() * [2, 3, 4]
    moved = transform.transform_point(Vector(*point)).to_array()
    assert_close(moved, linear @ point + [1, 2, 3])
    assert_close(tuff.jvp(moved, angle, 1.0), np.cross(axis, linear @ point))
    assert_close(transform.transform_direction(Vector(*point)).to_array(), linear @ point)
    assert_close(
        transform.transform_normal(Vector(*point)).to_array(), np.linalg.solve(linear.T, point)
    )
    assert_close((transform.inverse() @ transform).to_array(), np.eye(4), atol=1e-14)
    assert_close(transform.determinant(), 24)
