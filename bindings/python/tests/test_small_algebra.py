"""Lengths, determinants and inverses of `Vector`s and `Matrix`es, at the ends of their ranges."""

import fractions
import math

import numpy as np
import pytest
import scipy.linalg

import tuff
from support import assert_close
from tuff import Matrix, Vector


@pytest.mark.parametrize(
    ("dtype", "sizes", "rtol"),
    [
        (tuff.float16, [1e-4, 1, 1e4], 2e-3),
        (tuff.float32, [1e-35, 1e-20, 1e-13, 1, 1e12, 1e20, 1e35], 1e-6),
        (tuff.float64, [1e-300, 1e-170, 1, 1e170, 1e300], 1e-14),
    ],
)
def test_a_length_and_a_direction_at_any_size(ctx, dtype, sizes, rtol):
    size = np.array(sizes)
    x, y = tuff.variable([ctx.array(3 * size, dtype), ctx.array(4 * size, dtype)])
    length, unit = Vector(x, y, 0).norm(), Vector(x, y, 0).normalize()
    assert length.dtype == unit.x.dtype == dtype
    assert_close(length, 5 * size, rtol)
    assert_close(unit.to_array(), np.tile([0.6, 0.8, 0], (len(size), 1)), rtol)
    assert_close(tuff.vjp(length, x, 1.0), np.full_like(size, 0.6), rtol)
    assert_close(tuff.jvp(length, y, 1.0), np.full_like(size, 0.8), rtol)
    assert_close(tuff.vjp(unit.x, x, 1.0), 0.128 / size, 4 * rtol)
    assert_close(tuff.jvp(unit.x, y, 1.0), -0.096 / size, 4 * rtol)


def test_lengths_at_the_origin_and_of_other_components(ctx):
    x = tuff.variable(ctx.array(0, tuff.float32))
    assert tuff.grad(Vector(x, 2 * x).norm(), x).item() == 0
    assert Vector(ctx.array(300_000, tuff.int32), 400_000).norm().item() == 500_000
    assert_close(Vector(x, 3e20, 4e20).normalize().z, 0.8, 1e-6)
    for size in 1e-200, 2, 1e200, np.float32(1e20), np.array([1e200]):
        assert np.allclose(Vector(3 * size, 4 * size).normalize().y, 0.8)


def test_a_direction_whose_length_the_type_cannot_hold(ctx):
    for dtype in tuff.float16, tuff.float32:
        x = ctx.full(4, float(np.finfo(dtype).max), dtype)
        assert_close(tuff.normalize(x), [0.5] * 4, 1e-6)
        assert_close(Vector(*x).normalize().to_array(), [0.5] * 4, 1e-6)


def as_matrix(x):
    """With a matrix for each lane, along the first axis."""
    return Matrix(*([x[:, i, j] for j in range(x.shape[2])] for i in range(x.shape[1])))


def cofactors(a):
    def minor(i, j):
        return np.linalg.det(np.delete(np.delete(a, i, 0), j, 1))

    return np.array([[(-1) ** (i + j) * minor(i, j) for j in range(len(a))] for i in range(len(a))])


def test_determinants_and_their_slopes_at_singular_matrices_too(ctx):
    random = np.random.default_rng(0)
    full = random.integers(-3, 4, (6, 6)).astype(float)
    no_column, twin_rows, low_rank = full.copy(), full.copy(), np.outer(full[0], full[1])
    no_column[:, 0], twin_rows[4] = 0, full[1]
    turned = np.eye(6)[random.permutation(6)]
    matrices = np.array([full, no_column, twin_rows, low_rank, turned, 0 * full])
    x = tuff.variable(ctx.array(matrices))
    determinant = as_matrix(x).determinant()
    assert_close(determinant, np.linalg.det(matrices), 1e-12, 1e-9)
    assert_close(tuff.vjp(determinant, x, 1.0), list(map(cofactors, matrices)), 1e-12, 1e-9)


def test_higher_derivatives_of_a_singular_determinant(ctx):
    t = tuff.variable(ctx.array(0.0))
    rows = np.diag([0, 0, 0, 2, 3]).tolist()
    rows[0][1] = rows[1][0] = rows[2][2] = t
    found = [Matrix(*rows).determinant()]
    for _ in range(3):
        found.append(tuff.grad(found[-1], t))
    assert [y.item() for y in found] == [0, 0, 0, -36]


def test_an_inverse_and_its_slope(ctx):
    random = np.random.default_rng(1)
    matrices = np.array([random.normal(size=(5, 5)), np.eye(5)[::-1]])
    x, direction = tuff.variable(ctx.array(matrices)), random.normal(size=matrices.shape)
    found, expected = as_matrix(x).inverse().to_array(), np.linalg.inv(matrices)
    assert_close(found, expected, 1e-11)
    assert_close(tuff.jvp(found, x, direction), -expected @ direction @ expected, 1e-10)


def test_large_matrices_take_polynomial_work(fresh):
    def nodes(size):
        rows = [[fresh.array([i + j / 8]) for j in range(size)] for i in range(size)]
        kept = Matrix(*rows).determinant(), Matrix(*rows).inverse()
        return kept and fresh.stats().live_nodes

    assert nodes(16) < 10 * nodes(8)


def test_matrices_of_host_numbers():
    exact = Matrix(*([fractions.Fraction(1, i + j + 1) for j in range(8)] for i in range(8)))
    rounded = Matrix(*scipy.linalg.hilbert(8).tolist())
    assert exact.determinant() == fractions.Fraction(1, 365356847125734485878112256000000)
    assert rounded.determinant() == pytest.approx(exact.determinant(), rel=1e-6, abs=0)
    assert [list(row) for row in exact.inverse().rows] == scipy.linalg.invhilbert(8, True).tolist()
    for size in 7, 12:
        powers = Matrix(*([i**j for j in range(size)] for i in range(size)))
        assert powers.determinant() == math.prod(map(math.factorial, range(size)))


def test_a_determinant_has_no_wrong_derivative_at_the_zero_matrix(ctx):
    direction = np.random.default_rng(0).normal(size=(5, 5))
    t = tuff.variable(ctx.array(0.0))
    y = Matrix(*([t * entry for entry in row] for row in direction.tolist())).determinant()
    for _ in range(5):
        assert y.item() == 0
        y = tuff.jvp(y, t, 1.0)
    assert math.isnan(y.item()) or y.item() == pytest.approx(120 * np.linalg.det(direction))
