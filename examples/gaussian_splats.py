"""Fits a photograph with Gaussian splats, which are split where they fit badly and pruned.

This is the method of Kerbl et al. 2023, in the plane of one picture. Needs Pillow and tqdm.
"""

import argparse
import math
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from tqdm import trange

import tuff
from tuff import Array

# A splat ends this many standard deviations from its centre. Pixels come in square tiles.
REACH, TILE = 3, 8
PIXELS_FOR_A_FIRST_SPLAT, SPLITS, SHARE_TO_SPLIT = 14, 4, 0.3
RATES = {"centre": 0.2, "log_size": 0.04, "angle": 0.04, "colour": 0.015, "opacity": 0.06}
Splats = dict[str, Array]


def first_guess(photograph: Any) -> dict[str, Any]:
    """Each parameter has a row for each splat, from front to back."""
    random, (height, width, _) = np.random.default_rng(0), photograph.shape
    count = height * width // PIXELS_FOR_A_FIRST_SPLAT + 1
    y, x = random.integers(0, (height, width), (count, 2)).T
    splats = {
        "centre": np.stack([x, y], axis=1),
        "log_size": np.log(random.uniform(1.5, 2.5, (count, 2))),
        "angle": random.uniform(0, math.pi, (count, 1)),
        "colour": photograph[y, x],
        "opacity": np.ones((count, 1)),
    }
    return {name: rows.astype(np.float32) for name, rows in splats.items()}


def axes(splats: Splats) -> tuple[Array, Array]:
    """Each splat's two unit axes."""
    cos, sin = tuff.cos(splats["angle"]), tuff.sin(splats["angle"])
    return tuff.concatenate([cos, sin], axis=1), tuff.concatenate([-sin, cos], axis=1)


def sort_into_tiles(splats: Splats, height: int, width: int) -> tuple[Array, Array]:
    """For each tile: a list that begins with the splats that reach it, and their number."""
    (u, v), size = axes(splats), tuff.exp(splats["log_size"])
    extent = REACH * tuff.hypot(u * size[:, :1], v * size[:, 1:]) + TILE / 2

    def reaches(axis: int, pixels: int) -> Any:
        middles = np.arange(0, pixels, TILE, dtype=np.float32)[:, None] + (TILE - 1) / 2
        return abs(splats["centre"][:, axis] - middles) < extent[:, axis]

    overlaps = reaches(1, height)[:, None] & reaches(0, width)
    return tuff.argsort(~overlaps), tuff.sum(overlaps.astype(tuff.int32), axis=-1)


def render(splats: Splats, lists: Array, counts: Array, height: int, width: int) -> Array:
    (u, v), size = axes(splats), tuff.exp(splats["log_size"])
    shapes = [splats["centre"], u / size[:, :1], v / size[:, 1:]]
    table = tuff.concatenate([*shapes, splats["colour"], tuff.sigmoid(splats["opacity"])], axis=1)

    def pixel(position: Array) -> Array:
        column, row = position.astype(tuff.int32) // TILE

        def blend(place: Array, clearness: Array, colour: Array) -> Any:
            splat = table[lists[row, column, place]]
            offset = splat[2:6].reshape(2, 2) @ (position - splat[:2])
            square = tuff.minimum(tuff.dot(offset, offset), REACH**2)
            weight = clearness * splat[9] * (tuff.exp(-square / 2) - math.exp(-(REACH**2) / 2))
            return place + 1, clearness - weight, colour + weight * splat[6:9]

        start = tuff.zeros_like(row), tuff.ones_like(position[0]), tuff.zeros_like(table[0, :3])
        _, clearness, colour = tuff.iterate(lambda at, *_: at < counts[row, column], blend, start)
        shown: Array = colour + 0.5 * clearness
        return shown

    positions = np.indices((width, height), np.float32).T.reshape(-1, 2)
    colours: Array = tuff.vmap(pixel)(table.context.array(positions))
    return colours.reshape(height, width, 3)


def ssim(a: Array, b: Array) -> Array:
    """The mean structural similarity of two pictures (Wang et al. 2004)."""
    taps = np.exp(-(np.arange(-5, 6, dtype=np.float32) ** 2) / (2 * 1.5**2))
    mean_a, mean_b, squares, product = (
        tuff.separable_filter(x, taps / taps.sum(), axes=(0, 1))
        for x in (a, b, a * a + b * b, a * b)
    )
    both, each = 2 * mean_a * mean_b, mean_a**2 + mean_b**2
    structure = (2 * product - both + 0.03**2) / (squares - each + 0.03**2)
    return tuff.mean((both + 0.01**2) / (each + 0.01**2) * structure)


def densify(adam: tuff.optim.Adam) -> None:
    """Splits the splats that the loss pulls at hardest, and drops those that are nearly clear."""
    _, mean_squares = adam.moments
    pull = mean_squares["log_size"].numpy().sum(axis=1)
    copies = 1 + (pull > np.quantile(pull, 1 - SHARE_TO_SPLIT))
    copies[adam.parameters["opacity"].numpy()[:, 0] < -3] = 0
    rows = np.repeat(np.arange(len(copies)), copies)
    adam.take_rows(rows)

    # The two halves move apart along the longer axis, and shrink along it.
    splats, is_second = adam.parameters, np.diff(rows, prepend=-1) == 0
    side = ((copies[rows] == 2) * (2 * is_second - 1)).astype(np.float32)[:, None]
    (u, v), log_size = axes(splats), splats["log_size"]
    is_longer = log_size == tuff.max(log_size, axis=1, keepdims=True)
    shift = 0.6 * side * tuff.exp(log_size) * is_longer
    adam.parameters = splats | {
        "centre": splats["centre"] + shift[:, :1] * u + shift[:, 1:] * v,
        "log_size": log_size - 0.5 * abs(side) * is_longer,
    }


def fit(photograph: Array, steps: int) -> Array:
    context, size = photograph.context, photograph.shape[:2]
    adam = tuff.optim.Adam(first_guess(photograph.numpy()), context=context, epsilon=1e-12)

    @tuff.freeze
    def learn(lists: Array, counts: Array) -> Array:
        picture = render(adam.parameters, lists, counts, *size)
        error = tuff.mean((picture - photograph) ** 2)
        adam.descend(error + 0.005 * (1 - ssim(picture, photograph)))
        return error

    period = steps // (2 * SPLITS) + 1
    for step in (progress := trange(steps, desc=context.device.description, unit="step")):
        if step % period == 0 and 0 < step <= SPLITS * period:
            densify(adam)
        if step % period % 10 == 0:
            tiles = sort_into_tiles(adam.parameters, *size)
        decay = (1 + math.cos(math.pi * step / steps)) / 2
        adam.configure(rate={name: rate * decay for name, rate in RATES.items()})
        psnr = -10 * math.log10(learn(*tiles).item())
        progress.set_postfix_str(f"{tiles[0].shape[-1]} splats, {psnr:.1f} dB", refresh=False)
    return render(adam.parameters, *sort_into_tiles(adam.parameters, *size), *size)


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photograph", type=Path, help="a picture with 8 bits a channel")
    parser.add_argument("--device", default="auto", help="cpu, vulkan or vulkan:N")
    parser.add_argument("--steps", type=int, default=250, help="steps of Adam")
    parser.add_argument("--shrink", type=int, default=2, help="divides the picture's sides")
    parser.add_argument("--out", type=Path, default="build/gaussian-splats.png")
    options = parser.parse_args(arguments)
    try:
        small = Image.open(options.photograph).convert("RGB").reduce(options.shrink)
        photograph = tuff.Context(options.device).array(small, tuff.float32) / 255
        options.out.parent.mkdir(parents=True, exist_ok=True)
    except (OSError, ValueError, tuff.Error) as error:
        raise SystemExit(error) from None

    fitted = tuff.clip(fit(photograph, options.steps), 0, 1)
    levels = tuff.round(255 * tuff.concatenate([photograph, fitted], axis=1))
    Image.fromarray(levels.numpy().astype("uint8")).save(options.out)
    psnr = -10 * math.log10(tuff.mean((fitted - photograph) ** 2))
    print(f"wrote the photograph beside the splats in {options.out}\npsnr_db={psnr:.2f}")


if __name__ == "__main__":
    main()
