"""Random nests of vmap, scan and iterate agree with their stacked and unrolled forms."""

import os
import random

import numpy as np
import pytest

import plain_programs
import tuff
from plain_programs import derivatives

FIRST = int(os.environ.get("TUFF_TEST_SEED") or 0)
COUNT = int(os.environ.get("TUFF_TEST_SEEDS") or 0)
# A software driver takes far longer to compile a program than the CPU does.
SHORT_RUN = {"cpu": 60, "vulkan": 5}

cube = tuff.custom_derivative(
    lambda x: tuff.detach(x) ** 3, vjp=lambda xs, y, seed: (3 * xs[0] ** 2 * seed,)
)


def places(x):
    """Indices of the vector `x` that depend on its values."""
    return (tuff.abs(x) * 37).astype(np.int32) % x.size


def lanes_loop(x, w):
    def body(i, v):
        return i + 1, tuff.sin(v) + 0.3 * tuff.gather(x, i % size) * tuff.gather(w, i % size)

    size, trips = x.size, places(x) % 3
    return tuff.while_loop(lambda i, v: i < trips, body, (tuff.zeros_like(trips), x))[1]


def lanes_scatter(x, w):
    def body(i, sums):
        return i + 1, tuff.scatter_add(sums, (at + i) % size, 0.3 * x * w)

    size, at = x.size, places(x)
    start = tuff.zeros_like(at), tuff.shared(tuff.zeros_like(x))
    return x + tuff.while_loop(lambda i, sums: i < 2, body, start)[1]


def outer(x, w):
    return tuff.sin(x[:, None] + 2 * w[None, :]) / x.size


# Each takes two vectors of one length, and gives another.
STEPS = [
    lambda x, w: tuff.sin(x) * w + 0.2,
    lambda x, w: tuff.where(x > w, x * w, tuff.tanh(x)),
    lambda x, w: x / tuff.sqrt(1 + tuff.sum(x * x)),
    lambda x, w: x - 0.5 * tuff.max(x * w),
    lambda x, w: x[::-1] * tuff.mean(w * w),
    lambda x, w: tuff.concatenate([x[1:], w[:1] * x[:1]]),
    lambda x, w: tuff.cumsum(x * w) / x.size,
    lambda x, w: tuff.sort(x) + w,
    lambda x, w: x[places(w)] * w[places(x)],
    lambda x, w: tuff.scatter_add(w, places(x), x * x) / 2,
    lambda x, w: tuff.scatter(x, places(w), w * x, w > 0),
    lambda x, w: tuff.scatter_max(w, places(w), x),
    lambda x, w: outer(w, w) @ x,
    lambda x, w: x @ outer(w, w),
    lambda x, w: outer(x, w).T @ w,
    lambda x, w: (outer(x, w) @ outer(w, x))[0],
    lambda x, w: tuff.cond(x > 0, lambda: x * w, lambda: tuff.cos(x)),
    lambda x, w: x + 0.1 * tuff.random.uniform(1, places(x).astype(np.uint32)),
    lambda x, w: x + 0.1 * cube(tuff.tanh(x * w)),
    lanes_loop,
    lanes_scatter,
]


def function(draw, xp, depth):
    """A random function of two vectors, which maps and loops with those of `xp`."""
    kinds = [mapped, mapped, scanned, scanned, iterated, differentiated] if depth else []
    steps = [draw.choice(STEPS) for _ in range(draw.randint(0 if depth else 1, 2))]
    if kinds:
        steps.insert(draw.randint(0, len(steps)), draw.choice(kinds)(draw, xp, depth))

    def composed(x, w):
        for step in steps:
            x = step(x, w)
        return x

    return composed


def spread(x, count):
    return tuff.sin(x * (1 + x.context.arange(count, x.dtype)[:, None] / count))


def mapped(draw, xp, depth):
    count = draw.choice([1, 2, 3, 16 if depth > 1 else 2])
    inner = function(draw, xp, 0 if count > 3 and depth > 2 else depth - 1)
    axes = draw.choice([(0, None), (0, 0), (None, 0), (1, None), (1, 0)])

    def step(*operands):
        pairs = zip(operands, axes, strict=True)
        given = [
            a if axis is None else tuff.moveaxis(spread(a, count), 0, axis) for a, axis in pairs
        ]
        return tuff.mean(xp.vmap(inner, axes)(*given), 0)

    return step


def scanned(draw, xp, depth):
    inner, length = function(draw, xp, depth - 1), draw.randint(1, 3)
    reverse, has_rows, has_results = (draw.random() < 0.5 for _ in range(3))

    def step(x, w):
        def trip(state, row):
            state = tuff.tanh(inner(state, w if row is None else row))
            return state, state * w if has_results else None

        rows = spread(w, length) if has_rows else None
        last, results = xp.scan(trip, x, rows, length, reverse)
        return last + results[0] if has_results else last

    return step


def iterated(draw, xp, depth):
    inner = function(draw, xp, depth - 1)

    def step(x, w):
        trips = places(x)[0] % 3

        def body(i, v):
            # This is out of range if the body runs once too often.
            return i + 1, tuff.tanh(inner(v, w)) * tuff.gather(factors, trips - 1 - i)

        factors = x.context.array([0.9, 1.1])
        return xp.iterate(lambda i, v: i < trips, body, (tuff.zeros_like(trips), x))[1]

    return step


def differentiated(draw, xp, depth):
    inner = function(draw, xp, depth - 1)
    return lambda x, w: tuff.tanh(tuff.gradient(lambda v: tuff.sum(tuff.sin(inner(v, w))))(x))


def outcome(ctx, seed, xp, through=lambda f, point: f):
    draw = random.Random(seed)
    size, depth = draw.choice([1, 2, 3, 3, 5, 18, 70]), draw.choice([1, 2, 2, 2, 3])
    numbers = np.random.default_rng(seed).uniform(-1, 1, (2, 2, size))
    point, direction = ([ctx.array(row) for row in pair] for pair in numbers)
    return derivatives(through(function(draw, xp, depth), point), point, direction)


def check_seeds(device, share, find):
    for seed in range(FIRST, FIRST + (COUNT or SHORT_RUN[device.partition(":")[0]] // share)):
        print(f"\rseed {seed}", end="", flush=True)
        for number, (found, expected) in enumerate(zip(*find(seed), strict=True)):
            scale = 1 + np.abs(expected).max()
            message = f"seed {seed}, result {number}"
            np.testing.assert_allclose(
                found, expected, 0, 1e-10 * scale, False, message, strict=True
            )


def test_values_and_derivatives_to_second_order(ctx, device):
    check_seeds(device, 1, lambda seed: [outcome(ctx, seed, xp) for xp in (tuff, plain_programs)])


def as_stored_function(f, point):
    return tuff.import_function(tuff.export_function(f, *point), point[0].context)


def as_stored_history(f, point):
    return lambda *x: tuff.import_arrays(tuff.export_arrays(f(*x)), context=x[0].context)[0]


@pytest.mark.parametrize("through", [as_stored_function, as_stored_history])
def test_they_survive_export(ctx, device, through, monkeypatch):
    # A rule cannot be exported.
    monkeypatch.setitem(globals(), "cube", lambda x: x * x * x)
    check_seeds(
        device, 2, lambda seed: [outcome(ctx, seed, tuff, through), outcome(ctx, seed, tuff)]
    )
