"""A `Vector` or a `Matrix` works wherever an array does, with its own axes last."""

import numpy as np
import pytest

import tuff
from operations import ELEMENTWISE
from support import assert_close, assert_same
from tuff import Matrix, Vector

A, B = np.random.default_rng(0).uniform(0.2, 0.8, (2, 5, 3))


@pytest.fixture
def v(ctx):
    return Vector.from_array(ctx.array(A))


def test_each_elementwise_function_gives_a_vector_of_what_it_gives_an_array():
    ctx = tuff.Context("cpu")
    for operation in ELEMENTWISE:
        data = [A, B, A * B][: len(operation.operands)]
        arrays = [ctx.array(x if "f" in operation.kinds else (9 * x).astype(int)) for x in data]
        found = operation.function(*map(Vector.from_array, arrays))
        assert isinstance(found, Vector), operation.name
        assert_same(found, operation.function(*arrays).numpy())


def test_operators_take_arrays_and_lists(ctx, v):
    column = B[:, 0]
    for found, expected in [
        (v - ctx.array(B), A - B),
        (B / v, B / A),
        (ctx.array(column) * v + column, column[:, None] * (A + 1)),
        (v * [1, 2, 3] % 0.5, A * [1, 2, 3] % 0.5),
        (tuff.where((v > B) & ~(v > 0.7), v, 0), np.where((A > B) & ~(A > 0.7), A, 0)),
        (np.maximum(np.sqrt(v), ctx.array(B)), np.maximum(np.sqrt(A), B)),
    ]:
        assert isinstance(found, Vector)
        assert_close(found, expected)
    with pytest.raises(tuff.ShapeError, match=r"Vector\.from_array"):
        v * np.ones(3)
    with pytest.raises(tuff.ShapeError, match="neither true nor false"):
        bool(v > 0)


@pytest.mark.parametrize("shape", [(3,), (1,), (4, 1), (3, 3)])
def test_an_array_with_two_meanings_is_an_error(ctx, shape):
    data = np.arange(np.prod(shape) * 3.0).reshape(*shape, 3)
    array = ctx.array(data)
    v = Vector.from_array(array)
    for combine in v.__mul__, v.__radd__, v.dot:
        with pytest.raises(tuff.ShapeError, match="two meanings"):
            combine(array)
    assert_same(v * Vector.from_array(array), data * data)
    assert_same(v.map(lambda c: c * array).y, data[..., 1] * data)


def test_sums_and_lists_widen_short_integers_as_for_an_array(ctx):
    data = np.uint8([[200, 100, 250], [0, 255, 1]])
    pixels, weights = Vector.from_array(ctx.array(data)), [77, 150, 29]
    assert_same(pixels.sum(), data.sum(-1))
    assert_same((pixels > 50).sum(), (data > 50).sum(-1))
    assert_same(pixels.dot(weights), data @ weights)
    assert_same(tuff.freeze(lambda k: (pixels * [k, k, k]).x)(2), np.int64([400, 0]))
    assert_same(pixels * 2, data * 2)


def test_a_vector_is_not_none(v):
    assert [None, "v", v].index(v) == 2


def test_other_functions_take_it_as_an_array(ctx, v):
    assert (v.shape, v.ndim, v.size, v.dtype, len(v)) == ((5, 3), 2, 15, tuff.float64, 3)
    assert_close(tuff.mean(v, 0) + np.sum(v) + v.max(), A.mean(0) + A.sum() + A.max())
    assert_close(v.sum() + v.sum(-1), 2 * A.sum(1))
    assert_close(tuff.concatenate([v, ctx.array(B)]).T @ np.ones(10), A.sum(0) + B.sum(0))
    assert_close(v @ B.T, A @ B.T)
    assert_close(tuff.norm(v, axis=0), np.linalg.norm(A, axis=0))
    assert v.__array_namespace__() is tuff
    assert_close(tuff.cross(v, B), np.cross(A, B))
    assert_same(tuff.array([v, v])[1], A)
    np.testing.assert_array_equal(np.from_dlpack(v), A)
    assert (other := tuff.Context("cpu")).array(v).context is other
    assert_same(v[1:4:2, -1], A[1:4:2, -1])
    assert_same(v[v.x > 0.5], A[A[:, 0] > 0.5])


def test_a_number_among_the_components_follows_the_arrays(ctx):
    x = ctx.array([0.0, 1.0], tuff.float32)
    found = tuff.exp(Vector(x, 1))
    assert [(part.context, part.dtype) for part in found] == [(ctx, tuff.float32)] * 2
    assert_close(tuff.vmap(lambda p: p.x + p.y)(Vector(x, 1)), [1, 2])
    assert_close((np.float32(2) * Vector(1, 3)).dot(Vector(x, 1)), [6, 8])
    assert np.asarray(Vector(1, 2.5)).tolist() == [1, 2.5]


def test_bodies_take_elementwise_functions_of_vectors(v):
    def body(i, total):
        return i + 1, total + tuff.clip(tuff.sin(v), upper=0.5)

    total = tuff.while_loop(lambda i, _: i < 2, body, (0, tuff.zeros_like(v)))[1]
    assert_close(total, 2 * np.minimum(np.sin(A), 0.5))
    with pytest.raises(tuff.StateError, match="use its components"):
        tuff.cond(v.x > 0, lambda: tuff.max(v), lambda: v.x)


def test_derivatives_pass_through_or_are_an_error(ctx, v):
    p = tuff.variable(v)
    assert_close(tuff.grad(tuff.sum((p - B) ** 2), p), 2 * (A - B))
    assert_close(tuff.vjp(p * p, p, ctx.array(B)), 2 * A * B)
    assert_close(tuff.freeze(lambda q: tuff.sum(tuff.tanh(q), 0))(v), np.tanh(A).sum(0))
    with pytest.raises(tuff.DerivativeError):
        tuff.gradient(lambda q: tuff.sum(q * np.asarray(q)))(v)


def test_a_matrix_is_an_array_too(ctx):
    data = np.random.default_rng(1).normal(size=(5, 2, 3))
    m = Matrix.from_array(ctx.array(data))
    assert isinstance(tuff.exp(2 * m - data), Matrix)
    assert_close(tuff.exp(2 * m - data).to_array(), np.exp(data))
    assert_close(m @ B.T, data @ B.T)
    assert_close(B[:, :2] @ m, B[:, :2] @ data)
    assert_close(tuff.sum(m, 0), data.sum(0))
    assert_same(m[1], data[:, 1])


def test_a_texture_takes_an_array_of_points(ctx):
    texels = np.random.default_rng(2).uniform(size=(4, 8, 3))
    rows, columns = np.array([[0, 3], [2, 2]]), np.array([[7, 1], [0, 4]])
    points = np.stack([(columns + 0.5) / 8, (rows + 0.5) / 4], -1)
    variable = tuff.variable(ctx.array(texels))
    texture = tuff.Texture(variable)
    assert_close(texture.sample(points), texels[rows, columns])
    assert_close(tuff.vmap(texture.sample)(ctx.array(points[0])), texels[rows[0], columns[0]])
    assert_close(texture.sample(points, level=np.full(2, 9))[1, 0], texels.mean((0, 1)))
    assert texture.sample(np.empty((0, 2))).shape == (0, 3)
    (hits := np.zeros_like(texels))[rows, columns] = 1
    assert_close(tuff.grad(texture.sample(points).sum(), variable), hits)
    with pytest.raises(tuff.ShapeError, match="takes 2 coordinates"):
        texture.sample(np.ones((2, 5)))
