"""Finds what is hidden in a slab from the echoes of pulses, by differentiating the wave equation.

Transducers round the edge fire in turn, and all of them listen. Needs Pillow and tqdm.
"""

import argparse
import math
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from tqdm import trange

import tuff

SIDE, TIME_STEPS, SHOTS, LISTENERS = 64, 260, 6, 48
# In cells for each time step. The scheme is stable below 0.7.
BACKGROUND = 0.5

ROW, COLUMN = np.mgrid[:SIDE, :SIDE] - (SIDE - 1) / 2
RADIUS = np.hypot(ROW, COLUMN) / SIDE


def ring(count: int) -> Any:
    """The flat indices of cells on a circle near the edge."""
    places = SIDE * (0.5 + 0.5j + 0.4 * np.exp(2j * np.pi * np.arange(count) / count))
    return places.real.astype(np.int32) * SIDE + places.imag.astype(np.int32)


def hidden_speed() -> Any:
    """A fast disc and a slow bar."""
    disc = np.hypot(ROW + 7, COLUMN + 6) < 8
    bar = (abs(ROW - 9) < 4) & (abs(COLUMN - 3) < 11)
    return np.float32(BACKGROUND * (1 + 0.12 * disc - 0.1 * bar))


def laplacian(u: tuff.Array) -> tuff.Array:
    """On a grid that wraps round."""
    rows, columns = (
        tuff.concatenate([u[-1:], u, u[:1]]),
        tuff.concatenate([u[:, -1:], u, u[:, :1]], 1),
    )
    return rows[2:] + rows[:-2] + columns[:, 2:] + columns[:, :-2] - 4 * u


def echoes(speed: tuff.Array) -> tuff.Array:
    """What each listener hears of each shot, as (shot, time, listener)."""
    context = speed.context
    phase = (context.arange(TIME_STEPS, tuff.float32) - 22) / 7
    pulse = (1 - 2 * phase**2) * tuff.exp(-(phase**2))
    # Waves die away in the corners and along the edge.
    kept = context.array(1 - 2 * np.clip(RADIUS - 0.42, 0, 0.2), tuff.float32)
    listeners = context.array(ring(LISTENERS))

    def shot(source: tuff.Array) -> Any:
        def step(state: Any, push: tuff.Array) -> Any:
            now, before = state
            after = now + kept * (now - before) + speed**2 * laplacian(now) + push * is_source
            return (after, now), tuff.gather(now, listeners)

        is_source = context.arange(SIDE**2, tuff.int32).reshape(SIDE, SIDE) == source
        still = tuff.zeros_like(speed)
        return tuff.scan(step, (still, still), pulse)[1]

    return tuff.vmap(shot)(context.array(ring(SHOTS)))  # type: ignore[no-any-return]


def recover(heard: tuff.Array, steps: int) -> tuff.Array:
    """The speed that explains the echoes, starting from a blank slab."""
    context = heard.context
    adam = tuff.optim.Adam(context.zeros((SIDE, SIDE), tuff.float32))
    is_inside = context.array(RADIUS < 0.35)

    def speed() -> tuff.Array:
        return BACKGROUND * (1 + 0.3 * tuff.tanh(adam.parameters) * is_inside)

    for step in (progress := trange(steps, desc=context.device.description, unit="step")):
        adam.configure(rate=0.025 * (1 + math.cos(math.pi * step / steps)))
        misfit = tuff.sum((echoes(speed()) - heard) ** 2)
        adam.descend(misfit)
        progress.set_postfix(misfit=misfit.item())
    return speed()


def picture(*speeds: Any) -> Image.Image:
    """Side by side: red where it is fast, and blue where it is slow."""
    change = np.clip((np.hstack(speeds) / BACKGROUND - 1) / 0.15, -1, 1)
    colours = np.dstack([1 + np.minimum(change, 0), 1 - abs(change), 1 - np.maximum(change, 0)])
    return Image.fromarray(np.uint8(255 * colours).repeat(5, 0).repeat(5, 1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="auto", help="cpu, vulkan or vulkan:N")
    parser.add_argument("--steps", type=int, default=150, help="steps of Adam")
    parser.add_argument("--out", type=Path, default="build/wave-speed.png")
    options = parser.parse_args()
    try:
        context = tuff.Context(options.device)
        options.out.parent.mkdir(parents=True, exist_ok=True)
    except (OSError, tuff.Error) as error:
        raise SystemExit(error) from None

    truth = hidden_speed()
    found = recover(echoes(context.array(truth)), options.steps).numpy()
    picture(truth, found).save(options.out)
    left = np.linalg.norm(found - truth) / np.linalg.norm(BACKGROUND - truth)
    print(f"wrote the true speed beside the recovered one in {options.out}\nerror={left:.3f}")


if __name__ == "__main__":
    main()
