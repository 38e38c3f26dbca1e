"""`neuroweb.evolve`: the evolution loop, for scripts and notebooks."""

import os
import warnings
from collections.abc import Callable
from contextlib import closing
from functools import partial
from typing import Any

from threadpoolctl import threadpool_limits

from evolution.engine.budget import Budget, StopReason
from evolution.engine.evolution import Evolution, choose_seed
from evolution.engine.progress import ProgressBar
from evolution.engine.results import GenerationResult
from evolution.formats.neat_config import read_neat_config
from evolution.tasks.gym.environment import is_environment
from neuroweb.api.executors import open_script_executor
from neuroweb.api.problems import build_problem
from neuroweb.api.result import Result


def evolve(
    problem: Any = None,
    /,
    *,
    algorithm: str = "",
    seed: int | None = None,
    generations: int | None = None,
    seconds: float | None = None,
    evaluations: int | None = None,
    threads: int | None = None,
    callback: Callable[[Result], object] | None = None,
    progress: bool | None = None,
    neat_config: str | os.PathLike[str] | None = None,
    store: bool = False,
    **keywords: Any,
) -> Result:
    """Evolve a network, and return the result. Ctrl-C returns the result so far.

    Args:
        problem: A preset or its name; a fitness function, with `make_preset`'s keywords;
            "gym:ENV_ID", an environment's class, or nothing with `environment=factory`, each with
            an optional `goal`; "csv:FILE" or a data frame, with `target=COLUMN`; or a pair of
            arrays `(X, y)`.
        algorithm: "neat", "es", "backprop" or "transfer-search". Default: the preset's.
        seed: The same seed gives the same run. Default: a random one.
        generations, seconds, evaluations: The budget. Giving any replaces the preset's whole one.
        threads: Cores to use. Default: all. With 1, your functions run in this process.
        callback: Called with the result after each generation. A true value ends the run.
        progress: Whether to show a progress bar. Default: on a terminal and in a notebook.
        neat_config: A neat-python config file, whose settings apply unless a keyword sets them.
        store: Whether to store the run in the data directory, where the site shows it live.
        **keywords: Any setting of the algorithm or the task.
    """
    if neat_config is not None:
        is_function = callable(problem) and not is_environment(problem)
        keywords = _read_config_keywords(neat_config, is_function) | keywords
    preset, overrides, table = build_problem(problem, algorithm, keywords)
    selected = preset.with_algorithm(algorithm)
    settings = selected.resolve(overrides)
    budget = Budget(generations, seconds, evaluations) or preset.budget
    result = Result(seed=choose_seed(seed))
    progress_bar = ProgressBar(preset.title, budget, progress)

    def handle_generation(generation: GenerationResult) -> bool:
        result.add_generation(generation, preset.task.is_minimized)
        progress_bar.update(generation)
        return callback is not None and bool(callback(result))

    try:
        # Evolution limits BLAS to one thread, and leaving the block restores the caller's limit.
        with (
            threadpool_limits(user_api="blas"),
            closing(progress_bar),
            open_script_executor(selected, threads) as (executor, selected),
        ):
            if store:
                from neuroweb.api.storing import evolve_stored_run

                options: dict[str, Any] = {
                    "algorithm": algorithm,
                    "overrides": overrides,
                    "budget": budget,
                }
                evolve_stored_run(
                    preset, selected, table, executor, result, handle_generation, **options
                )
                return result
            evolution = Evolution(selected, settings, result.seed)
            evolution.warm_up()
            get_map_function = partial(executor.get_map_function, selected.task)
            for generation in evolution.run(budget, get_map_function):
                if handle_generation(generation):
                    break
            result.stop_reason = evolution.stop_reason or StopReason.INTERRUPTED
    except KeyboardInterrupt:
        result.stop_reason = StopReason.INTERRUPTED
    return result


def _read_config_keywords(path: str | os.PathLike[str], is_function: bool) -> dict[str, Any]:
    config = read_neat_config(path)
    if config.unsupported_keys:
        names = ", ".join(config.unsupported_keys)
        warnings.warn(f"These keys of {path} have no counterpart: {names}.", stacklevel=3)
    task_keywords = {"inputs": config.inputs, "outputs": config.outputs, "goal": config.goal}
    return config.settings | (task_keywords if is_function else {})
