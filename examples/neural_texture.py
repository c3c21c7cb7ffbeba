"""Fits a coarse grid of features and a small network to a photograph. Needs Pillow and tqdm."""

import argparse
import math
from itertools import pairwise
from pathlib import Path
from typing import Any

from PIL import Image, ImageOps
from tqdm import trange

import tuff

SIDE, GRID_SIDE, BATCH = 256, 48, 8192
WIDTHS = 8, 32, 32, 3


def first_guess(context: tuff.Context) -> dict[str, Any]:
    def noise(seed: int, *shape: int) -> Any:
        stream = context.arange(math.prod(shape), tuff.uint32).reshape(shape)
        return tuff.random.normal(seed, stream, dtype=tuff.float32)

    layers = [
        (noise(seed, inputs, outputs) * math.sqrt(2 / inputs), context.zeros(outputs, tuff.float32))
        for seed, (inputs, outputs) in enumerate(pairwise(WIDTHS), 1)
    ]
    return {"grid": 0.1 * noise(0, GRID_SIDE, GRID_SIDE, WIDTHS[0]), "layers": layers}


def colour(model: dict[str, Any], u: tuff.Array, v: tuff.Array) -> tuff.Array:
    signal = tuff.Texture(model["grid"]).sample(u, v).to_array()
    *hidden, (last_weights, last_bias) = model["layers"]
    for weights, bias in hidden:
        signal = tuff.maximum(signal @ weights + bias, 0)
    return tuff.sigmoid(signal @ last_weights + last_bias)


def fit(photograph: tuff.Array, steps: int) -> tuff.Array:
    """The network's picture, after it has been trained at random points."""
    context, target = photograph.context, tuff.Texture(photograph, filter="nearest")
    adam = tuff.optim.Adam(first_guess(context))
    lanes = context.arange(BATCH, tuff.uint32)
    for step in trange(steps, desc=context.device.description, unit="step"):
        u, v = tuff.random.uniform(len(WIDTHS), lanes, step, tuff.float32, count=2)
        error = colour(adam.parameters, u, v) - target.sample(u, v).to_array()
        adam.configure(rate=0.015 * (1 + math.cos(math.pi * step / steps)))
        adam.descend(tuff.mean(error**2))
    centres = (context.arange(SIDE, tuff.float32) + 0.5) / SIDE
    return colour(adam.parameters, centres, centres[:, None])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photograph", type=Path, help="a picture with 8 bits a channel")
    parser.add_argument("--device", default="auto", help="cpu, vulkan or vulkan:N")
    parser.add_argument("--steps", type=int, default=1000, help="steps of Adam")
    parser.add_argument("--out", type=Path, default="build/neural-texture.png")
    options = parser.parse_args()
    try:
        square = ImageOps.fit(Image.open(options.photograph).convert("RGB"), (SIDE, SIDE))
        photograph = tuff.Context(options.device).array(square, tuff.float32) / 255
        options.out.parent.mkdir(parents=True, exist_ok=True)
    except (OSError, tuff.Error) as error:
        raise SystemExit(error) from None

    fitted = fit(photograph, options.steps)
    levels = tuff.round(255 * tuff.concatenate([photograph, fitted], axis=1))
    Image.fromarray(levels.numpy().astype("uint8")).save(options.out)
    psnr = -10 * math.log10(tuff.mean((fitted - photograph) ** 2))
    print(f"wrote the photograph beside the fit in {options.out}\npsnr_db={psnr:.2f}")


if __name__ == "__main__":
    main()
