"""A library in a process of its own, so that libraries share no threads and no heap."""

import importlib
import multiprocessing
import os
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import Any, TypeVar

import numpy as np

from .workloads import Forms, Host

Result = TypeVar("Result")

MODULES = {"Tuff": "tuff", "Dr.Jit": "drjit", "JAX": "jax", "memcpy": "memcpy"}


class Side:
    """What runs in the process."""

    library: Any = None
    forms: Forms

    def load(self, name: str, environment: dict[str, str]) -> None:
        os.environ.update(environment)
        self.module = importlib.import_module(f".with_{MODULES[name]}", __package__)

    def open(self, device: str) -> None:
        self.library = self.module.Library(device)

    def prepare(self, method: str, inputs: list[Any]) -> list[str]:
        """Gives the names of the forms: none if the library cannot do the workload."""
        self.forms = {}
        if hasattr(self.library, method):
            arguments = [self.library.upload(x) if isinstance(x, np.ndarray) else x for x in inputs]
            self.forms = getattr(self.library, method)(*arguments)
        return list(self.forms)

    def results(self, form: str, steps: int) -> list[Host]:
        for _ in range(steps - 1):
            self.forms[form]()
        return [np.array(result).ravel() for result in self.forms[form]()]

    def median_seconds(self, form: str, duration: float) -> float:
        """Each step's results are dropped, or the next step could find them already computed."""
        step, times = self.forms[form], list[float]()
        end = time.perf_counter() + duration
        while not times or time.perf_counter() < end:
            start = time.perf_counter()
            step()
            times.append(time.perf_counter() - start)
        return statistics.median(times)

    def first_result(self, device: str, method: str, inputs: list[Any]) -> tuple[float, list[Host]]:
        start = time.perf_counter()
        self.open(device)
        self.prepare(method, inputs)
        results = self.results("", 1)
        return time.perf_counter() - start, results


SIDE = Side()


def call_side(method: Callable[..., Result], *arguments: Any) -> Result:
    return method(SIDE, *arguments)


class Worker(ProcessPoolExecutor):
    def __init__(self, name: str, environment: dict[str, str] | None = None) -> None:
        super().__init__(1, multiprocessing.get_context("spawn"))
        self.name = name
        self.call(Side.load, name, environment or {})

    def call(self, method: Callable[..., Result], *arguments: Any) -> Result:
        return self.submit(call_side, method, *arguments).result()
