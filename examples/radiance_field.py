"""Learns a radiance field from pictures of a scene, and renders it from new viewpoints.

The field is a hash grid and a small network (Müller et al. 2022). Each ray marches through it in a
loop, and a step of training is one kernel over the rays. Needs Pillow and tqdm.
"""

import argparse
import math
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from tqdm import trange

import tuff
from tuff import Array

GRID = tuff.HashGrid(3, levels=8, features=2, table_size=2**14, coarsest=6, finest=128)
WIDTHS, RAYS, SAMPLES = (16, 32, 32, 4), 1024, 48
TRAINING_VIEWS, NEW_VIEWS = 60, 4
# The scene lies within this distance of the origin, before a white background.
RADIUS = 0.5


def cameras(views: int, side: int, seed: int) -> Any:
    """An origin and a direction for each pixel of some random views: (views, side, side, 2, 3)."""

    def unit(v: Any) -> Any:
        return v / np.linalg.norm(v, axis=-1, keepdims=True)

    ahead = unit(np.random.default_rng(seed).normal(size=(views, 1, 1, 3)) * [1, 0.6, 1])
    right = unit(np.cross(ahead, [0, 1, 0]))
    across = 0.45 * ((np.arange(side)[:, None] + 0.5) / side - 0.5)
    directions = unit(ahead + across * right + across[:, None] * np.cross(ahead, right))
    return np.stack(np.broadcast_arrays(-2 * ahead, directions), axis=-2).astype(np.float32)


def distance(p: Array) -> Array:
    """To the scene's surface: a ball that melts into a tilted ring."""
    ball = tuff.norm(p) - 0.2
    ring = tuff.hypot(tuff.hypot(0.8 * p[0] + 0.6 * p[1], p[2]) - 0.33, 0.8 * p[1] - 0.6 * p[0])
    return -tuff.log(tuff.exp(-30 * ball) + tuff.exp(-30 * (ring - 0.07))) / 30


def photograph(ray: Array) -> Array:
    """The true colour along a ray, by sphere tracing."""

    def gap(t: Array) -> Array:
        return distance(ray[0] + t * ray[1])

    start = tuff.norm(ray[0]) - RADIUS
    t = tuff.iterate(lambda t: (gap(t) > 1e-4) & (t < start + 1), lambda t: t + gap(t), start)
    p = ray[0] + t * ray[1]
    paint = 0.55 + 0.4 * tuff.sin(14 * p + 2 * tuff.sin(9 * p[::-1]))
    return tuff.where(t < start + 1, paint * (0.7 + 0.3 * tuff.gradient(distance)(p)[1]), 1)


def first_guess(context: tuff.Context) -> dict[str, Any]:
    random = np.random.default_rng(0)

    def noise(scale: float, *shape: int) -> Array:
        return context.array(random.normal(0, scale, shape), tuff.float32)

    layers = [noise(math.sqrt(2 / a), a, b) for a, b in pairwise(WIDTHS)]
    return {"table": noise(1e-3, *GRID.shape), "layers": layers}


def field(model: dict[str, Any], p: Array) -> tuple[Array, Array]:
    """The density and the colour at a point."""
    h = GRID(model["table"], p / (2 * RADIUS) + 0.5)
    for weights in model["layers"][:-1]:
        h = tuff.maximum(h @ weights, 0)
    h = h @ model["layers"][-1]
    return tuff.exp(tuff.minimum(h[0], 10)), tuff.sigmoid(h[1:])


def render(model: dict[str, Any], rays: Array, jitter: Array) -> Any:
    """Each ray takes a sample in each of its steps, a share `jitter` of the way through."""

    def march(ray: Array, jitter: Array) -> Any:
        origin, direction = ray
        middle = -tuff.dot(origin, direction)
        half = tuff.sqrt(tuff.maximum(RADIUS**2 + middle**2 - tuff.dot(origin, origin), 0))
        step = 2 * half / SAMPLES

        def sample(state: Any, _: None) -> Any:
            t, clearness, colour = state
            density, emitted = field(model, origin + t * direction)
            beyond = clearness * tuff.exp(-density * step)
            return (t + step, beyond, colour + (clearness - beyond) * emitted), None

        start = middle - half + jitter * step, tuff.ones_like(step), tuff.zeros_like(origin)
        (_, clearness, colour), _ = tuff.scan(sample, start, length=SAMPLES)
        return colour + clearness

    return tuff.vmap(march)(rays, jitter)


def train(rays: Array, colours: Array, steps: int) -> Any:
    context = rays.context
    adam = tuff.optim.Adam(first_guess(context), beta2=0.99, epsilon=1e-15)

    @tuff.freeze
    def learn(seed: Array) -> Array:
        pick, jitter = tuff.random.uniform(seed, context.arange(RAYS), dtype=tuff.float32, count=2)
        chosen = (pick * len(rays)).astype(tuff.int32)
        loss = tuff.mean((render(adam.parameters, rays[chosen], jitter) - colours[chosen]) ** 2)
        adam.descend(loss)
        return loss

    for step in (progress := trange(steps, desc=context.device.description, unit="step")):
        adam.configure(rate=0.01 * (1 + math.cos(math.pi * step / steps)))
        loss = learn(context.array(step))
        if step % 20 == 0:
            progress.set_postfix_str(f"{-10 * math.log10(loss.item()):.1f} dB")
    return adam.parameters


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="auto", help="cpu, vulkan or vulkan:N")
    parser.add_argument("--steps", type=int, default=700, help="steps of Adam")
    parser.add_argument("--side", type=int, default=128, help="of each picture, in pixels")
    parser.add_argument("--out", type=Path, default="build/radiance-field.png")
    options = parser.parse_args(arguments)
    try:
        context = tuff.Context(options.device)
        options.out.parent.mkdir(parents=True, exist_ok=True)
    except (OSError, tuff.Error) as error:
        raise SystemExit(error) from None

    side = options.side
    seen, new = (
        context.array(cameras(views, side, seed).reshape(-1, 2, 3))
        for seed, views in enumerate([TRAINING_VIEWS, NEW_VIEWS])
    )
    model = train(seen, tuff.vmap(photograph)(seen), options.steps)
    truth = tuff.vmap(photograph)(new).numpy()
    learned = render(model, new, context.full(len(new), 0.5, tuff.float32)).numpy()

    rows = [np.hstack([*views.reshape(-1, side, side, 3)]) for views in (truth, learned)]
    Image.fromarray(np.rint(255 * np.vstack(rows)).astype("uint8")).save(options.out)
    psnr = -10 * math.log10(np.mean((learned - truth) ** 2))
    print(f"wrote new views of the scene, above the field's, in {options.out}\npsnr_db={psnr:.2f}")


if __name__ == "__main__":
    main()
