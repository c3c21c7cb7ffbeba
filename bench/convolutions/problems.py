"""Layers with channels last, and a blur. `xp.conv` is `tuff.conv`, or JAX's equivalent."""

from typing import Any

import numpy as np
from numpy.random import Generator

from gradbench.problems import Problem


def layer(name: str, x: tuple[int, ...], weights: tuple[int, ...], stride: int = 1) -> Problem:
    def inputs(rng: Generator) -> list[Any]:
        return [[rng.normal(size=shape).astype(np.float32) for shape in (x, weights)]]

    def value(xp: Any, operands: Any) -> Any:
        return xp.conv(*operands, stride, "same", groups=x[-1] // weights[-2])

    def gradient(xp: Any, operands: Any) -> Any:
        return xp.grad(lambda operands: xp.sum(value(xp, operands) ** 2))(operands)

    return Problem(name, " by ".join(map(str, x)), inputs, {"value": value, "gradient": gradient})


PROBLEMS = [
    layer("3 by 3, 16 to 16", (1, 256, 256, 16), (3, 3, 16, 16)),
    layer("3 by 3 of a batch, 16 to 16", (32, 32, 32, 16), (3, 3, 16, 16)),
    layer("3 by 3, 128 to 128", (8, 16, 16, 128), (3, 3, 128, 128)),
    layer("5 by 5 with stride 2, 3 to 32", (8, 128, 128, 3), (5, 5, 3, 32), 2),
    layer("3 by 3 of each channel", (4, 64, 64, 32), (3, 3, 1, 32)),
    layer("3 by 3 by 3, 8 to 8", (1, 32, 32, 32, 8), (3, 3, 3, 8, 8)),
    layer("11 by 11 of one channel", (1, 512, 512, 1), (11, 11, 1, 1)),
]
