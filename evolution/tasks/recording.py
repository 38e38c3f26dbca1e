"""Records the episode of a task whose `visualization` is "episode", in a child process."""

import os
import sys
from functools import cache, partial
from typing import Any

import numpy as np

from evolution.engine.errors import InputError
from evolution.engine.executors import Executor
from evolution.engine.executors.base import CancellationCheck, add_timeout, noop
from evolution.engine.network import Network
from evolution.engine.recording import EpisodeStep, Recording, record_steps
from evolution.engine.task import Task
from evolution.tasks.function_task import FunctionTask
from evolution.tasks.gym.recording import DEFAULT_STEPS_PER_SECOND, record_environment_episode
from evolution.tasks.gym.task import EnvironmentTask

RECORDING_TIMEOUT_SECONDS = 60
# A recording gets about a quarter of a core that it shares with a run.
NICE_INCREMENT = 5
HEADLESS_VARIABLES = {
    "SDL_VIDEODRIVER": "dummy",
    "SDL_AUDIODRIVER": "dummy",
    "PYGAME_HIDE_SUPPORT_PROMPT": "1",
    "MPLBACKEND": "agg",
}


def record_episode(task: Task[Any], network: Network) -> Recording:
    """Record an episode in this process, which runs the environment or the user's renderer."""
    if isinstance(task, EnvironmentTask):
        return record_environment_episode(task.source, network)
    if not (isinstance(task, FunctionTask) and "renderer" in task.functions):
        raise InputError(f"The task {task.name} has no renderer.")
    # np.asarray also turns None into an array, which is then rejected as a frame.
    steps = (EpisodeStep(partial(np.asarray, pixels)) for pixels in task.render_frames(network))
    return record_steps(network, steps, DEFAULT_STEPS_PER_SECOND)


def record_in_child_process(
    task: Task[Any], network: Network, executor: Executor, check: CancellationCheck = noop
) -> Recording:
    """Record an episode without a display, at low priority and within the timeout."""
    task.check(network)
    executor.start_processes(task, check)
    error = InputError(f"Recording took longer than {RECORDING_TIMEOUT_SECONDS:g} s.")
    check_deadline = add_timeout(check, RECORDING_TIMEOUT_SECONDS, error)
    map_function = executor.get_map_function(task, check_deadline)
    return map_function(partial(_record_headless, task), [network])[0]


def _record_headless(task: Task[Any], network: Network) -> Recording:
    _configure_process()
    return record_episode(task, network)


@cache
def _configure_process() -> None:
    os.environ.update(HEADLESS_VARIABLES)
    if sys.platform != "win32":
        os.nice(NICE_INCREMENT)
