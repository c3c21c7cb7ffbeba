"""The machine's copy bandwidth: the C library's memcpy, on all cores."""

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from .workloads import Forms, Host


class Library:
    def __init__(self, device: str) -> None:
        self.cores = len(os.sched_getaffinity(0))
        self.pool = ThreadPoolExecutor(self.cores)

    def upload(self, data: Host) -> Host:
        return data

    def copy(self, x: Host) -> Forms:
        parts = [np.array_split(array, self.cores) for array in (np.empty_like(x), x)]
        return {"": lambda: list(self.pool.map(np.copyto, *parts))}
