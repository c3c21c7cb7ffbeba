"""Times one step in several libraries by turns, once their results agree."""

import argparse
import math
import multiprocessing
import sys
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from . import sides, table
from .programs import Host

# Long enough for the last library's idle threads to stop spinning.
PAUSE = 0.05


def parse_options(parser: argparse.ArgumentParser) -> argparse.Namespace:
    """Adds the options that every contest has."""
    add = parser.add_argument
    add("--only", default="", help="words, separated by +: any in a program's name, as below")
    add("--device", default="cpu", help="Tuff's; any other has fast math, and JAX on CUDA")
    add("--threads", type=int, default=0, help="for each library; 0 for all cores")
    add("--cpu-time", action="store_true", help="measures CPU time, not elapsed time")
    add("--rounds", type=int, default=3, help="the turns of each library")
    add("--repeats", type=int, default=3, help="the fewest steps in a turn")
    add("--seconds", type=float, default=0.1, help="the shortest turn")
    add("--quick", action="store_true", help="CPU time on one thread, in one turn of 3 steps")
    add("--save", type=Path, help="a file for the times")
    add("--before", type=Path, help="such a file, for Tuff's earlier times and absent peers'")
    add("--rows", type=Path, help="a folder for the rows, as compare.report reads them")
    add("--page", type=Path, help="a page to copy the table to")
    if parser.parse_args().quick:
        parser.set_defaults(threads=1, cpu_time=True, rounds=1, seconds=0)
    return parser.parse_args()


def chosen(programs: Sequence[Any], options: argparse.Namespace) -> list[Any]:
    found = [p for p in programs if any(word in p.name for word in options.only.split("+"))]
    if not found:
        raise SystemExit("no program's name has those words; --help lists the names")
    return found


@contextmanager
def workers(
    peers: list[str], options: argparse.Namespace, fused: Path | None = None
) -> Iterator[dict[str, Executor]]:
    """A process for Tuff, and one for each peer."""
    settings = sides.Settings(options.device, options.threads, options.cpu_time, fused)
    with ExitStack() as stack:
        started: dict[str, Executor] = {}
        for name in ["Tuff", *peers, *[sides.REFERENCE] * (options.device != "cpu")]:
            worker = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
            started[name] = stack.enter_context(worker)
            try:
                worker.submit(sides.start, name, settings).result()
            except ImportError as error:
                if options.device == "cpu" or name not in peers:
                    raise
                print(f"{name} is left out on {options.device}: {error}")
                del started[name]
        yield started


def check_agreement(
    what: str, ours: list[Host], peer: str, theirs: list[Host], tolerance: float
) -> None:
    for at, (a, b) in enumerate(zip(ours, theirs, strict=True)):
        if (a.shape, a.dtype) != (b.shape, b.dtype):
            found = f"{a.dtype}{a.shape} in Tuff, and {b.dtype}{b.shape} in {peer}"
            raise SystemExit(f"{what}: result {at} is {found}")
        error = np.abs(a - b).max() / np.abs(b).max()
        if not error <= tolerance:
            raise SystemExit(f"{what}: result {at} is {error:.1e} of its largest from {peer}'s")


def run(
    what: str, able: dict[str, Executor], options: argparse.Namespace, tolerance: float
) -> table.Row:
    """Each worker has its step. The tolerance is a share of a result's largest element."""
    if sys.stderr.isatty():
        print(what, file=sys.stderr)
    if len(able) > 1:
        results = {name: worker.submit(sides.results).result() for name, worker in able.items()}
        ours = results.pop("Tuff")
        for peer, theirs in results.items():
            check_agreement(what, ours, peer, theirs, tolerance)
    able = {name: worker for name, worker in able.items() if name != sides.REFERENCE}
    seconds, launches = dict.fromkeys(able, math.inf), {}
    for _ in range(options.rounds):
        for name, worker in able.items():
            time.sleep(PAUSE if options.seconds and len(able) > 1 else 0)
            turn = worker.submit(sides.measure, options.repeats, options.seconds)
            best, launches[name] = turn.result()
            seconds[name] = min(seconds[name], best)
    return table.Row(what, launches["Tuff"], seconds)
