"""Times linear algebra, frozen in Tuff and jitted in JAX.

The Gaussian process has a squared-exponential kernel on points of the plane. Its likelihood and the
gradient for its three hyperparameters are computed together.
"""

import argparse
import importlib
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import tuff
from network import jax_beside, milliseconds

Function = Callable[..., Any]
SMALL_MATRICES = 100_000


def covariance(xp: Any, logs: Any, points: Any) -> Any:
    length, amplitude, noise = xp.exp(logs[0]), xp.exp(logs[1]), xp.exp(logs[2])
    squares = xp.sum((points[:, None] - points[None]) ** 2, axis=-1)
    identity = xp.eye(points.shape[0], dtype=points.dtype)
    return amplitude * xp.exp(-0.5 * squares / length**2) + noise * identity


def by_cholesky(xp: Any, triangular: Function, logs: Any, points: Any, y: Any) -> Any:
    factor = xp.linalg.cholesky(covariance(xp, logs, points))
    weights = triangular(factor.T, triangular(factor, y, lower=True), lower=False)
    return 0.5 * y @ weights + xp.sum(xp.log(xp.diagonal(factor)))


def by_lu(xp: Any, _: Function, logs: Any, points: Any, y: Any) -> Any:
    matrix = covariance(xp, logs, points)
    return 0.5 * y @ xp.linalg.solve(matrix, y) + 0.5 * xp.linalg.slogdet(matrix)[1]


def with_gradient(xp: Any, likelihood: Function) -> Function:
    def in_tuff(logs: Any, *data: Any) -> Any:
        logs = tuff.variable(logs)
        value = likelihood(tuff, tuff.linalg.solve_triangular, logs, *data)
        return value, tuff.grad(value, logs)

    if xp is tuff:
        return in_tuff
    jax = importlib.import_module("jax")
    triangular = importlib.import_module("jax.scipy.linalg").solve_triangular
    in_jax: Function = jax.value_and_grad(partial(likelihood, xp, triangular))
    return in_jax


def solves(xp: Any) -> Function:
    solve: Function = xp.linalg.solve
    return solve


def decompositions(xp: Any) -> Function:
    """The vectors' signs are arbitrary, so their sizes are compared."""
    return lambda a: [abs(factor) for factor in xp.linalg.svd(a)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="*", default=[300, 1500])
    parser.add_argument("--types", nargs="+", default=["float32", "float64"])
    parser.add_argument("--threads", type=int, default=0, help="of Tuff; use taskset for JAX")
    parser.add_argument("--device", default="cpu", help="any other has fast math, and JAX on CUDA")
    options, random = parser.parse_args(), np.random.default_rng(0)
    if jax := jax_beside(options.device):
        jax.config.update("jax_enable_x64", True)
    is_cpu = options.device == "cpu"
    context = tuff.Context(options.device, threads=options.threads, fast_math=not is_cpu)
    tuff.set_default_context(context)

    programs: dict[str, tuple[Function, list[Any]]] = {}
    for size in options.sizes:
        points = random.uniform(-3, 3, (size, 2))
        y = np.sin(points).sum(axis=1) + 0.3 * random.normal(size=size)
        for method, likelihood in ("Cholesky", by_cholesky), ("solve and slogdet", by_lu):
            programs[f"Gaussian process of {size:,}, by {method}"] = (
                partial(with_gradient, likelihood=likelihood),
                [np.log([0.8, 1.5, 0.2]), points, y],
            )
    a, b = random.uniform(-1, 1, (SMALL_MATRICES, 3, 3)), random.normal(size=(SMALL_MATRICES, 3, 1))
    programs[f"{SMALL_MATRICES:,} solves of 3 x 3"] = solves, [a + 4 * np.eye(3), b]
    programs[f"{SMALL_MATRICES:,} SVDs of 3 x 3"] = decompositions, [a]

    def run(function: Function, finish: Function, operands: list[Any]) -> Any:
        finish(result := function(*operands))
        return result

    def finish_in_tuff(result: Any) -> None:
        tuff.eval(result)
        context.sync()

    print("| Program | Type | Tuff, ms | JAX, ms | JAX / Tuff |\n|---|---|--:|--:|--:|")
    for name, (program, data) in programs.items():
        for dtype in options.types:
            host = [x.astype(dtype) for x in data]
            ours = list(map(context.array, host))
            sides = [partial(run, tuff.freeze(program(tuff)), finish_in_tuff, ours)]
            if jax:
                theirs = list(map(jax.numpy.asarray, host))
                sides.append(
                    partial(run, jax.jit(program(jax.numpy)), jax.block_until_ready, theirs)
                )
            own, *peer = milliseconds(list(sides))
            beside = f"{peer[0]:.2f} | {peer[0] / own:.2f}" if peer else "- | -"
            print(f"| {name} | {dtype} | {own:.2f} | {beside} |", flush=True)


if __name__ == "__main__":
    main()
