"""How each library runs a program. Each has a process of its own, and imports only itself."""

import ctypes
import math
import os
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from .programs import BY_NAME, Host, Program

# It gives the value, or the loss and its gradients, once they are computed.
Step = Callable[[], Sequence[Any]]
REFERENCE = "Tuff on the CPU"


@dataclass(frozen=True)
class Settings:
    device: str
    # 0 for all cores.
    threads: int
    cpu_time: bool
    # The shared library made of fused.cpp.
    fused: Path | None


def import_jax(device: str) -> Any:
    """On the CPU, or else on CUDA. It raises ImportError if JAX cannot run there."""
    os.environ["JAX_PLATFORMS"] = "cpu" if device == "cpu" else "cuda"
    # On a GPU it would otherwise take most of the memory, and multiply f32 with 10 bits.
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    os.environ["JAX_DEFAULT_MATMUL_PRECISION"] = "highest"
    import jax

    try:
        jax.devices()
    except (RuntimeError, AssertionError) as error:
        raise ImportError(f"JAX finds no CUDA device: {error}") from None
    return jax


class Library:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    def step(self, program: Program, size: int, gradient: bool) -> Step | None:
        """None if the library has no such program."""
        raise NotImplementedError

    def launches(self) -> int:
        """The kernels launched so far, where the library counts them."""
        return 0


class Tuff(Library):
    def __init__(self, settings: Settings) -> None:
        import tuff

        super().__init__(settings)
        # Dr.Jit and JAX take a GPU's own functions too.
        self.context = tuff.Context(
            settings.device, threads=settings.threads, fast_math=settings.device != "cpu"
        )

    def step(self, program: Program, size: int, gradient: bool) -> Step:
        import tuff

        def value(*arguments: tuff.Array) -> list[tuff.Array]:
            return [program.formula(tuff, *arguments)]

        def with_gradient(*arguments: tuff.Array) -> list[tuff.Array]:
            variables = [tuff.variable(x) for x in arguments[: program.variables]]
            loss = program.loss(tuff, *variables, *arguments[program.variables :])
            return [loss, *tuff.grad(loss, variables)]

        frozen = tuff.freeze(with_gradient if gradient else value)
        arguments = [self.context.array(x) for x in program.arguments(size, gradient)]

        def step() -> list[tuff.Array]:
            results: list[tuff.Array] = frozen(*arguments)
            tuff.eval(results)
            self.context.sync()
            return results

        return step

    def launches(self) -> int:
        return self.context.stats().kernels_launched


class Reference(Tuff):
    """Tuff on the CPU, which checks another device's results and is not timed."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(replace(settings, device="cpu"))


class Jax(Library):
    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        # XLA has no option for it, but makes a thread for each core that it may use.
        if settings.threads:
            os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: settings.threads])
        import_jax(settings.device)

    def step(self, program: Program, size: int, gradient: bool) -> Step:
        import jax
        import jax.numpy as jnp

        def value(*arguments: Any) -> list[Any]:
            return [program.formula(jnp, *arguments)]

        def with_gradient(*arguments: Any) -> list[Any]:
            variables = tuple(range(1, 1 + program.variables))
            loss, slopes = jax.value_and_grad(program.loss, variables)(jnp, *arguments)
            return [loss, *slopes]

        compiled = jax.jit(with_gradient if gradient else value)
        arguments = [jax.device_put(x) for x in program.arguments(size, gradient)]
        return lambda: jax.block_until_ready(compiled(*arguments))


class Fused(Library):
    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        if settings.threads:
            os.environ["OMP_NUM_THREADS"] = str(settings.threads)
        self.library = ctypes.CDLL(str(settings.fused))

    def step(self, program: Program, size: int, gradient: bool) -> Step | None:
        function = getattr(self.library, program.name + "_gradient" * gradient, None)
        if function is None:
            return None
        arguments = program.arguments(size, gradient)
        shapes = [program.shape(size) if program.shape and not gradient else ()]
        shapes += [x.shape for x in arguments[: program.variables * gradient]]
        results = [np.full(shape, np.nan, np.float32) for shape in shapes]
        # Each of these pointers keeps its array alive.
        pointers = [x.ctypes.data_as(ctypes.c_void_p) for x in arguments + results]

        def step() -> list[Host]:
            function(size, *pointers)
            return results

        return step


class NumPy(Library):
    """It has no gradients, but checks the values where JAX is not installed."""

    def step(self, program: Program, size: int, gradient: bool) -> Step | None:
        if gradient:
            return None
        arguments = program.arguments(size, gradient)
        return lambda: [program.formula(np, *arguments)]


class DrJit(Library):
    """It has none of these programs, and serves other benchmarks."""

    def __init__(self, settings: Settings) -> None:
        import drjit

        super().__init__(settings)
        if settings.threads:
            drjit.set_thread_count(settings.threads)


LIBRARIES = {
    "Tuff": Tuff,
    "JAX": Jax,
    "Dr.Jit": DrJit,
    "C++": Fused,
    "NumPy": NumPy,
    REFERENCE: Reference,
}


class Side:
    """The state of a library's process. The functions below run there."""

    library: Library
    step: Step


def start(name: str, settings: Settings) -> None:
    Side.library = LIBRARIES[name](settings)


def prepare(name: str, size: int, gradient: bool) -> bool:
    """Compiles a program, if the library has it."""
    step = Side.library.step(BY_NAME[name], size, gradient)
    if step:
        Side.step = step
        step()
    return step is not None


def results() -> list[Host]:
    return [np.array(result) for result in Side.step()]


def measure(repeats: int, seconds: float) -> tuple[float, int]:
    """The best time of at least that many steps and seconds, and a step's launches."""
    clock = time.process_time if Side.library.settings.cpu_time else time.perf_counter
    best, steps, launches, end = math.inf, 0, Side.library.launches(), clock() + seconds
    while steps < repeats or clock() < end:
        begin = clock()
        Side.step()
        best, steps = min(best, clock() - begin), steps + 1
    return best, (Side.library.launches() - launches) // steps
