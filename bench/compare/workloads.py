"""What is measured: each workload's name, sizes and inputs."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import scene

Host: TypeAlias = NDArray[Any]
# Computes a workload's results, and waits for them.
Step: TypeAlias = Callable[[], list[Any]]
# The ways in which one library can take a step, by name. The plain way's name is empty.
Forms: TypeAlias = dict[str, Step]

MOST_TRIPS = 64
ADAM_RATE = 0.01


@dataclass(frozen=True)
class Workload:
    # The method of each library that prepares it. A library without one cannot do the workload.
    method: str
    title: str
    inputs: Callable[[np.random.Generator, int], list[Any]]
    sizes: tuple[int, ...] = (1_000_000, 10_000_000)
    # How far results may differ, as a share of the largest element.
    tolerance: float = 1e-4
    # Results are compared after this many steps, so that a frozen form has been replayed.
    checked_steps: int = 2
    # The arrays that it reads and writes, if memory is all that limits it.
    arrays_moved: int = 0


def uniform(count: int, low: float = 0, high: float = 1) -> Callable[..., list[Host]]:
    return lambda random, size: [
        random.uniform(low, high, size).astype(np.float32) for _ in range(count)
    ]


def whole_numbers(random: np.random.Generator, size: int) -> list[Host]:
    """Their sums are exact in any order."""
    return [random.integers(-2, 3, size).astype(np.float32)]


def updates(cells: int) -> Callable[..., list[Any]]:
    return lambda random, size: [
        np.zeros(cells, np.float32),
        random.integers(0, cells, size, np.uint32),
        *whole_numbers(random, size),
    ]


def rates_and_trips(random: np.random.Generator, size: int) -> list[Host]:
    return [*uniform(1, 1, 2)(random, size), random.integers(1, MOST_TRIPS + 1, size, np.uint32)]


LOOP_SIZES = (100_000, 1_000_000)

WORKLOADS = [
    Workload("axpy", "axpy", uniform(2), arrays_moved=3),
    Workload("chain", "Transcendental chain", uniform(1, -3, 3)),
    Workload("chain_gradient", "Gradient of the chain", uniform(1, -3, 3)),
    Workload("shader", "Shader", uniform(3)),
    Workload("shader_gradient", "Gradient of the shader", uniform(3)),
    Workload("sum", "Sum", whole_numbers, tolerance=0, arrays_moved=1),
    Workload("prefix_sum", "Prefix sum", whole_numbers, tolerance=0),
    Workload("scatter_add", "Scatter-add into 16 cells", updates(16), tolerance=0),
    Workload("scatter_add", "Scatter-add into 67,500 cells", updates(67_500), tolerance=0),
    Workload("loop", "Divergent loop", rates_and_trips, LOOP_SIZES),
    Workload("loop_gradient", "Gradient of the loop", rates_and_trips, LOOP_SIZES),
    Workload("hvp", "Hessian-vector product", uniform(2, -1, 1)),
    # Adam's first steps magnify the rounding of a gradient that is nearly 0.
    Workload(
        "texture_step",
        "Texture-recovery step",
        lambda _, pixels: [scene.side_for(pixels)],
        (scene.VIEWS * 192**2, scene.VIEWS * 608**2),
        tolerance=1e-3,
        checked_steps=4,
    ),
]

ADAM = Workload("adam_step", "Adam step on 16 parameters", uniform(1), (16,), checked_steps=20)

# On so few lanes, nearly all of the time goes into recording.
SMALL_STEPS = [
    Workload("shader", "Shader on 64 lanes", uniform(3), (64,)),
    Workload("shader_gradient", "Gradient of the shader on 64 lanes", uniform(3), (64,)),
]


def make_inputs(workload: Workload, size: int) -> list[Any]:
    return workload.inputs(np.random.default_rng(size), size)
