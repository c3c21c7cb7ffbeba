"""Turns a sphere into a model from 8 pictures of it, or with --shadows from its shadows alone.

The edges' motion comes from `edge_gradients`, and `smooth` keeps the steps from tangling the mesh.
Needs Pillow, SciPy and tqdm.
"""

import argparse
import itertools
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from scipy.spatial import ConvexHull, KDTree
from tqdm import trange

import tuff

# The weight of the Laplacian. More gives smoother shapes, and less detail.
STIFFNESS = 15
# The cameras, or the lamps, stand at the corners of a cube round the model.
CORNERS = np.array(list(itertools.product([-1, 1], repeat=3))) * 2.2

Renderer = Callable[[tuff.Mesh, Any, Any], tuff.Array]


def read_obj(path: Path) -> tuple[Any, Any]:
    """The vertices, centred and scaled to reach 1 along the longest side, and the triangles."""
    lines = [line.split() for line in path.read_text().splitlines()]
    points = np.array([line[1:4] for line in lines if line[:1] == ["v"]], np.float32)
    polygons = [[int(x.split("/")[0]) for x in line[1:]] for line in lines if line[:1] == ["f"]]
    fans = [[first, *pair] for first, *rest in polygons for pair in itertools.pairwise(rest)]
    if not fans:
        raise ValueError(f"{path} has no faces")
    low, high = points.min(0), points.max(0)
    faces = np.array(fans)
    return (2 * points - low - high) / (high - low).max(), (faces - (faces > 0)) % len(points)


def sphere(count: int) -> tuple[Any, Any]:
    """Points along a spiral, and their hull with each face turned outwards."""
    height, angle = (2 * np.arange(count) + 1) / count - 1, np.arange(count) * np.pi * (5**0.5 - 1)
    ring = np.sqrt(1 - height**2)
    points = np.stack([ring * np.cos(angle), height, ring * np.sin(angle)], -1, dtype=np.float32)
    faces = ConvexHull(points).simplices
    return points, np.where(np.linalg.det(points[faces])[:, None] > 0, faces, faces[:, ::-1])


def rays(context: tuff.Context, eyes: Any, side: int, jitter: Any = 0.5) -> tuple[Any, Any]:
    """From each eye through a square grid at the model, as (view, row, column, 3)."""
    right = np.cross([0, 1, 0], eyes)
    axes = [eyes, *(a / np.linalg.norm(a, axis=1)[:, None] for a in (right, np.cross(right, eyes)))]
    eye, across, down = (context.array(axis[:, None, None], tuff.float32) for axis in axes)
    steps = 2.5 * ((context.arange(side, tuff.float32) + jitter) / side - 0.5)
    return eye, steps[:, None] * across + steps[:, None, None] * down - eye


def picture(mesh: tuff.Mesh, origins: Any, directions: Any) -> tuff.Array:
    """Coloured by its normals, on white."""
    hit = mesh.intersect(origins, directions)
    normal = mesh.interpolate(hit, mesh.vertex_normals()).to_array()
    image = tuff.where(hit.valid[..., None], 0.45 + 0.35 * normal, 1)
    return mesh.edge_gradients(image, origins, directions)


def shadow(mesh: tuff.Mesh, lamps: Any, directions: Any) -> tuff.Array:
    """The light that reaches a screen behind the mesh."""
    is_lit = ~mesh.occluded(lamps, directions)
    return mesh.edge_gradients(is_lit[..., None].astype(tuff.float32), lamps, directions)


def recover(mesh: tuff.Mesh, model: tuff.Mesh, render: Renderer, side: int, steps: int) -> None:
    """Moves the mesh's vertices until it looks like the model."""
    start = mesh.vertices
    context = start.context
    adam = tuff.optim.Adam(start + STIFFNESS * mesh.laplacian(start), uniform=True)

    @tuff.freeze
    def step(jitter: float) -> tuff.Array:
        views = rays(context, CORNERS, side, jitter)
        mesh.vertices = mesh.smooth(adam.parameters, STIFFNESS)
        loss = tuff.mean((render(mesh, *views) - render(model, *views)) ** 2)
        adam.descend(loss)
        return loss

    for count in (progress := trange(steps, desc=context.device.description, unit="step")):
        adam.configure(rate=0.1 * (1 + math.cos(math.pi * count / steps)))
        progress.set_postfix(loss=step(count * 0.618 % 1).item())


def chamfer(*meshes: tuff.Mesh) -> float:
    """The mean distance from a point of either surface to the other, between dense samples."""
    rng, clouds = np.random.default_rng(0), []
    for mesh in meshes:
        a, b, c = corners = mesh.vertices.numpy()[mesh.faces.numpy().T]
        areas = np.linalg.norm(np.cross(b - a, c - a), axis=1).astype(float)
        chosen = rng.choice(len(areas), 50_000, p=areas / areas.sum())
        weights = rng.dirichlet([1, 1, 1], len(chosen))
        clouds.append(np.einsum("pk,kpx->px", weights, corners[:, chosen]))
    pairs = itertools.permutations(clouds)
    distances: Any = np.array([KDTree(a, compact_nodes=False).query(b)[0] for a, b in pairs])
    return float(distances.mean())


def portrait(mesh: tuff.Mesh) -> Any:
    """From a side that no camera saw, with four samples for each pixel."""
    view = rays(mesh.vertices.context, np.array([[3.2, 0.9, -2.2]]), 480)
    return picture(mesh, *view).numpy().reshape(240, 2, 240, 2, 3).mean((1, 3))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="an OBJ file, such as Keenan Crane's Spot")
    parser.add_argument("--shadows", action="store_true", help="see only the model's shadows")
    parser.add_argument("--device", default="auto", help="cpu, vulkan or vulkan:N")
    parser.add_argument("--steps", type=int, default=250, help="steps of Adam")
    parser.add_argument("--side", type=int, default=64, help="of each picture, in pixels")
    parser.add_argument("--vertices", type=int, default=2000, help="of the sphere")
    parser.add_argument("--out", type=Path, default="build/shape-recovery.png")
    options = parser.parse_args()
    try:
        context = tuff.Context(options.device)
        shapes = sphere(options.vertices), read_obj(options.model)
        mesh, model = (tuff.Mesh(context.array(points), faces) for points, faces in shapes)
        options.out.parent.mkdir(parents=True, exist_ok=True)
    except (OSError, ValueError, tuff.Error) as error:
        raise SystemExit(error) from None

    mesh.vertices *= 0.7
    first, before = portrait(mesh), chamfer(mesh, model)
    recover(mesh, model, shadow if options.shadows else picture, options.side, options.steps)
    pictures = np.hstack([first, portrait(mesh), portrait(model)])
    Image.fromarray(np.uint8(255 * pictures)).save(options.out)
    print(f"wrote the start, the result and the model in {options.out}")
    print(f"chamfer_before={before:.4f} chamfer={chamfer(mesh, model):.4f}")


if __name__ == "__main__":
    main()
