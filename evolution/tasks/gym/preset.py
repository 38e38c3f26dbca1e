"""The default experiment for an environment. One set of defaults serves all of them."""

from contextlib import closing
from functools import lru_cache, partial

from evolution.engine.algorithms.neat import NeatSettings
from evolution.engine.executors.process_pool import ProcessPool
from evolution.engine.network.genes import MAX_LINKS
from evolution.engine.preset import Preset
from evolution.engine.settings import compose_settings
from evolution.tasks.gym.algorithm import PolicyNeat
from evolution.tasks.gym.environment import EnvironmentSource, inspect_environment
from evolution.tasks.gym.task import EnvironmentSettings, EnvironmentTask

PREFIX = "gym:"
INSPECTION_TIMEOUT_SECONDS = 120
# NEAT may add this many links to its initial networks.
LINK_ALLOWANCE = 600


@lru_cache(maxsize=64)
def load_environment_preset(name: str) -> Preset:
    """Return the preset "gym:ENV_ID". The environment's code runs only in a child process."""
    build = partial(build_environment_preset, name, name.removeprefix(PREFIX))
    with closing(ProcessPool(1, build)) as pool:
        preset: Preset = pool.wait_until_initialized(INSPECTION_TIMEOUT_SECONDS)[0]
    return preset


def build_environment_preset(
    name: str, source: EnvironmentSource, goal: float | None = None
) -> Preset:
    """Return NEAT in turns with the evolution strategy. This runs the environment's code.

    `goal` replaces the environment's reward threshold.
    """
    info = inspect_environment(name, source)
    if goal is not None:
        info = info._replace(reward_threshold=goal)
    task = EnvironmentTask(source, info)
    direct_links = len(task.signature.inputs) * len(task.signature.outputs)
    connections = min(1, MAX_LINKS / 3 / direct_links)
    goal_text = "has no reward threshold" if task.goal is None else f"is solved at {task.goal:g}"
    return Preset(
        name=name,
        title=name.removeprefix(PREFIX),
        description=f"A Gymnasium environment, which {goal_text}.",
        algorithm=PolicyNeat(task.goal),
        task=task,
        settings=compose_settings(NeatSettings, EnvironmentSettings)(
            population=25,
            target_species=4,
            initial_connections=connections,
            max_links=round(connections * direct_links) + LINK_ALLOWANCE,
            transfers="tanh",
            output_transfers="linear",
            trial_every=5,
            refine_after=3,
            refine_for=200,
            refine_step=1.5,
        ),
        seconds=300,
    )
