"""Checks that the libraries agree, and times them by turns."""

import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from .report import Row
from .worker import Side, Worker
from .workloads import ADAM, Host, Workload, make_inputs, uniform

OVERHEADS = "Overheads"
COLD_LANES = 10_000
RECORDED = 10_000
# Long enough for the last library's idle threads to stop spinning.
PAUSE = 0.05


def check_agreement(workload: Workload, results: dict[str, list[Host]]) -> None:
    (first, expected), *others = results.items()
    for name, found in others:
        for ours, theirs in zip(expected, found, strict=True):
            limit = workload.tolerance * np.abs(ours).max()
            if ours.shape != theirs.shape or not np.abs(ours - theirs).max() <= limit:
                raise SystemExit(f"{workload.title}: {first} gave {ours}, and {name} {theirs}")


@dataclass
class Contests:
    device: str
    # Tuff's is the first.
    workers: list[Worker]
    # It measures the copy bandwidth.
    copier: Worker | None
    rounds: int
    # How long each form runs in a round.
    seconds: float

    def by_turns(self, timers: dict[str, Callable[[], float]]) -> dict[str, float]:
        """Each timer's best round."""
        best = dict.fromkeys(timers, np.inf)
        for _ in range(self.rounds):
            for name, timer in timers.items():
                time.sleep(PAUSE if self.seconds else 0)
                best[name] = min(best[name], timer())
        return best

    def prepare(self, method: str, inputs: list[Any]) -> dict[str, tuple[Worker, str]]:
        return {
            f"{worker.name}, {form}" if form else worker.name: (worker, form)
            for worker in self.workers
            for form in worker.call(Side.prepare, method, inputs)
        }

    def timer(self, worker: Worker, form: str) -> Callable[[], float]:
        return partial(worker.call, Side.median_seconds, form, self.seconds)

    def checked_timers(self, workload: Workload, size: int) -> dict[str, Callable[[], float]]:
        forms = self.prepare(workload.method, make_inputs(workload, size))
        steps = workload.checked_steps
        results = {name: w.call(Side.results, form, steps) for name, (w, form) in forms.items()}
        check_agreement(workload, results)
        return {name: self.timer(*form) for name, form in forms.items()}

    def workload(self, workload: Workload, size: int) -> Iterator[Row]:
        timers, what = self.checked_timers(workload, size), f"{workload.title}, {size:,}"
        # A smaller array would stay in a cache.
        if self.copier and workload.arrays_moved and size == max(workload.sizes):
            same_bytes = np.ones(size * workload.arrays_moved // 2, np.float32)
            form = self.copier.call(Side.prepare, "copy", [same_bytes])[-1]
            timers["Copy"] = self.timer(self.copier, form)
        seconds = self.by_turns(timers)
        copy = seconds.pop("Copy", None)
        table = "CPU workloads" if self.device == "cpu" else "GPU workloads"
        yield Row(table, what, seconds)
        if copy:
            ours = {name: time for name, time in seconds.items() if name.startswith("Tuff")}
            bandwidth = f"{what} (the copy moves {4e-9 * size * workload.arrays_moved / copy:.1f}"
            table = f"Share of the {table[:3]}'s copy bandwidth"
            yield Row(table, f"{bandwidth} GB/s)", {**ours, "Copy of as many bytes": copy})

    def cold(self, workload: Workload) -> Iterator[Row]:
        """From the end of the import, in a new process with empty caches."""
        inputs, results = make_inputs(workload, COLD_LANES), {}

        def first_result(name: str) -> float:
            with tempfile.TemporaryDirectory() as cache:
                folders = dict.fromkeys(["DRJIT_CACHE_DIR", "TUFF_CACHE_DIR"], cache)
                with Worker(name, folders) as worker:
                    job = Side.first_result, self.device, workload.method, inputs
                    seconds, results[name] = worker.call(*job)
            return seconds

        names = [worker.name for worker in self.workers if worker.name != "JAX"]
        seconds = self.by_turns({name: partial(first_result, name) for name in names})
        check_agreement(workload, results)
        yield Row(OVERHEADS, f"First result, cold: {workload.title.lower()}", seconds)

    def adam(self) -> Iterator[Row]:
        seconds = self.by_turns(self.checked_timers(ADAM, ADAM.sizes[0]))
        for beside, left_out in [("plain", "Dr.Jit, frozen"), ("frozen", "Dr.Jit")]:
            shown = {name: time for name, time in seconds.items() if name != left_out}
            yield Row(OVERHEADS, f"{ADAM.title}, beside Dr.Jit's {beside} step", shown)

    def unfrozen(self, workload: Workload) -> Iterator[Row]:
        timers = self.checked_timers(workload, workload.sizes[0])
        seconds = self.by_turns(
            {name: timers[name] for name in ("Tuff", "Dr.Jit") if name in timers}
        )
        yield Row(OVERHEADS, f"{workload.title}, unfrozen", seconds)

    def recording(self, program: Path) -> Iterator[Row]:
        def from_c(threads: int) -> float:
            command = [str(program), self.device, str(threads), str(self.seconds)]
            return float(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)

        def from_python(timer: Callable[[], float]) -> float:
            return timer() / RECORDED

        peers = self.prepare("record", [*uniform(2)(np.random.default_rng(0), 16), RECORDED])
        timers = {name: partial(from_python, self.timer(*form)) for name, form in peers.items()}
        seconds = self.by_turns({"Tuff": partial(from_c, 1), **timers, "Two": partial(from_c, 2)})
        threads = {"Tuff, two threads": seconds.pop("Two"), "One thread": seconds["Tuff"]}
        yield Row(OVERHEADS, "Record an operation and release it, from C and Python", seconds)
        yield Row("Threads", "Record and release, with a context for each thread", threads)
