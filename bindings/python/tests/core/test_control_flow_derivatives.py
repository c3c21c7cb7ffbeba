"""Loops and branches against their unrolled form, and against closed forms."""

import itertools
import random

import numpy as np
import pytest

import tuff

LANES, CELLS, MOST_TRIPS = 19, 5, 3


class Recorded:
    """Control flow as Tuff's bodies. The last value of state is a shared target."""

    target = staticmethod(tuff.shared)

    @staticmethod
    def add(target, index, value):
        return tuff.scatter_add(target, index, value)

    @staticmethod
    def loop(goes_on, body, state):
        count = tuff.zeros_like(state[0])
        return tuff.while_loop(goes_on, lambda i, *s: (i + 1, *body(*s)), (count, *state))[1:]

    @staticmethod
    def cond(mask, if_true, if_false, state):
        return tuff.cond(mask, if_true, if_false, *state)

    @staticmethod
    def switch(index, cases, state):
        return tuff.switch(index, cases, *state)


class Unrolled:
    """The same programs with masks, and no body."""

    def __init__(self, ctx):
        self.active = ctx.full(LANES, True, tuff.bool_)

    @staticmethod
    def target(array):
        return array

    def add(self, target, index, value):
        return tuff.scatter_add(target, index, value, self.active)

    def masked(self, mask, body, state, otherwise):
        outer, self.active = self.active, self.active & mask
        *lanes, target = body(*state[:-1], otherwise[-1])
        self.active = outer
        return (*(tuff.where(mask, a, b) for a, b in zip(lanes, otherwise, strict=False)), target)

    def loop(self, goes_on, body, state):
        going = self.active
        for trip in range(MOST_TRIPS):
            going = going & goes_on(trip + tuff.zeros_like(state[0]), *state)
            state = self.masked(going, body, state, state)
        return state

    def cond(self, mask, if_true, if_false, state):
        return self.masked(mask, if_true, state, self.masked(~mask, if_false, state, state))

    def switch(self, index, cases, state):
        result = state
        for number, case in enumerate(cases):
            result = self.masked(index == number, case, state, result)
        return result


def cell(x, count):
    return (tuff.abs(x) * 7).astype(tuff.uint32) % count


def random_block(draw, depth):
    """A function from (flow, inputs, a, b, target) to the next (a, b, target)."""

    def statement():
        kind = draw.choice(["loop", "cond", "switch"]) if depth and draw.random() < 0.6 else None
        c = draw.uniform(0.3, 1.2)
        inner = [
            random_block(draw, depth - 1)
            for _ in range({"loop": 1, "cond": 2, "switch": 3}.get(kind, 0))
        ]
        kind = kind or draw.choice(["mix", "capture", "gather", "scatter", "derivative"])

        def run(flow, inputs, a, b, target):
            lanes, scalar, table = inputs
            bodies = [lambda *state, block=block: block(flow, inputs, *state) for block in inner]
            state = (a, b, target)
            if kind == "loop":
                trips = cell(a, MOST_TRIPS + 1).astype(tuff.float64)
                return flow.loop(lambda i, a, b, _: (i < trips) & (b < 1 + c), bodies[0], state)
            if kind == "cond":
                return flow.cond(a * c > b, *bodies, state)
            if kind == "switch":
                return flow.switch(cell(b, 3), bodies, state)
            if kind == "mix":
                return tuff.sin(a * b + c), a, target
            if kind == "capture":
                return tuff.tanh(a * scalar) + lanes * b * c, b, target
            if kind == "gather":
                return a, tuff.sin(b + a * tuff.gather(table, cell(a, CELLS))), target
            if kind == "scatter":
                return a, b, flow.add(target, cell(b, CELLS), a * b * scalar)
            v = tuff.variable(a)
            y = tuff.sin(v * v * b)
            return tuff.vjp([y], [v], [tuff.ones_like(y)])[0] * 0.3, b, target

        return run

    statements = [statement() for _ in range(2)]

    def block(flow, inputs, *state):
        for run in statements:
            state = run(flow, inputs, *state)
        return state

    return block


def derivatives(ctx, y, variables, modes, seed):
    """The derivatives of the scalar y, each but the last contracted with a random direction."""
    random_numbers = np.random.default_rng(seed)
    results = [y]
    for mode in modes:
        direction = [ctx.array(random_numbers.normal(size=v.shape)) for v in variables]
        if mode == "f":
            results = tuff.jvp([y], variables, direction)
            y = results[0]
        else:
            results = tuff.grad(y, variables)
            y = sum(tuff.sum(g * d) for g, d in zip(results, direction, strict=True))
    tuff.eval(*results)
    return np.concatenate([result.numpy().ravel() for result in results])


def mixes(ctx, seed, order):
    every = [m for n in range(order + 1) for m in itertools.product("fr", repeat=n)]
    if ctx.device.name == "cpu":
        return every
    # A software driver compiles slowly, so there each seed takes one mix of each order.
    return [every[2**n - 1 + seed % 2**n] for n in range(order + 1)]


def check_program(ctx, seed, depth, order):
    block = random_block(random.Random(seed), depth)
    random_numbers = np.random.default_rng(seed)
    shapes = [(LANES,), (), (CELLS,), (LANES,), (CELLS,)]
    variables = [tuff.variable(ctx.array(random_numbers.uniform(-1, 1, shape))) for shape in shapes]

    def loss(flow):
        *inputs, a, start = variables
        state = (a, tuff.cos(3 * a), flow.target(start * 2))
        a, b, target = flow.cond(a > -0.9, lambda *s: block(flow, inputs, *s), lambda *s: s, state)
        return tuff.sum(a * b) + tuff.sum(tuff.sin(target))

    recorded, unrolled = loss(Recorded()), loss(Unrolled(ctx))
    for modes in mixes(ctx, seed, order):
        found, expected = (
            derivatives(ctx, y, variables, modes, seed) for y in (recorded, unrolled)
        )
        np.testing.assert_allclose(found, expected, rtol=1e-9, atol=1e-11, err_msg=str(modes))


@pytest.mark.parametrize("seed", range(24))
def test_random_programs_agree_with_their_unrolled_form(ctx, seed):
    if ctx.device.name == "cpu":
        check_program(ctx, seed, depth=2, order=3 if seed < 6 else 2)
    else:
        check_program(ctx, seed, depth=1 + (seed == 0), order=2 if seed < 4 else 0)


def power(x, trips):
    state = (tuff.zeros_like(trips), tuff.ones_like(x))
    return tuff.while_loop(lambda i, _: i < trips, lambda i, v: (i + 1, v * x), state)[1]


def test_trips_across_every_level_of_checkpoints(ctx):
    trips = np.array([0, 1, 63, 64, 65, 128, 511, 512, 513, 577, 1025, 4097, 4700], np.uint32)
    base = 1.0003
    x = tuff.variable(ctx.full(len(trips), base, tuff.float64))
    y, factor = power(x, ctx.array(trips)), np.ones(len(trips))
    for order in (1, 2):
        (y,) = tuff.grad(tuff.sum(y), [x])
        factor *= trips.astype(float) - (order - 1)
        np.testing.assert_allclose(y.numpy(), factor * base ** (trips - float(order)), rtol=1e-11)


@pytest.mark.parametrize("scatter", ["scatter", "scatter_min", "scatter_max"])
def test_the_write_that_wins_in_a_body_has_the_derivative(ctx, scatter):
    values = np.array([3.0, -2.0, 5.0, 7.0])
    x, start = tuff.variable(ctx.array(values)), tuff.variable(ctx.array([0.5, 0.25, 0.125]))
    index = ctx.array([0, 0, 1, 1], tuff.uint32)

    def body(i, target):
        write = lambda target: getattr(tuff, scatter)(target, index, x * (i + 11))  # noqa: E731
        return i + 2, tuff.cond(i < 3, write, lambda target: target, target)

    state = (ctx.zeros(4, tuff.float64), tuff.shared(start))
    _, result = tuff.while_loop(lambda i, _: i < 6, body, state)
    stored = result.numpy()
    of_x, of_start = (g.numpy() for g in tuff.grad(tuff.sum(result), [x, start]))

    # Each write has its own value, so the stored ones say which won.
    written = np.outer(values, [11, 13])
    np.testing.assert_array_equal(of_x, np.isin(written, stored) @ [11, 13])
    np.testing.assert_array_equal(of_start, stored == start.numpy())
    assert np.isin(written, stored).sum() + of_start.sum() == 3
    if scatter != "scatter":
        expected = {"scatter_min": [-26, 0.25, 0.125], "scatter_max": [39, 91, 0.125]}
        np.testing.assert_array_equal(stored, expected[scatter])
