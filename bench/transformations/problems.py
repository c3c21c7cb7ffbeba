"""Each problem is written once. `xp` has NumPy's functions and JAX's transformations."""

from typing import Any

import numpy as np
from numpy.random import Generator

from gradbench.problems import Formula, Problem


def wave(xp: Any, speed: Any, start: Any, steps: int = 500) -> Any:
    """The energy after leapfrog steps, with the edge held at 0."""

    def step(state: Any, _: None) -> Any:
        now, before = state
        inner = now[2:, 1:-1] + now[:-2, 1:-1] + now[1:-1, 2:] + now[1:-1, :-2]
        inner = inner - 4 * now[1:-1, 1:-1]
        edge = xp.zeros_like(inner[:1])
        rows = xp.concatenate([edge, inner, edge])
        edge = xp.zeros_like(rows[:, :1])
        return (2 * now - before + speed**2 * xp.concatenate([edge, rows, edge], 1), now), None

    (last, _), _ = xp.scan(step, (start, start), None, steps)
    return xp.sum(last**2)


def periodic_wave(xp: Any, speed: Any, start: Any) -> Any:
    def neighbours(u: Any) -> Any:
        return xp.concatenate([u[1:], u[:1]]) + xp.concatenate([u[-1:], u[:-1]])

    def step(state: Any, _: None) -> Any:
        now, before = state
        curvature = neighbours(now) + neighbours(now.T).T - 4 * now
        return (2 * now - before + speed**2 * curvature, now), None

    (last, _), _ = xp.scan(step, (start, start), None, 500)
    return xp.sum(last**2)


def wave_inputs(rng: Generator) -> list[Any]:
    y, x = np.mgrid[-1:1:128j, -1:1:128j]
    return [rng.uniform(0.4, 0.5, x.shape), np.exp(-50 * (x * x + y * y))]


def lstm(xp: Any, weights: Any, xs: Any) -> Any:
    """The error of predicting each input from those before it."""
    gates, bias, readout = weights
    size = len(bias) // 4

    def step(state: Any, pair: Any) -> Any:
        (hidden, cell), (x, target) = state, pair
        z = gates @ xp.concatenate([hidden, x]) + bias
        keep, write, show, new = (z[i * size : (i + 1) * size] for i in range(4))
        cell = xp.sigmoid(keep) * cell + xp.sigmoid(write) * xp.tanh(new)
        hidden = xp.sigmoid(show) * xp.tanh(cell)
        return (hidden, cell), xp.sum((readout @ hidden - target) ** 2)

    blank = xp.zeros_like(bias[:size])
    return xp.mean(xp.scan(step, (blank, blank), (xs[:-1], xs[1:]))[1])


def lstm_problem(hidden: int, width: int) -> Problem:
    def inputs(rng: Generator) -> list[Any]:
        shapes = (4 * hidden, hidden + width), (4 * hidden,), (width, hidden)
        weights = [rng.normal(size=shape) / hidden**0.5 for shape in shapes]
        return [weights, rng.normal(size=(1025, width))]

    return Problem(f"LSTM of {hidden}", "1,024 steps", inputs, with_gradient(lstm))


def runge_kutta(xp: Any, slope: Formula, start: Any, steps: int) -> Any:
    def step(x: Any, _: None) -> Any:
        k1 = slope(x)
        k2 = slope(x + 0.005 * k1)
        k3 = slope(x + 0.005 * k2)
        return x + 0.01 / 6 * (k1 + 2 * k2 + 2 * k3 + slope(x + 0.01 * k3)), None

    return xp.sum(xp.scan(step, start, None, steps)[0] ** 2)


def lorenz_96(xp: Any, start: Any) -> Any:
    def slope(x: Any) -> Any:
        ring = xp.concatenate([x[-2:], x, x[:1]])
        return (ring[3:] - ring[:-3]) * ring[1:-2] - x + 8

    return runge_kutta(xp, slope, start, 200)


def pendulum(xp: Any, start: Any) -> Any:
    return runge_kutta(xp, lambda x: xp.stack([x[1], -xp.sin(x[0]) - 0.01 * x[1]]), start, 10_000)


def rosenbrock(xp: Any, x: Any) -> Any:
    return xp.sum(100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2)


def network(xp: Any, x: Any, first: Any, second: Any) -> Any:
    return xp.tanh(second @ xp.tanh(first @ x))


def network_inputs(rng: Generator) -> list[Any]:
    return [rng.normal(size=200), *rng.normal(size=(2, 200, 200)) / 200**0.5]


def with_gradient(formula: Formula) -> dict[str, Formula]:
    def both(xp: Any, first: Any, *rest: Any) -> list[Any]:
        value, slopes = xp.value_and_grad(lambda x: formula(xp, x, *rest))(first)
        return [value, *(slopes if isinstance(slopes, list) else [slopes])]

    return {"value": formula, "with gradient": both}


def hessian(formula: Formula) -> dict[str, Formula]:
    return {"Hessian": lambda xp, x, *rest: xp.hessian(lambda x: formula(xp, x, *rest))(x)}


def jacobian(formula: Formula) -> dict[str, Formula]:
    return {"Jacobian": lambda xp, x, *rest: xp.jacobian(lambda x: formula(xp, x, *rest))(x)}


PROBLEMS = [
    Problem("wave", "128², 500 steps", wave_inputs, with_gradient(wave)),
    Problem("periodic wave", "128², 500 steps", wave_inputs, with_gradient(periodic_wave)),
    lstm_problem(32, 16),
    lstm_problem(64, 32),
    lstm_problem(128, 32),
    Problem(
        "RK4",
        "10,000 unknowns, 200 steps",
        lambda rng: [rng.normal(size=10_000)],
        with_gradient(lorenz_96),
    ),
    Problem("RK4 pendulum", "10,000 steps", lambda rng: [rng.random(2)], with_gradient(pendulum)),
    Problem("Rosenbrock", "200 inputs", lambda rng: [rng.random(200)], hessian(rosenbrock)),
    Problem(
        "network",
        "200 inputs",
        network_inputs,
        jacobian(network) | hessian(lambda xp, *inputs: xp.sum(network(xp, *inputs) ** 2)),
    ),
    Problem(
        "running sum",
        "200 inputs",
        lambda rng: [rng.random(200)],
        jacobian(lambda xp, x: xp.sin(xp.cumsum(x)) * x / xp.sum(x * x)),
    ),
]
