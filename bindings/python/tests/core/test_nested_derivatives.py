"""Every mix of forward and reverse, up to order 4, against 50-digit numerical derivatives."""

import itertools
import random

import mpmath
import numpy as np
import pytest

import tuff

LANES = 4
ORDER = 4


class Reference:
    """The operations of a random program on NumPy arrays of mpmath numbers."""

    sin, exp, log, sqrt, tanh = (
        staticmethod(np.vectorize(function, otypes=[object]))
        for function in (mpmath.sin, mpmath.exp, mpmath.log, mpmath.sqrt, mpmath.tanh)
    )
    maximum, where = staticmethod(np.maximum), staticmethod(np.where)
    sum, max, prod = staticmethod(np.sum), staticmethod(np.max), staticmethod(np.prod)
    array = staticmethod(np.array)

    @staticmethod
    def gather(source, index):
        return source[index]

    @staticmethod
    def scatter_add(target, index, value):
        result = target.copy()
        np.add.at(result, index, value)
        return result

    @staticmethod
    def scatter(target, index, value):
        result = target.copy()
        result[index] = value
        return result


class Traced:
    def __init__(self, ctx):
        self.array = ctx.array

    def __getattr__(self, name):
        return getattr(tuff, name)


OPERATIONS = [
    lambda m, a, b, i: a * b,
    lambda m, a, b, i: a - 0.5 * b,
    lambda m, a, b, i: a / (2 + b * b),
    lambda m, a, b, i: m.sin(a) + b,
    lambda m, a, b, i: m.exp(m.tanh(a)),
    lambda m, a, b, i: m.log(1 + a * a),
    lambda m, a, b, i: m.sqrt(1 + a * a) ** m.sin(b),
    lambda m, a, b, i: m.maximum(a, 0.3 * b + 0.01),
    lambda m, a, b, i: m.where(a > 0.123, b, -a),
    lambda m, a, b, i: m.sin(a * m.sum(b)),
    lambda m, a, b, i: a * m.max(b),
    lambda m, a, b, i: a + m.prod(m.tanh(b)),
    lambda m, a, b, i: m.gather(a, m.array(i)) * b,
    lambda m, a, b, i: m.scatter_add(a, m.array(i), b),
    lambda m, a, b, i: m.scatter(a, m.array(i), b),
    lambda m, a, b, i: a[::-1] * b[1],
    lambda m, a, b, i: m.sum(m.sin(a.reshape(LANES, 1) * b.reshape(1, LANES)), axis=0),
    lambda m, a, b, i: (a.reshape(2, 2).T @ b.reshape(2, 2)).reshape(LANES),
]


def random_program(seed):
    draw = random.Random(seed)
    start, slope = ([draw.uniform(-1, 1) for _ in range(LANES)] for _ in range(2))
    # Each seed begins at another operation, so that a few seeds cover them all.
    steps = [
        (
            OPERATIONS[(5 * seed + step) % len(OPERATIONS)],
            draw.randrange(step + 1),
            [draw.randrange(LANES) for _ in range(LANES)],
        )
        for step in range(5)
    ]
    draw.shuffle(order := [step[0] for step in steps])

    def program(m, t):
        values = [m.array(np.array(start)) + m.array(np.array(slope)) * t]
        for operation, (_, other, index) in zip(order, steps, strict=True):
            values.append(operation(m, values[-1], values[other], np.array(index, np.uint32)))
        return m.sum(values[-1])

    return program


def differentiate(function, mode, evaluate):
    def derivative(t):
        t = tuff.variable(t)
        y = function(t)
        if evaluate:
            tuff.eval(y)
        return tuff.grad(y, [t])[0] if mode == "r" else tuff.jvp([y], [t], [tuff.ones_like(t)])[0]

    return derivative


@pytest.mark.parametrize("seed", range(8))
def test_every_mix_of_modes(ctx, seed):
    program = random_program(seed)
    with mpmath.workdps(50):
        expected = list(mpmath.diffs(lambda t: program(Reference, t), mpmath.mpf(0.25), ORDER))
    mixes = [m for n in range(1, ORDER + 1) for m in itertools.product("fr", repeat=n)]
    if ctx.device.name != "cpu":
        # The graph is the same on each device, and a software driver compiles slowly.
        mixes = [mixes[seed % 2], mixes[2 + seed % 4]]
    for number, modes in enumerate(mixes):
        function = lambda t: program(Traced(ctx), t)  # noqa: E731
        for mode in modes:
            function = differentiate(function, mode, evaluate=(number + seed) % 2 == 1)
        found = function(ctx.array(0.25, tuff.float64)).numpy()
        np.testing.assert_allclose(found, float(expected[len(modes)]), rtol=1e-10, atol=1e-12)


def test_order_eight(ctx):
    x = tuff.variable(ctx.array(0.5, tuff.float64))
    y = tuff.exp(tuff.sin(x))
    for _ in range(8):
        (y,) = tuff.grad(y, [x])
    with mpmath.workdps(50):
        expected = mpmath.diff(lambda t: mpmath.exp(mpmath.sin(t)), 0.5, 8)
    np.testing.assert_allclose(y.numpy(), float(expected), rtol=1e-12)
