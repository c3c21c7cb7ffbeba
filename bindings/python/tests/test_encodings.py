"""Hash grids, frequencies and spherical harmonics, on whole arrays and inside a ray's program."""

import functools
import itertools
import operator

import numpy as np
import pytest
from scipy import special

import plain_programs
import tuff
from support import assert_close, assert_same

RANDOM = np.random.default_rng(0)
PRIMES = [1, 2654435761, 805459861, 3674653429]
# Its first level has a row for each vertex, and its others are hashed.
SMALL = tuff.HashGrid(2, levels=3, table_size=32, coarsest=3, finest=12, interpolation="smoothstep")


def by_definition(grid, table, points):
    """From the paper. It takes complex numbers too, for their derivatives."""
    levels, start = [], 0
    for cells in (
        (np.geomspace(grid.coarsest, grid.finest, grid.levels) + 1e-9).astype(int).tolist()
    ):
        cell = np.minimum(np.floor(points.real * cells), cells - 1).astype(np.int64)
        t, total = points * cells - cell, 0
        t = t * t * (3 - 2 * t) if grid.interpolation == "smoothstep" else t
        for corner in itertools.product([0, 1], repeat=grid.dimensions):
            vertex = list(np.moveaxis(cell + corner, -1, 0))
            if (cells + 1) ** grid.dimensions <= grid.table_size:
                row = np.ravel_multi_index(vertex, [cells + 1] * grid.dimensions, order="F")
            else:
                row = functools.reduce(operator.xor, map(operator.mul, vertex, PRIMES))
            weight = np.prod(np.where(corner, t, 1 - t), axis=-1, keepdims=True)
            total = total + weight * table[start + row % grid.table_size]
        levels.append(total)
        start += min((cells + 1) ** grid.dimensions, grid.table_size)
    assert start == len(table)
    return np.concatenate(levels, axis=-1)


@pytest.mark.parametrize(
    "grid",
    [
        SMALL,
        tuff.HashGrid(1, levels=1, features=1, table_size=8, coarsest=5, finest=5),
        tuff.HashGrid(3, levels=4, features=3, table_size=64, coarsest=1, finest=1000),
        tuff.HashGrid(4, levels=2, features=4, table_size=16, coarsest=2, finest=7),
    ],
)
def test_a_hash_grid_follows_the_paper(ctx, grid):
    table, points = RANDOM.normal(size=grid.shape), RANDOM.random((2, 20, grid.dimensions))
    points[0, :3] = [[0], [1], [0.5]]
    assert_close(grid(ctx.array(table), points), by_definition(grid, table, points), 1e-11, 1e-12)


def test_a_hash_grid_clamps_and_never_faults(ctx):
    table = tuff.variable(ctx.array(RANDOM.normal(size=SMALL.shape)))
    points = np.array([[-3, np.inf], [0, 1], [np.nan, 0.5]])
    found = SMALL(table, points)
    assert_same(found[0], found[1].numpy())
    assert np.isnan(found[2].numpy()).all()
    assert_close(tuff.sum(tuff.grad(tuff.sum(found[:2]), table)), 12)
    assert SMALL(table, np.zeros((0, 2))).shape == (0, 6)


def test_a_table_of_halves_takes_floats_and_sums_its_gradient_in_them(ctx):
    grid = tuff.HashGrid(1, levels=1, features=2, coarsest=1, finest=1)
    table = tuff.variable(ctx.array([[1, 2], [3, 6]], tuff.float16))
    found = grid(table, ctx.full((8192, 1), 0.25, tuff.float32))
    assert_same(found[0], np.float32([1.5, 3]))
    assert_same(tuff.grad(tuff.sum(found), table), np.float16([[6144, 6144], [2048, 2048]]))


def test_a_field_is_marched_and_trained_in_one_kernel(ctx):
    arrays = [
        RANDOM.normal(size=SMALL.shape),
        RANDOM.normal(size=(6, 20)),
        RANDOM.random((20, 2)) / 2,
    ]
    direction = [RANDOM.normal(size=array.shape) for array in arrays]

    def ray(xp, encode, scan, weights, p):
        def step(state, _):
            p, total = state
            return (p + 0.1, xp.tanh(total + encode(p) @ weights)), None

        return xp.sum(scan(step, (p, p[..., :1] * np.ones(20)), length=4)[0][1], axis=-1)

    def loss(step):
        table, weights, p = (a + step * d for a, d in zip(arrays, direction, strict=True))
        encode = functools.partial(by_definition, SMALL, table)
        return np.sum(ray(np, encode, plain_programs.scan, weights, p) ** 2)

    def slope(step):
        return loss(step + 1e-30j).imag / 1e-30

    def along(y):
        return sum(tuff.sum(s * d) for s, d in zip(tuff.grad(y, own), direction, strict=True))

    table, weights, points = own = [tuff.variable(ctx.array(array)) for array in arrays]
    encode = functools.partial(SMALL, table)
    y = tuff.sum(tuff.vmap(lambda p: ray(tuff, encode, tuff.scan, weights, p))(points) ** 2)
    assert tuff.plan_text(*tuff.grad(y, [table, weights])).startswith("1 kernel,")
    tuff.eval(y, first := along(y))
    assert_close(y, loss(0))
    assert_close(first, slope(0), 1e-10)
    if ctx.device.name == "cpu":
        assert_close(along(first), (slope(1e-8) - slope(-1e-8)) / 2e-8, 1e-6)


def test_an_eikonal_loss_is_a_second_derivative(ctx):
    table, change = RANDOM.normal(size=(2, *SMALL.shape))
    weights, points = RANDOM.normal(size=(6, 3)), RANDOM.random((20, 2))

    def loss(step):
        def distance(p):
            return np.tanh(by_definition(SMALL, table + step * change, p) @ weights).sum(axis=-1)

        slopes = [distance(points + 1e-30j * axis).imag / 1e-30 for axis in np.eye(2)]
        return np.mean((np.hypot(*slopes) - 1) ** 2)

    @tuff.freeze
    def penalty(table, weights):
        table = tuff.variable(table)
        normal = tuff.gradient(lambda p: tuff.sum(tuff.tanh(SMALL(table, p) @ weights)))
        y = tuff.mean(tuff.vmap(lambda p: (tuff.norm(normal(p)) - 1) ** 2)(ctx.array(points)))
        return y, tuff.sum(tuff.grad(y, table) * change)

    y, slope = penalty(ctx.array(table), ctx.array(weights))
    assert_close(y, loss(0), 1e-11)
    assert_close(slope, (loss(1e-6) - loss(-1e-6)) / 2e-6, 1e-6)


def test_encodings_work_in_bodies_ensembles_and_exports(ctx):
    tables, points = RANDOM.normal(size=(2, *SMALL.shape)), RANDOM.random((5, 2))
    expected = np.stack([by_definition(SMALL, table, points) for table in tables])
    stored = tuff.export_function(lambda table: SMALL(table, points), ctx.array(tables[0]))
    assert_close(tuff.vmap(tuff.import_function(stored, ctx))(ctx.array(tables)), expected, 1e-11)

    def body(i, total):
        encoded = SMALL(table, p)[5] + tuff.frequency_encoding(p, 1)[0]
        return i + 1, total + encoded + tuff.spherical_harmonics(tuff.Vector(*p, 0), 0)[0]

    table, p = ctx.array(tables[0]), tuff.Vector(*ctx.array(points.T))
    _, total = tuff.while_loop(lambda i, _: i < 2, body, (ctx.array(0), ctx.array(0.0)))
    assert_close(
        total, 2 * (expected[0, :, 5] + np.sin(np.pi * points[:, 0]) + (4 * np.pi) ** -0.5)
    )


def test_a_high_octave_is_as_accurate_as_a_low_one(ctx):
    points = RANDOM.uniform(-2, 2, (7, 2)).astype(np.float32)
    angles = np.pi * (np.float64(points)[..., None] * 2.0 ** np.arange(12) % 2)
    expected = np.stack([np.sin(angles), np.cos(angles)], axis=-1).reshape(7, -1)
    assert_close(tuff.frequency_encoding(ctx.array(points), 12), expected, 0, 5e-7)


def test_spherical_harmonics_are_scipys(ctx):
    polar, azimuth = np.append(RANDOM.random(8) * np.pi, 0), RANDOM.random(9) * 2 * np.pi
    rim = np.sin(polar) * np.exp(1j * azimuth)
    directions = np.stack([rim.real, rim.imag, np.cos(polar)], axis=-1)

    def real(degree, order):
        y = special.sph_harm_y(degree, abs(order), polar, azimuth)
        return y.real if order == 0 else np.sqrt(2) * (y.imag if order < 0 else y.real)

    expected = [real(n, m) for n in range(6) for m in range(-n, n + 1)]
    assert_close(tuff.spherical_harmonics(ctx.array(directions), 5).T, expected, 0, 1e-13)


def test_bad_encodings_are_refused(ctx):
    table, points = ctx.zeros(SMALL.shape), ctx.zeros((4, 2))
    for error, call in [
        (tuff.ArgumentError, lambda: tuff.HashGrid(5)),
        (tuff.ArgumentError, lambda: tuff.HashGrid(levels=0)),
        (tuff.ArgumentError, lambda: tuff.HashGrid(table_size=1000)),
        (tuff.ArgumentError, lambda: tuff.HashGrid(coarsest=9, finest=8)),
        (tuff.ShapeError, lambda: SMALL(table[1:], points)),
        (tuff.ShapeError, lambda: SMALL(table, points.T)),
        (tuff.ArgumentError, lambda: tuff.frequency_encoding(points, 10**12)),
        (tuff.ShapeError, lambda: tuff.frequency_encoding(points[0, 0], 2)),
        (tuff.ShapeError, lambda: tuff.spherical_harmonics(points, 2)),
    ]:
        with pytest.raises(error):
            call()
