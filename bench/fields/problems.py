"""The inputs that both libraries get."""

from itertools import pairwise
from typing import Any

import numpy as np

# As in examples/radiance_field.py.
WIDTHS, RAYS, SAMPLES, RADIUS = (16, 32, 32, 4), 1024, 48, 0.5
LEVELS, TABLE_SIZE, COARSEST, FINEST = 8, 2**14, 6, 128
RESOLUTIONS = [int(n + 1e-9) for n in np.geomspace(COARSEST, FINEST, LEVELS)]
LEVEL_ROWS = [min((n + 1) ** 3, TABLE_SIZE) for n in RESOLUTIONS]
# So small that both libraries' gradients are of the same field, whatever steps they have taken.
RATE = 1e-8

COMPOSITED_RAYS = 1 << 15
# An image of splats, in square tiles that each list the splats that they blend.
SIDE, TILE, SPLATS, SPLATS_IN_TILE = 192, 8, 4096, 48
# The exponent at which a splat has faded out.
REACH = 10.0


def as_floats(*arrays: Any) -> list[Any]:
    return [np.ascontiguousarray(array, np.float32) for array in arrays]


def field() -> list[Any]:
    """Rays (n, 2, 3), their jitter and true colours, the table, and each layer's weights."""
    random = np.random.default_rng(0)
    origins, aims = random.normal(size=(RAYS, 3)), random.uniform(-0.25, 0.25, (RAYS, 3))
    origins *= 2 / np.linalg.norm(origins, axis=1, keepdims=True)
    directions = (aims - origins) / np.linalg.norm(aims - origins, axis=1, keepdims=True)
    rays = np.stack([origins, directions], axis=1), random.random(RAYS), random.random((RAYS, 3))
    layers = [random.normal(0, np.sqrt(2 / a), (a, b)) for a, b in pairwise(WIDTHS)]
    return as_floats(*rays, random.normal(0, 0.1, (sum(LEVEL_ROWS), 2)), *layers)


def samples() -> list[Any]:
    """The red, green, blue and opacity of each ray's samples, from front to back."""
    shape = COMPOSITED_RAYS, SAMPLES, 4
    return as_floats(np.random.default_rng(0).random(shape) * [1, 1, 1, 0.1])


def splats() -> list[Any]:
    """Each splat's centre, sharpness along x and y, colour and opacity; and each tile's splats."""
    random = np.random.default_rng(0)
    lower, upper = [0, 0, 0.05, 0.05, 0, 0, 0, 0], [SIDE, SIDE, 0.2, 0.2, 1, 1, 1, 0.9]
    table = random.uniform(lower, upper, (SPLATS, 8))
    y, x = (np.indices((SIDE // TILE,) * 2).reshape(2, -1, 1) + 0.5) * TILE
    nearest = np.argsort(np.hypot(x - table[:, 0], y - table[:, 1]))[:, :SPLATS_IN_TILE]
    return [*as_floats(table), np.sort(nearest).astype(np.uint32)]
