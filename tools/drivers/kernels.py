"""Usage: python -m drivers.kernels FOLDER WORDS FAST_MATH

Has Tuff compile benchmark programs on the stub device, so that each gets the code meant for that
chip. Each program's modules go to a folder of its own. A stub computes nothing, so nothing is read.
"""

import os
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import tuff
from axes.programs import PROGRAMS, Program
from compare import with_tuff, workloads

# Large enough for the plans of large launches.
LANES = 1 << 18


class Unsynchronised(with_tuff.Library):
    def __init__(self, context: tuff.Context) -> None:
        self.context = context

    def step(self, function: Callable[..., Any], *arguments: tuff.Array) -> workloads.Step:
        return partial(function, *arguments)


def of_workload(workload: workloads.Workload, context: tuff.Context) -> Any:
    inputs = workloads.make_inputs(workload, LANES)
    arguments = [context.array(x) if isinstance(x, np.ndarray) else x for x in inputs]
    return getattr(Unsynchronised(context), workload.method)(*arguments)[""]()


def of_program(program: Program, gradient: bool, context: tuff.Context) -> Any:
    arguments = [context.array(x) for x in program.arguments(program.scaled(0.25), gradient)]
    if not gradient:
        return program.formula(tuff, *arguments)
    variables = [tuff.variable(x) for x in arguments[: program.variables]]
    loss = program.loss(tuff, *variables, *arguments[program.variables :])
    return [loss, *tuff.grad(loss, variables)]


def product(dtype: Any, context: tuff.Context) -> Any:
    a, b = (context.array(np.ones((256, 256), dtype)) for _ in range(2))
    return a @ b


def programs() -> Iterator[tuple[str, Callable[[tuff.Context], Any]]]:
    for workload in workloads.WORKLOADS:
        yield workload.title, partial(of_workload, workload)
    for dtype in ("float32", "float16"):
        yield f"Matrix product, {dtype}", partial(product, dtype)
    for program in PROGRAMS:
        yield f"axes: {program.name}", partial(of_program, program, False)
        yield f"axes: {program.name}, with gradient", partial(of_program, program, True)


def main() -> None:
    folder, words, fast_math = Path(sys.argv[1]), sys.argv[2].lower(), sys.argv[3] == "True"
    for name, record in programs():
        if any(word in name.lower() for word in words.split("+")):
            os.environ["TUFF_VULKAN_DUMP"] = str(folder / name)
            tuff.eval(record(tuff.Context("vulkan", fast_math=fast_math)))
            if not (folder / name).exists():
                raise SystemExit(f"{name}: no kernel was compiled")


if __name__ == "__main__":
    main()
