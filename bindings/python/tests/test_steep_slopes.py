"""Derivatives where factors are zero, infinite or tiny."""

import itertools
import math
import pickle
from functools import partial

import numpy as np
import pytest

import tuff
from support import assert_close
from tuff import sqrt, where


def forward(y, x):
    units = np.eye(x.size).reshape(x.size, *x.shape)
    return tuff.stack([tuff.jvp(y, x, unit) for unit in units], y.ndim).reshape(y.shape + x.shape)


def reverse(y, x):
    units = np.eye(y.size).reshape(y.size, *y.shape)
    return tuff.stack([tuff.vjp(y, x, unit) for unit in units]).reshape(y.shape + x.shape)


def derivatives(function, point, order):
    """In each mix of the two modes."""
    x = tuff.variable(point)
    for modes in itertools.product([forward, reverse], repeat=order):
        y = function(x)
        for mode in modes:
            y = mode(y, x)
        yield y.numpy()


LENGTHS = {
    "norm": tuff.norm,
    "hypot": lambda x: tuff.hypot(x[0], x[1]),
    "squares": lambda x: sqrt(tuff.sum(x * x)),
    "product": lambda x: sqrt(x @ x),
    "power": lambda x: tuff.sum(x**2) ** 0.5,
}


@pytest.mark.parametrize(
    ("function", "order", "limit"),
    [
        (lambda x: tuff.cos(sqrt(x)), 1, -0.5),
        (lambda x: tuff.cos(sqrt(x)), 2, 1 / 12),
        (lambda x: sqrt(x) * sqrt(x), 1, 1),
        (lambda x: (x**0.25) ** 4, 1, 1),
        (lambda x: tuff.cbrt(x**3), 1, 1),
        (lambda x: tuff.arccos(1 - x) ** 2, 1, 2),
        (lambda x: sqrt(x**4), 2, 2),
        (lambda x: tuff.sum(tuff.cos(sqrt(x + x.context.zeros(3))[1:])), 1, -1),
        (lambda x: tuff.cos(tuff.sum(sqrt(x + x.context.zeros((2, 2))) @ [1.0, 0.0])), 1, -2),
        (lambda x: tuff.cond(x < 1, lambda: tuff.cos(sqrt(x)), lambda: x), 1, -0.5),
    ],
)
def test_a_computed_zero_at_a_root_gives_the_limit_or_nan(ctx, function, order, limit):
    for found in derivatives(function, ctx.array(0.0), order):
        assert np.isnan(found) or found == pytest.approx(limit)


@pytest.mark.parametrize("length", LENGTHS.values(), ids=LENGTHS)
@pytest.mark.parametrize(
    ("of_length", "curvature"), [(lambda r: (1 + r) * tuff.exp(-r), -1), (lambda r: r * r, 2)]
)
def test_a_function_of_a_length_at_the_origin(ctx, length, of_length, curvature):
    for function in length, lambda x: of_length(length(x)):
        for slope in derivatives(function, ctx.array([0.0, 0.0]), 1):
            assert slope.tolist() == [0, 0]
    for found in derivatives(lambda x: of_length(length(x)), ctx.array([0.0, 0.0]), 2):
        assert np.all(np.isnan(found) | (found == curvature * np.eye(2)))


@pytest.mark.parametrize(
    "vanishing",
    [
        lambda x: where(x[1] < 0, tuff.cos(sqrt(x[0])), 0),
        lambda x: tuff.cos(sqrt(where(x[1] < 0, x[0] * x[0] + x[0], 0))),
        lambda x: sqrt(x[0]) * where(x[1] < 0, x[1], 0),
        lambda x: sqrt(x[0]) * (1 - tuff.minimum(x[1], 1)),
        lambda x: tuff.cbrt(x[0] * tuff.maximum(-x[1], 0)),
        lambda x: sqrt(x[0]) * x.context.array([0.0, 1.0])[0] * x[1],
        lambda x: tuff.sum(tuff.sin(sqrt(x)) * tuff.sin(x) * [0, 0]),
        lambda x: tuff.cond(x[1] < 0, partial(lambda r: r * r, sqrt(x[0])), lambda: 0.0),
    ],
)
def test_the_zero_of_a_mask_or_a_constant_beats_a_root_at_every_order(ctx, vanishing):
    for order, expected in (1, [0, 4]), (2, [[0, 0], [0, 2]]):
        for found in derivatives(lambda x: vanishing(x) + x[1] ** 2, ctx.array([0.0, 2.0]), order):
            assert found.tolist() == expected


@pytest.mark.parametrize(
    "pick",
    [lambda y: y[1], lambda y: y[y.context.array([1])].sum(), lambda y: tuff.cumsum(y[::-1])[0]],
)
def test_an_element_that_is_not_read_spoils_nothing(ctx, pick):
    for order, expected in (1, [0, 3]), (2, [[0, 0], [0, 0.375]]):
        for found in derivatives(lambda x: pick(sqrt(x)) ** 3, ctx.array([0.0, 4.0]), order):
            assert found.tolist() == expected


@pytest.mark.parametrize(
    ("function", "x", "dtype", "order", "expected"),
    [
        (tuff.tanh, 9, "f4", 1, 1 / math.cosh(9) ** 2),
        (tuff.tanh, -300, "f8", 1, 4 * math.exp(-600)),
        (tuff.tanh, 30, "f4", 2, -8 * math.exp(-60)),
        (tuff.tanh, 1e-20, "f8", 2, -2e-20),
        (tuff.sigmoid, 1e-20, "f8", 2, -1.25e-21),
        (tuff.sigmoid, 60, "f4", 1, math.exp(-60)),
        (tuff.arcsin, 1e-20, "f8", 2, 1e-20),
        (tuff.arctanh, 1e-20, "f8", 2, 2e-20),
    ],
)
def test_a_small_derivative_keeps_its_digits(ctx, function, x, dtype, order, expected):
    for found in derivatives(function, ctx.array([x], dtype), order):
        assert_close(found.item(), expected, rtol=8 * np.finfo(dtype).eps)


@pytest.mark.parametrize("pairs", [2, 9, 300])
def test_a_product_is_the_same_with_and_without_a_derivative(ctx, pairs):
    factors = np.tile(np.array([2.0**100, 2.0**-100], np.float32), pairs)
    x = tuff.variable(ctx.array(factors))
    assert tuff.prod(x).item() == tuff.prod(ctx.array(factors)).item() == 1
    rows = np.random.default_rng(0).uniform(0.8, 1.25, (3, 2 * pairs + 1, 2)).astype(np.float32)
    x = tuff.variable(ctx.array(rows))
    product, exact = tuff.prod(x, axis=1), np.prod(rows, axis=1, dtype=np.float64)
    assert product.tolist() == tuff.prod(ctx.array(rows), axis=1).tolist()
    assert_close(product, exact, rtol=1e-5)
    assert_close(tuff.vjp(product, x, 1.0), exact[:, None] / rows, rtol=1e-5)


def test_a_norm_has_its_gradient_at_every_scale(ctx):
    sizes = 10.0 ** np.arange(-36, 37)[:, None]
    x = tuff.variable(ctx.array(sizes * [3, 4], tuff.float32))
    for seed in 1e-6, 1e6:
        slopes = tuff.vjp(tuff.norm(x, axis=1), x, seed)
        assert_close(slopes, np.ones_like(sizes) * [0.6 * seed, 0.8 * seed], rtol=1e-6)


@pytest.mark.parametrize("dtype", ["f2", "f8"])
@pytest.mark.parametrize(
    ("function", "order", "limit"),
    [
        (lambda x: tuff.rsqrt(x) ** -2, 1, 1),
        (lambda x: tuff.exp(tuff.log(x)), 1, 1),
        (lambda x: tuff.exp(2 * tuff.log(x)), 2, 2),
        (lambda x: tuff.exp((x + 1) * tuff.log(x)), 1, 1),
        (lambda x: 1 / (1 / x), 1, 1),
        (lambda x: 1 / (1 / x + 1 / (x + 1)), 1, 1),
        (lambda x: 2 ** tuff.log2(x), 1, 1),
        (lambda x: tuff.arctan(1 / x), 1, -1),
        (lambda x: tuff.tanh(tuff.arctanh(1 - x)), 1, -1),
        (lambda x: tuff.exp(tuff.sum(tuff.log(tuff.stack([x + 1, x, x + 2]))[1:])), 1, 2),
        (lambda x: tuff.cond(x < 1, lambda: tuff.exp(tuff.log(x)), lambda: x), 1, 1),
        (lambda x: 1 / ((x + 2) * (1 / x)), 1, 0.5),
        (lambda x: 1 / ((x + 1) / tuff.hypot(x, x) + 1 / x), 1, 1 / (0.5**0.5 + 1)),
        (lambda x: 1 / ((x + 1) / sqrt(x)) ** 2, 1, 1),
        (lambda x: tuff.exp(-tuff.log(1 / x)), 1, 1),
        (lambda x: 1 / tuff.exp(-tuff.log(x)), 1, 1),
        (lambda x: 1 / sqrt(1 / (x * x) + 1 / x), 1, 1),
        (lambda x: tuff.exp(0.5 * tuff.log(x)) ** 2, 1, 1),
        (lambda x: tuff.rsqrt(1 / x) ** 2, 1, 1),
        (lambda x: tuff.arctan2(1.0, 1 / x), 1, 1),
        (lambda x: 1 / tuff.maximum(1 / x, 1), 1, 1),
        (lambda x: 1 / tuff.max(1 / tuff.stack([x, x + 1])), 1, 1),
        (lambda x: 1 / tuff.cumsum(1 / tuff.stack([x, x + 1]))[1], 1, 1),
        (lambda x: 1 / (1 / tuff.stack([x, x + 1]) @ tuff.stack([x + 1, x + 1])[:, None])[0], 1, 1),
    ],
)
def test_a_computed_zero_at_a_pole_gives_the_limit_or_nan(ctx, function, order, limit, dtype):
    for found in derivatives(function, ctx.array(0.0, dtype), order):
        assert np.isnan(found) or found == pytest.approx(limit)


@pytest.mark.parametrize(
    "vanishing",
    [
        lambda x: where(x[0] > 0, tuff.exp(tuff.log(x[0])), 0),
        lambda x: tuff.exp(where(x[0] > 0, tuff.log(x[0]), x[1] - math.inf)),
        lambda x: tuff.exp(x[0] / x[1] - math.inf),
        lambda x: 0 * tuff.exp(tuff.log(x[0])),
        lambda x: 0 / (1 / x[0]),
        lambda x: tuff.exp(tuff.log(x))[1] - x[1],
        lambda x: tuff.exp((x[0] - math.inf) / x[1]),
        lambda x: tuff.exp(x[1] * (x[0] / x[1]) - math.inf),
        lambda x: tuff.tanh(tuff.minimum(1 / x[0], 0) + x[1]) - tuff.tanh(x[1]),
        lambda x: where(x[0] > 0, x[0], 0) / (1 / x[0]),
    ],
)
def test_the_zero_of_a_mask_or_a_constant_beats_a_pole(ctx, vanishing):
    for order, expected in (1, [0, 2]), (2, [[0, 0], [0, 2]]):
        for found in derivatives(lambda x: vanishing(x) + x[1] ** 2, ctx.array([0.0, 1.0]), order):
            assert found.tolist() == expected


def in_a_branch(function):
    return lambda x: tuff.cond(x == x, lambda: function(x), lambda: x)


def in_a_loop(function, trips=1):
    def run(x):
        start = x.context.array(0), x
        return tuff.while_loop(lambda i, _: i < trips, lambda i, v: (i + 1, function(v)), start)[1]

    return run


def in_a_wide_switch(function):
    def run(x):
        others = [partial(lambda v: v, x + number) for number in range(1, 40)]
        return tuff.switch(
            x.context.array([20])[0], [*others[:20], lambda: function(x), *others[20:]]
        )

    return run


def on_two_trips(first, second):
    def step(i, v):
        return i + 1, tuff.cond(i == 0, lambda: first(v), lambda: second(v))

    return lambda x: tuff.while_loop(lambda i, _: i < 2, step, (x.context.array(0), x))[1]


def in_a_scan(function, trips=1):
    """The state is too large for registers."""

    def run(x):
        start = x + x.context.zeros(300)
        return tuff.scan(lambda v, _: (function(v), None), start, length=trips)[0][0]

    return run


def captured_by_a_scan(function):
    def run(x):
        zeros = x.context.zeros(300)
        return tuff.scan(lambda v, _: (v, v + function(x)), zeros, length=2)[1][1, 0]

    return run


def on_two_scanned_trips(first, second):
    def step(state, _):
        return (first(state[1]), state[1], second(state[0])), None

    def run(x):
        wide = x + x.context.zeros(300)
        return tuff.scan(step, (tuff.ones_like(wide), wide, 0 * wide), length=2)[0][2][0]

    return run


def from_a_table(function, body):
    """The table's first element is never read."""

    def run(x):
        table, index = tuff.stack([x, x]), x.context.array([1])[0]
        return body(lambda _: function(table[index + 0]))(tuff.zeros_like(x))

    return run


def into_a_target(function, body):
    """The target's first element is never written."""

    def run(x):
        def add(target):
            return tuff.scatter_add(target, x.context.array([1])[0], function(x))

        return body(add)(tuff.shared(x.context.zeros(2)))[1]

    return run


def as_a_target(x):
    """`x` is what the target starts from."""
    target = tuff.shared(tuff.stack([x, x]))
    return in_a_loop(lambda own: tuff.scatter_add(own, x.context.array([1])[0], 0))(target)[1]


def with_a_target_in_a_branch(function):
    return lambda target: tuff.cond(
        target.context.array([True])[0], lambda: function(target), lambda: target
    )


def then(first, second):
    return lambda x: second(first(x))


PLACES = {
    "branch, outside": lambda f, g: then(in_a_branch(f), g),
    "outside, branch": lambda f, g: then(f, in_a_branch(g)),
    "loop, outside": lambda f, g: then(in_a_loop(f), g),
    "outside, loop": lambda f, g: then(f, in_a_loop(g)),
    "loop, branch": lambda f, g: then(in_a_loop(f), in_a_branch(g)),
    "through a loop": lambda f, g: then(then(f, in_a_loop(lambda v: -v, 2)), g),
    "after a loop": lambda f, g: then(in_a_loop(lambda v: -v, 2), then(f, g)),
    "after a branch": lambda f, g: then(in_a_branch(lambda v: v + 0), then(f, g)),
    "nested, outside": lambda f, g: then(in_a_loop(in_a_branch(f)), g),
    "outside, wide": lambda f, g: then(f, in_a_wide_switch(g)),
    "wide, outside": lambda f, g: then(in_a_wide_switch(f), g),
    "two trips": on_two_trips,
    "scan, outside": lambda f, g: then(in_a_scan(f), g),
    "outside, scan": lambda f, g: then(f, in_a_scan(g)),
    "outside, captured": lambda f, g: then(f, captured_by_a_scan(g)),
    "after a scan": lambda f, g: then(in_a_scan(lambda v: -v, 2), then(f, g)),
    "two scanned trips": on_two_scanned_trips,
    "outside, loop's table": lambda f, g: then(f, from_a_table(g, in_a_loop)),
    "outside, nested table": lambda f, g: then(
        f, from_a_table(g, lambda h: in_a_branch(in_a_loop(h)))
    ),
    "table, outside": lambda f, g: then(then(f, from_a_table(lambda v: v, in_a_loop)), g),
    "loop's target, outside": lambda f, g: then(into_a_target(f, in_a_loop), g),
    "branch's target, outside": lambda f, g: then(into_a_target(f, with_a_target_in_a_branch), g),
    "through a target": lambda f, g: then(then(f, into_a_target(lambda v: v, in_a_loop)), g),
    "target's start, outside": lambda f, g: then(then(f, as_a_target), g),
    "target, table": lambda f, g: then(into_a_target(f, in_a_loop), from_a_table(g, in_a_loop)),
    "loop, table": lambda f, g: then(in_a_loop(f), from_a_table(g, in_a_branch)),
}
each_place = pytest.mark.parametrize("place", PLACES.values(), ids=PLACES)


@each_place
@pytest.mark.parametrize(
    ("first", "second", "order", "limit"),
    [
        (sqrt, tuff.cos, 1, -0.5),
        (sqrt, tuff.cos, 2, 1 / 12),
        (lambda x: x**3, tuff.cbrt, 1, 1),
        (lambda x: x**4, sqrt, 2, 2),
        (tuff.log, tuff.exp, 1, 1),
        (lambda x: 1 / x, lambda u: 1 / u, 1, 1),
        (lambda x: 1 / x, lambda u: 1 / (u * u), 2, 2),
    ],
)
def test_roots_and_poles_are_followed_through_bodies(ctx, place, first, second, order, limit):
    for found in derivatives(place(first, second), ctx.array(0.0), order):
        assert np.isnan(found) or found == pytest.approx(limit)


@each_place
@pytest.mark.parametrize(
    ("first", "second"),
    [
        (sqrt, lambda r: where(r > 0, tuff.cos(r), 1)),
        (sqrt, lambda r: 0 * tuff.cos(r)),
        (tuff.log, lambda u: where(u > -1, tuff.exp(u), 1)),
        (lambda x: x / (x + 1) - math.inf, tuff.exp),
    ],
)
def test_a_mask_beats_a_root_or_a_pole_through_bodies(ctx, place, first, second):
    for order in 1, 2:
        for found in derivatives(place(first, second), ctx.array(0.0), order):
            assert found == 0


@each_place
def test_following_a_root_or_a_pole_changes_no_other_slope(ctx, place):
    for first, second, slope in (sqrt, tuff.cos, -math.sin(2) / 4), (tuff.log, tuff.exp, 1):
        for found in derivatives(place(first, second), ctx.array(4.0), 1):
            assert found == pytest.approx(slope, rel=1e-12)
    # The zero that `cos` computes meets only finite slopes here.
    for found in derivatives(place(lambda x: sqrt(x) - 2, tuff.cos), ctx.array(4.0), 1):
        assert found == 0


@pytest.mark.parametrize(
    "vanishing",
    [
        lambda r, m, x: tuff.cond(x[1] > 0, lambda: r * m, lambda: r),
        lambda r, m, x: r * tuff.cond(x[1] > 0, lambda: 0.0, lambda: r),
        lambda r, m, x: r * tuff.cond(x[1] > 0, lambda: m, lambda: r),
        lambda r, m, x: in_a_loop(lambda v: v + r * r, 0)(0 * x[1]),
        lambda r, m, x: in_a_loop(lambda v: v + r * m, 2)(0 * x[1]),
        lambda r, m, x: r * in_a_loop(lambda v: 2 * v, 2)(m),
    ],
)
def test_a_mask_on_the_other_side_of_a_body_beats_a_root(ctx, vanishing):
    def function(x):
        return vanishing(sqrt(x[0]), where(x[1] < 0, x[1], 0), x) + x[1] ** 2

    for found in derivatives(function, ctx.array([0.0, 2.0]), 1):
        assert found.tolist() == [0, 4]


@pytest.mark.parametrize(
    ("first", "second", "slope"), [(sqrt, tuff.cos, -math.sin(2) / 4), (tuff.log, tuff.exp, 1)]
)
def test_each_element_of_a_table_keeps_its_own_kind_of_zero(ctx, first, second, slope):
    """The elements are read, read under a mask, never read, and away from the root."""
    x = tuff.variable(ctx.array([0.0, 0.0, 0.0, 4.0]))
    table = first(x)

    def step(i, total):
        return i + 1, total + where(i == 1, 0, second(table[i + i // 2]))

    total = tuff.while_loop(lambda i, _: i < 3, step, (ctx.array(0), ctx.array(0.0)))[1]
    for found in forward(total, x), reverse(total, x):
        assert_close(found, [math.nan, 0, 0, slope])
        assert_close(pickle.loads(pickle.dumps(found)), [math.nan, 0, 0, slope])


def test_a_zero_seed_beats_a_root_after_a_loop_at_the_second_order(ctx):
    x = tuff.variable(ctx.array([0.0, 4.0]))
    total = tuff.sum(sqrt(in_a_loop(lambda v: 2 * v, 2)(x)))
    assert_close(tuff.jvp(tuff.jvp(total, x, [0.0, 1.0]), x, [1.0, 1.0]), -1 / 16)


def test_a_stored_reverse_loop_follows_its_roots(ctx):
    x = tuff.variable(ctx.array([0.0, 0.0, 4.0]))
    slopes = tuff.vjp(tuff.cos(in_a_loop(sqrt)(x)), x, [1.0, 0.0, 1.0])
    assert_close(pickle.loads(pickle.dumps(slopes)), [math.nan, 0, -math.sin(2) / 4])


def test_a_gradient_with_no_reachable_pole_records_no_mask(ctx):
    x, y = (tuff.variable(ctx.array(np.linspace(0, 1, 64))) for _ in range(2))
    direction = tuff.Vector(x, y, 1).normalize()
    shade = tuff.exp(direction.z) / (1 + direction.x**2) + tuff.cos(sqrt(1 + y * y))
    assert "bool" not in tuff.plan_text(tuff.grad(tuff.sum(shade), [x, y]))
