"""Scenes for the gradient of geometry, as OBJ files, and the way to ask Tuff for it."""

import itertools
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from .jobs import Run, run_program

Floats = NDArray[np.float64]


def velocity(points: Floats) -> Floats:
    return np.asarray(np.array([0.6, 0.5, -0.3]) + points / 4)


def weights(side: int) -> Floats:
    ramp = (np.arange(side) + 0.5) / side
    return np.dstack([ramp * (1 + ramp[:, None]) / side**2] * 3)


def square(middle: Floats, u: Floats, v: Floats) -> Floats:
    """As every shape here, it is (quadrilateral, corner, position or normal, 3)."""
    normal = np.cross(u, v) / np.linalg.norm(np.cross(u, v))
    signs = [(-1, -1), (1, -1), (1, 1), (-1, 1)]
    return np.array([[[middle + i * u + j * v, normal] for i, j in signs]])


def turn(tilt: float, spin: float) -> Floats:
    (a, b), (c, d) = ((np.cos(angle), np.sin(angle)) for angle in (tilt, spin))
    tilted: Floats = np.array([[1, 0, 0], [0, a, b], [0, -b, a]])
    return np.asarray(tilted @ [[c, 0, -d], [0, 1, 0], [d, 0, c]])


def ring(cuts: int) -> Floats:
    """A tilted torus of 4 cuts² triangles."""
    i, j = np.mgrid[: 2 * cuts, :cuts].reshape(2, -1, 1) + np.array(
        [[[0, 0, 1, 1]], [[0, 1, 1, 0]]]
    )
    around, tube = np.pi * (i % (2 * cuts)) / cuts, 2 * np.pi * (j % cuts) / cuts
    outward = np.stack([np.cos(around), 0 * around, np.sin(around)], -1)
    normal = outward * np.cos(tube)[..., None] + np.multiply.outer(np.sin(tube), [0, 1, 0])
    shape: Floats = np.stack([0.5 * outward + 0.15 * normal, normal], 2) @ turn(0.5, 0.3)
    shape[:, :, 0] += [0.1, 1.9, 0]
    return shape


def faceted(shape: Floats) -> Floats:
    points = shape[:, :, 0]
    normals = np.cross(points[:, 1] - points[:, 0], points[:, 2] - points[:, 0])
    return np.stack(np.broadcast_arrays(points, normals[:, None]), 2)


def block() -> Floats:
    axes = [np.roll(0.4 * turn(0.4, 0.6), k, 0) for k in range(3)]
    sides = itertools.product(axes, (-1, 1))
    middle = np.array([-1.3, 0.9, 0.8])
    return np.vstack([square(middle + sign * n, sign * u, v) for (u, v, n), sign in sides])


def write_obj(path: Path, shape: Floats) -> None:
    corners, quads = np.unique(shape.reshape(-1, 6), axis=0, return_inverse=True)
    lines = [f"v {x} {y} {z}\nvn {a} {b} {c}" for x, y, z, a, b, c in corners]
    triangles = quads.reshape(-1, 4)[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3) + 1
    path.write_text("\n".join(lines + [f"f {a}//{a} {b}//{b} {c}//{c}" for a, b, c in triangles]))


@dataclass(frozen=True)
class Scene:
    """A ring between a lamp and a floor. In a view of 16 degrees, only its shadow is seen."""

    folder: Path
    degrees: int
    cuts: int = 32
    # With flat normals, and a block beside it.
    has_creases: bool = False
    side: int = 64

    def write(self) -> list[Path]:
        x, y, z = np.eye(3)
        shapes = [square(5 * y, 0.5 * x, 0.5 * z), square(0 * y, 3 * z, 3 * x), ring(self.cuts)]
        if self.has_creases:
            shapes[2:] = faceted(shapes[2]), block()
        paths = [self.folder / f"{number}.obj" for number in range(len(shapes))]
        for path, shape in zip(paths, shapes, strict=True):
            write_obj(path, shape)
        return paths

    def run_tuff(self, program: str, device: str, runs: int, **samples: int) -> list[Run]:
        flags = {"device": device, "objects": ",".join(map(str, self.write())), "runs": runs}
        flags |= {"side": self.side, "degrees": self.degrees} | samples
        return run_program(
            [program, *itertools.chain(*((f"--{it}", str(flags[it])) for it in flags))]
        )
