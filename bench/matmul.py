"""Times the three f32 products of a 64-wide layer in Tuff on the CPU and in NumPy, taking turns."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np

import tuff

ROWS, WIDTH, ROUNDS, REPEATS = 65536, 64, 3, 10
PRODUCTS: dict[str, Callable[[Any, Any, Any], Any]] = {
    "x @ w": lambda x, w, _: x @ w,
    "g @ w.T": lambda _, w, g: g @ w.T,
    "x.T @ g": lambda x, _, g: x.T @ g,
}


def best_seconds(action: Callable[[], object]) -> float:
    # The other's idle threads spin for a while.
    time.sleep(0.3)
    times = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return min(times)


def compare(product: Callable[..., Any], host: list[Any], device: list[tuff.Array]) -> str:
    np.testing.assert_allclose(product(*device).numpy(), product(*host), rtol=1e-3)
    rounds = [
        (best_seconds(lambda: tuff.eval(product(*device))), best_seconds(lambda: product(*host)))
        for _ in range(ROUNDS)
    ]
    ours, theirs = 2e-9 * ROWS * WIDTH**2 / np.min(rounds, axis=0)
    return f"{ours:.0f} | {theirs:.0f} | {ours / theirs:.2f}"


def main() -> None:
    random, context = np.random.default_rng(0), tuff.Context("cpu")
    host = [random.random((rows, WIDTH), np.float32) for rows in (ROWS, WIDTH, ROWS)]
    device = [context.array(matrix) for matrix in host]
    print("| Product | Tuff GFLOP/s | NumPy GFLOP/s | Ratio |\n|---|---|---|---|")
    for name, product in PRODUCTS.items():
        print(f"| `{name}` | {compare(product, host, device)} |")


if __name__ == "__main__":
    main()
