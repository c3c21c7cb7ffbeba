"""Functions that both frameworks' tests wrap."""

import numpy as np

import tuff

RANDOM = np.random.default_rng(1)
# Texels, a triangle's corners, and the direction of the light.
SCENE = (
    RANDOM.uniform(0.2, 1, (2, 2, 1)),
    np.array([[-2, -2, 1.1], [3, -2, 1.4], [-1, 3, 0.9]]),
    np.array([0.3, 0.2, 0.9]),
)


def render(texels, vertices, light):
    """Two pixels of a textured triangle."""
    directions = np.array([[0.11, -0.23, 1], [-0.17, 0.13, 1]])
    hit = tuff.Mesh(vertices, [[0, 1, 2]]).intersect(np.zeros(3), directions)
    normal = tuff.normalize(tuff.cross(vertices[1] - vertices[0], vertices[2] - vertices[0]))
    return tuff.Texture(texels).sample(hit.u, hit.v).x * tuff.dot(normal, light) / hit.t**2


def mixing(xp):
    """The same function in any library."""
    return lambda x, w: xp.sin(x * w) * xp.sum(x * x)


X, W = np.array([0.3, -0.7, 1.1]), np.array([1.5, 0.4, -0.8])
XS, WS = RANDOM.normal(size=(2, 4, 3))


class Counted:
    """`exp(x) * w`, which counts its calls, and the evaluations of its exponential."""

    def __init__(self):
        self.counts = [0, 0]
        self._exp = tuff.host_function(self._on_host, jvp=lambda x, y, tangents: y * tangents[0])

    def _on_host(self, x):
        self.counts[1] += 1
        return np.exp(x)

    def __call__(self, x, w):
        self.counts[0] += 1
        return self._exp(x) * w


def held(context):
    stats = context.stats()
    return stats.live_nodes, stats.live_handles
