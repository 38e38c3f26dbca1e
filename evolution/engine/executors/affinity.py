"""Pins threads to one CPU, on Linux. A new thread or process inherits its parent's affinity."""

import os
import sys

# The CPUs that the process had before `pin_current_thread`, the pinned one first. Empty until then.
_allowed_cpus: list[int] = []


def pin_current_thread(index: int) -> None:
    """Pin this thread to the allowed CPU with this index, modulo their count."""
    if sys.platform == "linux":
        cpus = sorted(_allowed_cpus or os.sched_getaffinity(0))
        _allowed_cpus[:] = [cpus.pop(index % len(cpus)), *cpus]
        os.sched_setaffinity(0, _allowed_cpus[:1])


def unpin_current_thread() -> None:
    """Let this thread use every allowed CPU again."""
    if sys.platform == "linux" and _allowed_cpus:
        os.sched_setaffinity(0, _allowed_cpus)


def avoid_pinned_cpu() -> None:
    """Move this thread to the allowed CPUs other than the pinned one, if there are any."""
    if sys.platform == "linux" and _allowed_cpus[1:]:
        os.sched_setaffinity(0, _allowed_cpus[1:])
