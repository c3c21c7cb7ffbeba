"""Runs each problem in a process for each library."""

import argparse
import importlib
import multiprocessing
import os
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

from axes import contest, sides, table

from . import problems

# As a share of a result's largest element.
TOLERANCE = 1e-3
# A few dozen of the field's three million ReLUs lie within rounding of their kink.
FIELD_TOLERANCE = 1e-2
MODULES = {"Tuff": "fields.with_tuff", "Dr.Jit": "fields.with_drjit"}
MODULES[sides.REFERENCE] = MODULES["Tuff"]


class Problem(NamedTuple):
    name: str
    function: str
    gradient: bool
    # Only those of Dr.Jit's forms whose names begin so.
    forms: str = ""


RAYS = f"Compositing {problems.COMPOSITED_RAYS:,} rays of {problems.SAMPLES} samples"
SPLATS = f"Compositing {problems.SIDE**2:,} pixels of {problems.SPLATS_IN_TILE} splats"
PROBLEMS = [
    Problem(f"Radiance field, {problems.RAYS:,} rays: a step of Adam", "field", True),
    Problem(RAYS, "samples", False),
    Problem(f"{RAYS}: gradient", "samples", True, "unrolled"),
    Problem(f"{RAYS}: gradient, which Dr.Jit has by hand", "samples", True, "loop"),
    Problem(SPLATS, "splats", False),
    Problem(f"{SPLATS}: gradient", "splats", True),
]


def prepare(library: str, problem: Problem) -> Any:
    forms = [problem.forms] if library == "Dr.Jit" else []
    module = importlib.import_module(MODULES[library])
    return module.prepare(problem.function, problem.gradient, *forms)


def shader_bytes() -> int:
    """The largest shader of the field's step. Its process must not have opened Vulkan yet."""
    with tempfile.TemporaryDirectory() as folder:
        os.environ["TUFF_VULKAN_DUMP"] = folder
        side = importlib.import_module(MODULES["Tuff"])
        side.field(side.tuff.Context("vulkan"), 16)()
        return max(module.stat().st_size for module in Path(folder).iterdir())


def main(description: str | None) -> None:
    parser = argparse.ArgumentParser("python -m fields", description=description)
    parser.add_argument("--alone", action="store_true", help="leaves Dr.Jit and the shader out")
    options, rows = contest.parse_options(parser), []
    with contest.workers([] if options.alone else ["Dr.Jit"], options) as workers:
        for problem in contest.chosen(PROBLEMS, options):
            forms = [it.submit(prepare, name, problem).result() for name, it in workers.items()]
            what = problem.name + "".join(f" (Dr.Jit: {form})" for form in forms if form)
            tolerance = FIELD_TOLERANCE if problem.function == "field" else TOLERANCE
            rows.append(contest.run(what, workers, options, tolerance))
    table.present(rows, options, "bench-fields")
    if not (options.alone or options.only):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as worker:
            print(f"\nThe field's shader has {worker.submit(shader_bytes).result():,} bytes.")
