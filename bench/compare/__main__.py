"""Times Tuff beside its peers, prints the tables, and leaves the rows in a folder."""

import argparse
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import tuff

from .contests import Contests
from .report import Row, markdown, read_tables, write_rows
from .worker import Side, Worker
from .workloads import ADAM, SMALL_STEPS, WORKLOADS

COLD = ("chain", "shader_gradient")


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m compare", description=__doc__)
    parser.add_argument("rows", type=Path, help="the folder for the rows")
    parser.add_argument("--recorder", type=Path, required=True, help="bench/record.c's program")
    parser.add_argument("--devices", default="cpu", help="Tuff's, separated by commas")
    parser.add_argument("--peers", default="Dr.Jit,JAX", help="separated by commas")
    parser.add_argument("--only", default="", help="words, separated by +: any in a row's name")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=0.2, help="for each form in a round")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the workloads' sizes")
    parser.add_argument("--software", action="store_true", help="times a software driver too")
    return parser.parse_args()


def start(stack: ExitStack, name: str, device: str) -> Worker:
    worker = stack.enter_context(Worker(name))
    worker.call(Side.open, device)
    return worker


def start_all(stack: ExitStack, device: str, options: argparse.Namespace) -> Contests:
    workers = [start(stack, "Tuff", device)]
    for name in filter(None, options.peers.split(",")):
        try:
            workers.append(start(stack, name, device))
        except ImportError as error:
            # The CPU's ratios are to the faster of both peers.
            if device == "cpu":
                raise
            print(f"{name} is left out on {device}: {error}")
    copier = None
    if device == "cpu":
        copier = start(stack, "memcpy", device)
    elif any(worker.name == "Dr.Jit" for worker in workers):
        copier = start(stack, "Dr.Jit", device)
    return Contests(device, workers, copier, options.rounds, options.seconds)


def list_jobs(
    contests: Contests, options: argparse.Namespace
) -> dict[str, Callable[[], Iterator[Row]]]:
    jobs: dict[str, Callable[[], Iterator[Row]]] = {}
    for workload in WORKLOADS:
        for size in (round(size * options.scale) for size in workload.sizes):
            jobs[f"{workload.title}, {size:,}"] = partial(contests.workload, workload, size)
    if contests.device == "cpu":
        for at, workload in enumerate(w for w in WORKLOADS if w.method in COLD):
            jobs[f"First result, cold, {at + 1}"] = partial(contests.cold, workload)
        jobs[ADAM.title] = contests.adam
        for workload in SMALL_STEPS:
            jobs[f"{workload.title}, unfrozen"] = partial(contests.unfrozen, workload)
        jobs["Record and release, and threads"] = partial(contests.recording, options.recorder)
    words = options.only.lower().split("+")
    return {name: job for name, job in jobs.items() if any(w in name.lower() for w in words)}


def is_measurable(device: str) -> bool:
    try:
        if device == "cpu" or tuff.Context(device).device.is_gpu:
            return True
        print(f"{device} is left out of the comparison with peers: it is a software driver")
    except (tuff.DeviceError, tuff.UnsupportedError) as error:
        print(f"{device} is left out of the comparison with peers: {error}")
    return False


def main() -> None:
    options, rows = parse_options(), list[Row]()
    for device in filter(None if options.software else is_measurable, options.devices.split(",")):
        with ExitStack() as stack:
            for name, job in list_jobs(start_all(stack, device, options), options).items():
                print(f"{device}: {name}", file=sys.stderr)
                rows += job()
    if not rows:
        raise SystemExit("nothing was measured: no row's name has those words on those devices")
    write_rows(options.rows / "compare.jsonl", rows)
    for title, table in read_tables(options.rows).items():
        if measured := [row for row in table if row in rows]:
            print(f"\n{markdown(title, measured)}", end="")


if __name__ == "__main__":
    main()
