"""Chooses where a script's or a notebook's functions run."""

import copy
import random
import uuid
import warnings
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from evolution.engine.executors import Executor, LocalExecutor
from evolution.engine.executors.base import CancellationCheck, noop
from evolution.engine.preset import Preset
from evolution.engine.task import MapFunction, Task
from evolution.tasks.function_task import FunctionTask
from evolution.tasks.task_file import PresetReference

# In a child process: the functions that its initializer received.
_installed_functions: dict[tuple[str, str], Callable[..., Any]] = {}


class InProcessExecutor(LocalExecutor):
    """Runs plain Python in the calling thread, where breakpoints and side effects work."""

    def __init__(self) -> None:
        super().__init__(threads=1)

    def get_map_function(self, task: Task[Any], check: CancellationCheck = noop) -> MapFunction:
        return partial(self._map_in_threads, check)

    def start_processes(self, task: Task[Any], check: CancellationCheck = noop) -> None:
        task.warm_up()


@dataclass(frozen=True)
class _InstalledFunction:
    """Stands for a function, so that its closure is sent to each child process only once."""

    key: tuple[str, str]

    def __call__(self, *arguments: Any) -> Any:
        return _installed_functions[self.key](*arguments)


@contextmanager
def open_script_executor(preset: Preset, threads: int | None) -> Iterator[tuple[Executor, Preset]]:
    """Yield a started executor, and the preset to evolve on it."""
    task = preset.task
    with closing(LocalExecutor(threads)) as executor:
        if not task.holds_gil or isinstance(getattr(task, "reference", None), PresetReference):
            executor.start_processes(task)
            yield executor, preset
            return
        if executor.threads > 1 and (started := _start_processes(executor, task)):
            yield executor, replace(preset, task=started)
            return
    # The task seeds the global generators before each call.
    states = random.getstate(), np.random.get_state()
    try:
        with closing(InProcessExecutor()) as executor:
            executor.start_processes(task)
            yield executor, preset
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])


def _start_processes(executor: Executor, task: Task[Any]) -> Task[Any] | None:
    """Return the task to use with the started processes, or None if they cannot load it."""
    initializer = task
    if isinstance(task, FunctionTask):
        token, functions = uuid.uuid4().hex, task.functions
        task = copy.copy(task)
        task.functions = {role: _InstalledFunction((token, role)) for role in functions}
        initializer = copy.copy(task)
        initializer.warm_up = partial(_install_functions, task, token, functions)  # type: ignore[method-assign]
    try:
        executor.start_processes(initializer)
    except Exception as error:
        warnings.warn(
            f"Evolving on one core, because another process cannot load the task: {error}",
            stacklevel=2,
        )
        return None
    return task


def _install_functions(
    task: Task[Any], token: str, functions: dict[str, Callable[..., Any]]
) -> None:
    _installed_functions.update({(token, role): each for role, each in functions.items()})
    task.warm_up()
