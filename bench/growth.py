"""Measures programs whose memory or compile time could grow faster than their work."""

import argparse
import multiprocessing
import os
import resource
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np

import tuff
from transformations.problems import wave, wave_inputs

# The arrays to compute, and a function that gives their true values.
Recorded = tuple[list[tuff.Array], Callable[[], list[Any]]]


def chunked_loss(context: tuff.Context, chunks: int) -> Recorded:
    """A layer's loss. Each chunk's activations are 2,048 by 512, which is 4 MB."""
    rng = np.random.default_rng(0)
    shapes = (2048, 32), (32, 512), (512, 32)
    points, first, second = (rng.random(shape, np.float32) - 0.5 for shape in shapes)
    shifts = [k / chunks for k in range(chunks)]

    def expected() -> list[Any]:
        loss, slope = 0.0, np.zeros(first.shape)
        for chunk in (points.astype(np.float64) + shift for shift in shifts):
            hidden = np.tanh(chunk @ first)
            output = hidden @ second
            loss += np.sum(output**2)
            slope += chunk.T @ (2 * output @ second.T * (1 - hidden**2))
        return [loss, slope]

    x, w, v = context.array(points), tuff.variable(context.array(first)), context.array(second)
    terms = [tuff.sum((tuff.tanh((x + shift) @ w) @ v) ** 2) for shift in shifts]
    loss = sum(terms[1:], terms[0])
    return [loss, tuff.grad(loss, w)], expected


def scatter_chain(context: tuff.Context, steps: int) -> Recorded:
    w, x = tuff.variable(context.array(3.0)), context.zeros(steps + 1)
    for t in range(1, steps + 1):
        x = tuff.scatter(x, t, x[t - 1] / 2 + w)
    slopes = 2 * (1 - 0.5 ** np.arange(steps + 1))
    return [x, tuff.grad(tuff.sum(x), w)], lambda: [3 * slopes, slopes.sum()]


def last_of_range(context: tuff.Context, count: int) -> Recorded:
    return [context.arange(count)[-1]], lambda: [count - 1]


def unrolled_steps(context: tuff.Context, steps: int) -> Recorded:
    return sines(context, steps, np.linspace(0, 3, 64, dtype=np.float32), scanned=False)


def sines(context: tuff.Context, steps: int, start: Any, scanned: bool) -> Recorded:
    def expected() -> list[Any]:
        y, slope = start.astype(np.float64), np.ones(len(start))
        for _ in range(steps):
            y, slope = y + 0.001 * np.sin(y), slope * (1 + 0.001 * np.cos(y))
        return [slope]

    y = x = tuff.variable(context.array(start))
    if scanned:
        y, _ = tuff.scan(lambda y, _: (y + 0.001 * tuff.sin(y), None), x, length=steps)
    else:
        for _ in range(steps):
            y = y + 0.001 * tuff.sin(y)
    return [tuff.grad(tuff.sum(y), x)], expected


def wave_gradient(context: tuff.Context, steps: int) -> Recorded:
    """The slope's sum is checked by a complex step."""
    speed, start = wave_inputs(np.random.default_rng(0))

    def scan(step: Any, state: Any, _: None, length: int) -> Any:
        for _trip in range(length):
            state = step(state, None)[0]
        return state, None

    def expected() -> list[Any]:
        energy = wave(SimpleNamespace(**vars(np), scan=scan), speed + 1e-20j, start, steps)
        return [energy.real, 1e20 * energy.imag]

    speeds = tuff.variable(context.array(speed))
    energy = wave(tuff, speeds, context.array(start), steps)
    return [energy, tuff.sum(tuff.grad(energy, speeds))], expected


def long_scan(context: tuff.Context, steps: int) -> Recorded:
    return sines(context, steps, np.linspace(0, 3, 8192), scanned=True)


@dataclass(frozen=True)
class Program:
    record: Callable[[tuff.Context, int], Recorded]
    title: str
    device: str
    sizes: list[int]
    memory_limit: int = 0


PROGRAMS = [
    Program(chunked_loss, "A loss and its gradient, by chunks", "cpu", [1, 4, 64]),
    Program(scatter_chain, "A chain of scatters and its gradient, by steps", "cpu", [1000, 10_000]),
    Program(wave_gradient, "A wave equation and its gradient, by steps", "cpu", [500, 5000]),
    Program(
        long_scan, "The gradient of a scan within 48 MB, by steps", "cpu", [10_000], 48 * 10**6
    ),
    Program(last_of_range, "`arange(n)[-1]`", "cpu", [10**8]),
    Program(unrolled_steps, "The gradient of unrolled sines, by steps", "vulkan", [100, 1000]),
]


def resident_bytes() -> int:
    with open("/proc/self/statm") as file:
        return int(file.read().split()[1]) * resource.getpagesize()


def measure(program: Program, size: int) -> str:
    context = tuff.Context(program.device, memory_limit=program.memory_limit)
    before, start = resident_bytes(), time.perf_counter()
    arrays, expected = program.record(context, size)
    tuff.eval(arrays)
    context.sync()
    seconds = time.perf_counter() - start
    growth = 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before
    stats = context.stats()
    for array, truth in zip(arrays, expected(), strict=True):
        assert np.abs(array.numpy() - truth).max() <= 1e-4 * np.abs(truth).max(), program.title
    counts = f"{stats.kernels_compiled:,} | {stats.kernels_launched:,}"
    return f"{seconds:.2f} | {max(growth, 0) / 1e6:,.0f} | {counts}"


def main() -> None:
    names = ", ".join(program.record.__name__ for program in PROGRAMS)
    parser = argparse.ArgumentParser(description=__doc__, epilog=names)
    parser.add_argument("--only", default="", help="words, separated by +: any in a name, as below")
    parser.add_argument("--devices", default="cpu,vulkan", help="leaves out programs for others")
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies every size")
    options = parser.parse_args()
    # Compiling is part of the time, in every run alike.
    os.environ.update(TUFF_VULKAN_NO_CACHE="1", MESA_SHADER_CACHE_DISABLE="true")
    print("| Program | Device | Size | s | Peak growth MB | Kernels compiled | Launches |")
    print("|---" * 7 + "|")
    for program in PROGRAMS:
        is_named = any(word in program.record.__name__ for word in options.only.split("+"))
        if not is_named or program.device not in options.devices:
            continue
        for size in sorted({max(1, round(size * options.scale)) for size in program.sizes}):
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                figures = process.submit(measure, program, size).result()
            print(f"| {program.title} | {program.device} | {size:,} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
