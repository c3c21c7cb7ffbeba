"""The scene of examples/texture_recovery, for peers, which have no texture of the same accuracy.

Tuff runs the example's own code.
"""

from collections.abc import Callable
from math import isqrt, pi
from typing import Any, TypeAlias

import numpy as np

from .formulas import Vector, shade

SIDE, VIEWS, RELIEF = 150, 8, 0.04
BETA1, BETA2, EPSILON = 0.9, 0.999, 1e-8
# Of the albedo, the roughness and the height.
RATES, LOWER_BOUNDS = (0.02, 0.005, 0.005), (0, 0.2, 0)

# Takes a texture, a row and a column, as whole floats, and gives the channels of that texel. It
# clamps to the edge.
Fetch: TypeAlias = Callable[[Any, Any, Any], Vector]


def side_for(pixels: int) -> int:
    return isqrt(pixels // VIEWS)


def true_material() -> list[Any]:
    """Each texture has a row for each texel."""
    v, u = (np.indices((SIDE, SIDE)).reshape(2, -1, 1) + 0.5).astype(np.float32) / SIDE
    rings = 0.5 + 0.35 * np.sin(28 * np.hypot(u - 0.4, v - 0.45) + np.array([0, 2.1, 4.2]))
    albedo = rings * (0.6 + 0.4 * ((np.floor(6 * u) + np.floor(6 * v)) % 2))
    roughness = 0.55 + 0.15 * np.sin(9 * u) * np.cos(7 * v)
    height = 0.5 + 0.25 * np.sin(19 * u) * np.sin(16 * v)
    return [texels.astype(np.float32) for texels in (albedo, roughness, height)]


def stands() -> Any:
    """For each view: the shift of its pixels, the eye's x and y, and the light's."""
    view = np.arange(VIEWS)
    angle = view * (2 * pi / VIEWS)
    eye = 0.8 * np.cos(3 * angle), 0.8 * np.sin(3 * angle)
    light = 1.6 * np.cos(angle), 1.6 * np.sin(angle)
    return np.array([(view + 0.5) / VIEWS, *eye, *light], np.float32)


def bilinear(xp: Any, fetch: Fetch, texture: Any, u: Any, v: Any) -> Vector:
    x, y = u * SIDE - 0.5, v * SIDE - 0.5
    left, top = xp.floor(x), xp.floor(y)

    def mix(start: Vector, end: Vector, share: Any) -> Vector:
        return [a + (b - a) * share for a, b in zip(start, end, strict=True)]

    def along(row: Any) -> Vector:
        return mix(fetch(texture, row, left), fetch(texture, row, left + 1), x - left)

    return mix(along(top), along(top + 1), y - top)


def render(
    xp: Any, fetch: Fetch, material: Vector, side: int, row: Any, column: Any, stand: Vector
) -> Vector:
    albedo, roughness, height = material
    shift, eye_x, eye_y, light_x, light_y = stand
    u, v, texel = (column + shift) / side, (row + 1 - shift) / side, 1 / SIDE
    here, *beside = (
        bilinear(xp, fetch, height, *at)[0] for at in [(u, v), (u + texel, v), (u, v + texel)]
    )
    x, y = 2 * u - 1, 2 * v - 1
    return shade(
        xp,
        bilinear(xp, fetch, albedo, u, v),
        bilinear(xp, fetch, roughness, u, v)[0],
        [(there - here) * (RELIEF / (2 * texel)) for there in beside],
        [light_x - x, light_y - y, 1.8],
        [eye_x - x, eye_y - y, 3],
    )


def errors(image: Vector, reference: Vector, side: int) -> Any:
    """Each pixel's share of the loss."""
    squares = [(a - b) ** 2 for a, b in zip(image, reference, strict=True)]
    return (squares[0] + squares[1] + squares[2]) / (3 * VIEWS * side**2)


def corrections(step: int) -> list[float]:
    return [1 / (1 - beta**step) for beta in (BETA1, BETA2)]


def adam(xp: Any, state: Vector, gradients: Vector, corrections: Vector) -> list[Any]:
    """Written out, since dr.opt.Adam adds its epsilon before it corrects the bias."""
    updated = []
    for (texels, mean, square), gradient, rate, lower in zip(
        state, gradients, RATES, LOWER_BOUNDS, strict=True
    ):
        mean = BETA1 * mean + (1 - BETA1) * gradient
        square = BETA2 * square + (1 - BETA2) * gradient * gradient
        change = rate * mean * corrections[0] / (xp.sqrt(square * corrections[1]) + EPSILON)
        updated.append((xp.clip(texels - change, lower, 1), mean, square))
    return updated
