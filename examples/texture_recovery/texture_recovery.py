"""Recovers a square's textures from eight images of it. Needs Matplotlib and tqdm."""

import argparse
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import TypeAlias

import numpy as np
from matplotlib.figure import Figure
from PIL import Image, ImageOps
from tqdm import tqdm

import square_scene as scene
import tuff

# Takes the optimiser and the true material, and yields the loss before each step that it takes.
Descent: TypeAlias = Callable[[tuff.optim.Optimizer, scene.Material], Iterator[float]]


def descend(optimizer: tuff.optim.Optimizer, truth: scene.Material) -> Iterator[float]:
    views = scene.make_views(optimizer.context)
    reference = scene.render(truth, views)
    tuff.eval(reference)
    while True:
        loss = scene.image_loss(scene.render(optimizer.parameters, views), reference)
        optimizer.descend(loss)
        yield float(loss)


def read_albedo(context: tuff.Context, path: Path) -> tuff.Array:
    picture: Image.Image = Image.open(path)
    if picture.mode == "I;16":
        picture = picture.point(lambda level: level / 257)
    square = ImageOps.fit(picture.convert("RGB"), (scene.TEXTURE_SIDE, scene.TEXTURE_SIDE))
    return context.array(square, tuff.float32) / 255


def plot(truth: scene.Material, result: scene.Material, losses: list[float], title: str) -> Figure:
    views = scene.make_views(result.albedo.context, 0, scene.VIEW_COUNT)
    pictures = {
        "Target albedo": truth.albedo,
        "Recovered albedo": result.albedo,
        "Render of result": tuff.clip(scene.render(result, views).to_array()[0], 0, 1),
    }
    figure = Figure(figsize=(13, 3.5), layout="constrained")
    *frames, curve = figure.subplots(1, 4)
    for frame, (name, picture) in zip(frames, pictures.items(), strict=True):
        frame.imshow(picture.numpy())
        frame.set(title=name, xticks=[], yticks=[])
    curve.semilogy(losses)
    curve.set(title=title, xlabel="Step", ylabel="Mean squared error")
    return figure


def make_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--device", default="auto", help="cpu, vulkan or vulkan:N")
    parser.add_argument("--texture", type=Path, help="an albedo, in place of a generated one")
    parser.add_argument("--steps", type=int, default=300, help="steps of Adam")
    parser.add_argument("--out", type=Path, default="build/texture-recovery-python")
    return parser


def run(options: argparse.Namespace, descent: Descent) -> None:
    try:
        context = tuff.Context(options.device)
        truth = scene.true_material(context)
        if options.texture:
            truth = truth._replace(albedo=read_albedo(context, options.texture))
        options.out.mkdir(parents=True, exist_ok=True)
    except (OSError, tuff.Error) as error:
        raise SystemExit(error) from None

    optimizer = scene.make_optimizer(truth)
    steps = islice(descent(optimizer, truth), options.steps)
    losses = list(tqdm(steps, context.device.description, options.steps, unit="step"))
    result = optimizer.parameters
    psnr = -10 * np.log10(float(tuff.mean((result.albedo - truth.albedo) ** 2)))
    summary = options.out / "summary.png"
    plot(truth, result, losses, f"The albedo's PSNR is {psnr:.1f} dB").savefig(summary)
    print(f"wrote {summary}\npsnr_db={psnr:.2f}")


if __name__ == "__main__":
    run(make_parser(__doc__).parse_args(), descend)
