"""Meshes and rays for the tests, and what a search of every face in f64 says of them."""

from typing import NamedTuple

import numpy as np

# The unit square at z = 0, cut along the diagonal from (0, 0) to (1, 1).
SQUARE = np.float32([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]]), np.array([[0, 1, 2], [0, 2, 3]])
DOWN = (0, 0, -1)


def soup(rng, count, size=0.3):
    """Unrelated triangles about the unit cube."""
    corners = rng.uniform(-1, 1, (count, 1, 3)) + rng.uniform(-size, size, (count, 3, 3))
    return np.float32(corners.reshape(-1, 3)), np.arange(3 * count).reshape(-1, 3)


def cube(cuts):
    """The closed surface of the cube from -1 to 1, with each side cut into a grid."""
    i, j = np.mgrid[:cuts, :cuts].reshape(2, -1, 1)
    i, j = np.add(i, [0, 1, 1, 0, 1, 0]), np.add(j, [0, 0, 1, 0, 1, 1])
    sides = [np.stack([i, j, np.full_like(i, end)], -1).reshape(-1, 3) for end in (0, cuts)]
    corners = np.concatenate([np.roll(side, turn, -1) for side in sides for turn in range(3)])
    points, faces = np.unique(corners, axis=0, return_inverse=True)
    return np.float32(points * 2 / cuts - 1), faces.reshape(-1, 3)


def ball(rng, cuts):
    """A closed, bumpy surface about the origin."""
    points, faces = cube(cuts)
    radii = rng.uniform(1, 1 + 0.3 / cuts, (len(points), 1))
    return np.float32(points / np.linalg.norm(points, axis=1, keepdims=True) * radii), faces


def rays(rng, count):
    origins = rng.uniform(-1.5, 1.5, (count, 3))
    directions = (rng.uniform(-1, 1, (count, 3)) - origins) * rng.uniform(0.5, 2, (count, 1))
    return np.float32(origins), np.float32(directions)


class Expected(NamedTuple):
    t: np.ndarray
    face: np.ndarray
    u: np.ndarray
    v: np.ndarray
    # No edge, end of the range or second face is so close that rounding could decide.
    is_clear: np.ndarray


def crossings(corners, origins, directions):
    """t, u and v by Cramer's rule. The operands broadcast."""
    a, b, c = np.moveaxis(np.float64(corners), -2, 0)
    start, directions = np.float64(origins) - a, np.float64(directions)
    normal, moment = np.cross(b - a, c - a), np.cross(start, directions)
    numerators = (start * normal, (c - a) * moment, (a - b) * moment)
    with np.errstate(all="ignore"):
        return [-x.sum(-1) / (directions * normal).sum(-1) for x in numerators]


def brute_force(vertices, faces, origins, directions, t_min=0, t_max=np.inf, doubt=1e-4):
    t, u, v = crossings(vertices[faces][:, None], origins, directions)
    with np.errstate(all="ignore"):
        depth = np.min([u, v, 1 - u - v, t - t_min, t_max - t], 0)
    hits, near_hits = np.where(depth >= 0, t, np.inf), np.where(depth >= -doubt, t, np.inf)
    best = hits.argmin(0), np.arange(t.shape[1])
    is_hit = hits[best] < np.inf
    rivals = (near_hits < hits[best] + doubt).sum(0)
    return Expected(
        hits[best],
        np.where(is_hit, best[0], 2**32 - 1),
        np.where(is_hit, u[best], 0),
        np.where(is_hit, v[best], 0),
        (rivals == is_hit) & (~is_hit | (depth[best] > doubt)),
    )


def assert_hits(hit, expected, tolerance=2e-4):
    """Nearly all rays are clear, and those agree."""
    clear = expected.is_clear
    assert clear.mean() > 0.95
    np.testing.assert_array_equal(hit.face.numpy()[clear], expected.face[clear])
    np.testing.assert_array_equal(hit.valid.numpy()[clear], expected.t[clear] < np.inf)
    for name in "tuv":
        found, wanted = getattr(hit, name).numpy()[clear], getattr(expected, name)[clear]
        np.testing.assert_allclose(found, wanted, rtol=tolerance, atol=tolerance, err_msg=name)
