"""Times a 16-32-32-4 network in f32 on the CPU: under vmap, as tall products, and in JAX.

In the loop, each of the rays moves through the network for its own number of trips, from 1 to 16.
"""

import argparse
import itertools
import time
from collections.abc import Callable
from typing import Any

import jax
import numpy as np

import tuff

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


def jax_gradient(function: Function) -> Function:
    gradient: Function = jax.grad(lambda *arguments: (function(*arguments) ** 2).sum())
    return gradient


def milliseconds(sides: list[Callable[[], Any]]) -> Any:
    """The best time of each, after checking that they agree."""
    results = [jax.tree.leaves(side()) for side in sides]
    for result in results[:-1]:
        for found, expected in zip(result, results[-1], strict=True):
            np.testing.assert_allclose(found.numpy(), expected, atol=2e-3 * abs(expected).max())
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
    options = parser.parse_args()
    random, context = np.random.default_rng(0), tuff.Context("cpu", threads=options.threads)

    def normal(*shape: int) -> Any:
        return (random.normal(size=shape) / np.sqrt(shape[-1])).astype(np.float32)

    layers = [(normal(a, b), normal(b)) for a, b in itertools.pairwise(WIDTHS)]
    trips = random.integers(1, MOST_TRIPS + 1, options.rays, np.int32)
    host = (layers, normal(options.rays, WIDTHS[0]), trips)
    ours, theirs = jax.tree.map(context.array, host), jax.tree.map(jax.numpy.asarray, host)

    def in_tuff(function: Function) -> Callable[[], Any]:
        frozen = tuff.freeze(function)

        def run() -> Any:
            tuff.eval(result := frozen(*ours))
            return result

        return run

    def in_jax(function: Function) -> Callable[[], Any]:
        jitted = jax.jit(function)
        return lambda: jax.block_until_ready(jitted(*theirs))

    def tall_network(xp: Any) -> Function:
        return lambda layers, x, _: network(xp, layers, x)

    programs = {
        "Network": (mapped_network, tall_network(tuff), tall_network(jax.numpy)),
        "Loop": (mapped_loop, tall_loop(tuff, tuff.scan), tall_loop(jax.numpy, jax.lax.scan)),
    }
    print(
        "| Program | vmap, ms | Tall products, ms | JAX, ms | JAX / vmap |\n|---|---|---|---|---|"
    )
    for name, (mapped, tall, peer) in programs.items():
        gradients = (tuff_gradient(mapped), tuff_gradient(tall), jax_gradient(peer))
        for label, (a, b, c) in {
            name: (mapped, tall, peer),
            f"{name}, gradient": gradients,
        }.items():
            one, many, other = milliseconds([in_tuff(a), in_tuff(b), in_jax(c)])
            print(
                f"| {label} | {one:.1f} | {many:.1f} | {other:.1f} | {other / one:.2f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
