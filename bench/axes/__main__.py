"""Times NumPy-style programs in Tuff and in its peers, once their results agree."""

import argparse
from concurrent.futures import Executor
from pathlib import Path

from . import contest, sides, table
from .programs import PROGRAMS, Program

# As a share of a result's largest element.
TOLERANCE = 1e-4


def parse_options() -> argparse.Namespace:
    names = ", ".join(program.name for program in PROGRAMS)
    parser = argparse.ArgumentParser("python -m axes", description=__doc__, epilog=names)
    add = parser.add_argument
    add("--form", choices=["value", "gradient"], help="just that form of each program")
    add("--peers", default="JAX,C++", help="any of JAX, C++ and NumPy, separated by commas")
    add("--fused", type=Path, help="the shared library made of fused.cpp")
    add("--scale", type=float, default=1, help="multiplies each program's first axis")
    options = contest.parse_options(parser)
    options.peers = [name for name in options.peers.split(",") if name]
    if unknown := set(options.peers) - set(sides.LIBRARIES):
        parser.error(f"there is no peer named {unknown.pop()}")
    if "C++" in options.peers and not options.fused:
        parser.error("C++ needs --fused, which `make bench-axes` builds and passes")
    return options


def measure(
    workers: dict[str, Executor], program: Program, gradient: bool, options: argparse.Namespace
) -> table.Row:
    size = program.scaled(options.scale)
    what = program.title.format(n=f"{size:,}") + ", with gradient" * gradient
    able = {
        name: worker
        for name, worker in workers.items()
        if worker.submit(sides.prepare, program.name, size, gradient).result()
    }
    return contest.run(what, able, options, TOLERANCE)


def main() -> None:
    options = parse_options()
    chosen = contest.chosen(PROGRAMS, options)
    forms = [options.form == "gradient"] if options.form else [False, True]
    with contest.workers(options.peers, options, options.fused) as workers:
        rows = [measure(workers, program, form, options) for program in chosen for form in forms]
    table.present(rows, options, "bench-axes")


if __name__ == "__main__":
    main()
