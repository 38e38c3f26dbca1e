"""The interface of local and cluster executors."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from time import monotonic
from typing import Any

from evolution.engine.task import MapFunction, Task

# Raises to cancel a map. It is called often, and from any thread.
CancellationCheck = Callable[[], None]


def noop() -> None:
    """Do nothing: the default cancellation check and process initializer."""


def add_timeout(check: CancellationCheck, seconds: float, error: Exception) -> CancellationCheck:
    """Return a check that calls `check`, and raises `error` once `seconds` have passed from now."""
    deadline = monotonic() + seconds

    def check_deadline() -> None:
        check()
        if monotonic() > deadline:
            raise error

    return check_deadline


class ExecutorUnavailableError(Exception):
    """The executor cannot work now. The task is not at fault, so a retry can succeed."""


class Executor(ABC):
    """Provides map functions to one run at a time."""

    @abstractmethod
    def get_map_function(self, task: Task[Any], check: CancellationCheck = noop) -> MapFunction:
        """Return a map function for the task's work, which calls `check` until it returns."""

    @abstractmethod
    def start_processes(self, task: Task[Any], check: CancellationCheck = noop) -> Hashable:
        """Start the child processes that the task needs, so that its first map does not wait.

        Return an ID that stays equal for as long as the same processes serve the task.
        """

    @abstractmethod
    def close(self) -> None:
        """Release all threads, processes and connections."""

    def stop_processes(self) -> None:  # noqa: B027
        """End the idle child processes. They start again when a task needs them."""

    def ensure_ready(self) -> None:  # noqa: B027
        """Raise `ExecutorUnavailableError` if a map could not run now."""
