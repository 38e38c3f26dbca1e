"""A stopwatch that also estimates what two otherwise idle cores would take."""

import time
from typing import NamedTuple

import psutil

CORE_COUNT = 2


class Duration(NamedTuple):
    wall_seconds: float
    # This process's CPU time plus half of its children's. Other load hardly changes it.
    cpu_seconds: float

    def __add__(self, other):
        return Duration(*(a + b for a, b in zip(self, other, strict=True)))

    def __sub__(self, other):
        return Duration(*(a - b for a, b in zip(self, other, strict=True)))

    def __repr__(self):
        return f"{self.wall_seconds:.2f} s ({self.cpu_seconds:.2f} s by CPU time)"


class TwoCoreClock:
    """Covers the child processes that exist when it is created."""

    def __init__(self):
        self._children = psutil.Process().children()

    def read(self):
        child_seconds = sum(sum(child.cpu_times()[:2]) for child in self._children)
        return Duration(time.perf_counter(), time.process_time() + child_seconds / CORE_COUNT)
