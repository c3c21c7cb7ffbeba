"""The size and the inputs of each problem."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator

from . import formulas

Formula = Callable[..., Any]


def gradient_of(formula: Formula) -> Formula:
    """In the first input, which may be a structure."""
    return lambda xp, first, *rest: xp.grad(lambda x: formula(xp, x, *rest))(first)


@dataclass(frozen=True)
class Problem:
    name: str
    size: str
    inputs: Callable[[Generator], list[Any]]
    # By what each computes.
    forms: dict[str, Formula]


def with_gradient(formula: Formula) -> dict[str, Formula]:
    return {"value": formula, "gradient": gradient_of(formula)}


def bundle(rng: Generator) -> list[Any]:
    cameras, points, count = 49, 7776, 31_843
    pairs = (np.arange(count)[:, None] % [cameras, points]).astype(np.int32)
    return [
        rng.uniform(-0.3, 0.3, (cameras, 11)) + np.eye(11)[6] * 400,
        rng.uniform(-1, 1, (points, 3)) + np.array([0, 0, 5]),
        rng.random(count),
        pairs,
        rng.uniform(-200, 200, (count, 2)),
    ]


def mixture(rng: Generator) -> list[Any]:
    n, k, d = 1000, 50, 20
    shapes = [(k,), (k, d), (k, d), (k, d * (d - 1) // 2)]
    return [[0.3 * rng.normal(size=shape) for shape in shapes], rng.normal(size=(n, d))]


def hand(rng: Generator) -> list[Any]:
    bones, vertices, points = len(formulas.PARENTS), 544, 800
    relatives, inverses = np.eye(4) + rng.uniform(-0.2, 0.2, (2, bones, 4, 4)) * [
        [1],
        [1],
        [1],
        [0],
    ]
    positions = np.concatenate([rng.normal(size=(vertices, 3)), np.ones((vertices, 1))], axis=1)
    return [
        rng.uniform(-0.5, 0.5, 26),
        rng.uniform(0, 0.5, (points, 2)),
        [relatives, inverses, positions, rng.dirichlet(np.ones(bones), vertices)],
        rng.integers(vertices, size=(points, 3), dtype=np.int32),
        rng.normal(size=(points, 3)),
    ]


def clusters(rng: Generator) -> list[Any]:
    """Each centroid is one of the points, so that no cluster is empty."""
    points = rng.random((10_000, 16))
    return [points[-100:], points]


def text(rng: Generator) -> list[Any]:
    layers, characters, bits = 2, 1024, 14
    parameters = [rng.random((layers, 2, 4, bits)), rng.random((3, bits))]
    return [parameters, rng.random((layers, 2, bits)), rng.random((characters, bits)).round()]


PROBLEMS = [
    Problem(
        "ba",
        "31,843 observations",
        bundle,
        {"value": formulas.ba, "Jacobian": formulas.ba_jacobian},
    ),
    Problem("det", "9 by 9", lambda rng: [rng.random((9, 9))], with_gradient(formulas.det)),
    Problem("gmm", "1,000 points in 20 dimensions, 50 parts", mixture, with_gradient(formulas.gmm)),
    Problem(
        "ht",
        "544 vertices, 800 points",
        hand,
        {"value": formulas.ht, "Jacobian": formulas.ht_jacobian},
    ),
    Problem(
        "kmeans",
        "10,000 points in 16 dimensions, 100 clusters",
        clusters,
        {"value": formulas.kmeans, "Newton's step": formulas.kmeans_direction},
    ),
    Problem(
        "llsq",
        "16,392 points, 128 coefficients",
        lambda rng: [rng.random(128), np.linspace(-1, 1, 16_392)],
        with_gradient(formulas.llsq),
    ),
    Problem("lse", "640,000", lambda rng: [rng.random(640_000)], with_gradient(formulas.logsumexp)),
    Problem("lstm", "2 layers, 1,024 characters", text, with_gradient(formulas.lstm)),
    Problem(
        "ode",
        "64 equations, 4,096 steps",
        # These keep the last element near 1.
        lambda rng: [np.arange(1, 65) / 2 * rng.uniform(0.9, 1.1, 64)],
        {"value": formulas.ode, "gradient": formulas.ode_gradient},
    ),
    Problem("particle", "", lambda _: [np.zeros(1)], {"descent": formulas.particle}),
    Problem("saddle", "", lambda _: [np.ones(2)], {"descent": formulas.saddle}),
]
