"""Times a 16-32-32-4 network in f32: under vmap, as tall products, and in JAX.

In the loop, each of the rays moves through the network for its own number of trips, from 1 to 16.
"""

import argparse
import itertools
import time
from collections.abc import Callable
from typing import Any

import numpy as np

import tuff
from axes.sides import import_jax

WIDTHS, MOST_TRIPS, ROUNDS = (16, 32, 32, 4), 16, 5
Function = Callable[..., Any]


def network(xp: Any, layers: Any, h: Any) -> Any:
    for matrix, bias in layers[:-1]:
        h = xp.maximum(h @ matrix + bias, 0.0)
    return h @ layers[-1][0] + layers[-1][1]


def move(xp: Any, layers: Any, point: Any, features: Any) -> Any:
    return point + 0.1 * network(xp, layers, xp.concatenate([point, features], axis=-1))


def mapped_network(layers: Any, x: Any, _: Any) -> Any:
    return tuff.vmap(lambda h: network(tuff, layers, h))(x)


def mapped_loop(layers: Any, x: Any, trips: Any) -> Any:
    def ray(h: Any, trips: Any) -> Any:
        def step(left: Any, point: Any) -> Any:
            return left - 1, move(tuff, layers, point, h[4:])

        return tuff.iterate(lambda left, _: left > 0, step, (trips, h[:4]))[1]

    return tuff.vmap(ray)(x, trips)


def tall_loop(xp: Any, scan: Function) -> Function:
    """Every ray takes every trip, under a mask, since JAX cannot reverse a `while`."""

    def loop(layers: Any, x: Any, trips: Any) -> Any:
        def step(state: Any, _: Any) -> Any:
            left, point = state
            moved = move(xp, layers, point, x[:, 4:])
            return (left - 1, xp.where(left[:, None] > 0, moved, point)), None

        return scan(step, (trips, x[:, :4]), length=MOST_TRIPS)[0][1]

    return loop


def tuff_gradient(function: Function) -> Function:
    def gradient(layers: Any, *rays: Any) -> Any:
        layers = tuff.variable(layers)
        return tuff.grad(tuff.sum(function(layers, *rays) ** 2), layers)

    return gradient


def jax_gradient(jax: Any, function: Function) -> Function:
    gradient: Function = jax.grad(lambda *arguments: (function(*arguments) ** 2).sum())
    return gradient


def leaves(result: Any) -> list[Any]:
    """On the host."""
    if isinstance(result, list | tuple):
        return [leaf for part in result for leaf in leaves(part)]
    return [result.numpy() if isinstance(result, tuff.Array) else np.asarray(result)]


def jax_beside(device: str) -> Any:
    """None if it cannot run there."""
    try:
        return import_jax(device)
    except ImportError as error:
        print(f"JAX is left out on {device}: {error}")
        return None


def milliseconds(sides: list[Callable[[], Any]]) -> Any:
    """The best time of each, after checking that they agree."""
    results = [leaves(side()) for side in sides]
    for result in results[:-1]:
        for found, expected in zip(result, results[-1], strict=True):
            np.testing.assert_allclose(found, expected, atol=2e-3 * abs(expected).max())
    times = np.empty((ROUNDS, len(sides)))
    for place in np.ndindex(times.shape):
        start = time.perf_counter()
        sides[place[1]]()
        times[place] = time.perf_counter() - start
    return 1e3 * times.min(axis=0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rays", type=int, default=1 << 17)
    parser.add_argument("--threads", type=int, default=0, help="of Tuff; use taskset for JAX")
    parser.add_argument("--device", default="cpu", help="any other has fast math, and JAX on CUDA")
    options, random = parser.parse_args(), np.random.default_rng(0)
    is_cpu = options.device == "cpu"
    context = tuff.Context(options.device, threads=options.threads, fast_math=not is_cpu)
    jax = jax_beside(options.device)

    def normal(*shape: int) -> Any:
        return (random.normal(size=shape) / np.sqrt(shape[-1])).astype(np.float32)

    layers = [(normal(a, b), normal(b)) for a, b in itertools.pairwise(WIDTHS)]
    trips = random.integers(1, MOST_TRIPS + 1, options.rays, np.int32)
    rays = (normal(options.rays, WIDTHS[0]), trips)

    def upload(put: Function) -> Any:
        return [(put(matrix), put(bias)) for matrix, bias in layers], *map(put, rays)

    ours, theirs = upload(context.array), jax and upload(jax.numpy.asarray)

    def in_tuff(function: Function) -> Callable[[], Any]:
        frozen = tuff.freeze(function)

        def run() -> Any:
            tuff.eval(result := frozen(*ours))
            context.sync()
            return result

        return run

    def in_jax(function: Function) -> Callable[[], Any]:
        jitted = jax.jit(function)
        return lambda: jax.block_until_ready(jitted(*theirs))

    def tall_network(xp: Any) -> Function:
        return lambda layers, x, _: network(xp, layers, x)

    def tall_programs(xp: Any, scan: Function) -> list[Function]:
        return [tall_network(xp), tall_loop(xp, scan)]

    print(
        "| Program | vmap, ms | Tall products, ms | JAX, ms | JAX / vmap |\n|---|---|---|---|---|"
    )
    for at, (name, mapped) in enumerate([("Network", mapped_network), ("Loop", mapped_loop)]):
        for label in (name, f"{name}, gradient"):
            forms = [mapped, tall_programs(tuff, tuff.scan)[at]]
            sides = [in_tuff(it if label == name else tuff_gradient(it)) for it in forms]
            if jax:
                peer = tall_programs(jax.numpy, jax.lax.scan)[at]
                sides.append(in_jax(peer if label == name else jax_gradient(jax, peer)))
            one, many, *other = milliseconds(sides)
            beside = f"{other[0]:.1f} | {other[0] / one:.2f}" if other else "- | -"
            print(f"| {label} | {one:.1f} | {many:.1f} | {beside} |", flush=True)


if __name__ == "__main__":
    main()
