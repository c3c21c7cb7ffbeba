"""A PyTorch network learns to tell a ball's colour, gloss and light from a picture of it.

It sees no labels. A Tuff renderer draws what the network has guessed, and the loss compares that
with the picture.
"""

import argparse

import torch

import tuff

SIDE = 16


def render(colour: tuff.Array, gloss: tuff.Array, light: tuff.Array) -> tuff.Array:
    """One ball, seen along z, with Lambert's and Blinn's shading."""
    centres = (tuff.arange(SIDE, dtype=tuff.float32) + 0.5) * (2 / SIDE) - 1
    x, y = tuff.meshgrid(centres, centres)
    height = 1 - x * x - y * y
    normal = tuff.stack([x, y, tuff.sqrt(tuff.maximum(height, 0))], -1)
    up = tuff.array([0, 0, 1], tuff.float32)
    to_light = tuff.normalize(tuff.concatenate([2 * light - 1, up[2:]]))
    diffuse = tuff.maximum(normal @ to_light, 0)
    shine = gloss * (normal @ tuff.normalize(to_light + up)) ** 16
    return tuff.where(height[..., None] > 0, colour * diffuse[..., None] + shine[..., None], 0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="auto")
    parser.add_argument("--steps", type=int, default=500)
    options = parser.parse_args()

    layer = tuff.to_torch(tuff.vmap(render), context=tuff.Context(options.device))
    torch.manual_seed(0)
    network = torch.nn.Sequential(
        torch.nn.Flatten(),
        torch.nn.Linear(SIDE * SIDE * 3, 64),
        torch.nn.GELU(),
        torch.nn.Linear(64, 6),
        torch.nn.Sigmoid(),
    )
    adam = torch.optim.Adam(network.parameters(), lr=3e-3)
    for step in range(options.steps):
        truth = torch.rand(32, 6)
        pictures = layer(*truth.split([3, 1, 2], 1))
        guess = network(pictures)
        loss = torch.nn.functional.mse_loss(layer(*guess.split([3, 1, 2], 1)), pictures)
        adam.zero_grad()
        loss.backward()
        adam.step()
        if step % 50 == 0 or step == options.steps - 1:
            print(f"step={step} loss={loss.item():.5f} error={(guess - truth).abs().mean():.3f}")


if __name__ == "__main__":
    main()
