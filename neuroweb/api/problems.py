"""Turns each kind of first argument of `neuroweb.evolve` into a preset."""

import inspect
import math
import os
import re
from collections.abc import Callable
from dataclasses import replace
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple

from evolution.engine.errors import InputError
from evolution.engine.preset import LOCAL_PREFIX, Preset
from evolution.task_paths import get_task_file_paths
from evolution.tasks import make_preset
from evolution.tasks.gym import preset as gym
from evolution.tasks.gym.environment import find_external_factory, is_environment
from evolution.tasks.registry import PresetRegistry
from evolution.tasks.table import preset as tables
from evolution.tasks.table.columns import convert_arrays
from evolution.tasks.table.dataset import PreparedTable, TableOptions, prepare_table
from neuroweb.presets import PRESET_MODULES


class Problem(NamedTuple):
    preset: Preset
    # The keywords that remain, which override the preset's settings.
    overrides: dict[str, Any]
    # For a table, so that a stored run can keep its rows.
    table: PreparedTable | None = None


def build_problem(problem: object, algorithm: str, keywords: dict[str, Any]) -> Problem:
    """Return the preset of a name, a preset, a function, an environment factory or a table."""
    keywords = dict(keywords)
    if problem is None and "environment" in keywords:
        return _build_environment_problem(keywords.pop("environment"), keywords)
    if is_environment(problem) or (isinstance(problem, str) and problem.startswith(gym.PREFIX)):
        return _build_environment_problem(problem, keywords)
    if isinstance(problem, Preset):
        return Problem(_rename_as_local(problem), keywords)
    if callable(problem):
        return _build_function_problem(problem, algorithm, keywords)
    if isinstance(problem, str) and not problem.startswith(tables.PREFIX):
        registry = PresetRegistry(PRESET_MODULES, list(map(Path, get_task_file_paths())))
        return Problem(registry.get_preset(problem), keywords)
    return _build_table_problem(problem, keywords)


def _build_environment_problem(source: object, keywords: dict[str, Any]) -> Problem:
    """Name the preset "gym:ENV_ID" only if another process can rebuild it from that name."""
    goal = _parse_goal(keywords.pop("goal", None))
    if isinstance(source, str):
        environment_id = source.removeprefix(gym.PREFIX)
        factory = find_external_factory(environment_id)
        prefix = gym.PREFIX if factory is None and goal is None else LOCAL_PREFIX
        name, source = prefix + environment_id, factory or environment_id
    elif callable(source):
        name = LOCAL_PREFIX + _get_function_name(source, "environment")
    else:
        raise InputError(
            "Each process creates its own environment, so pass an ID, a class or a function, such "
            f"as environment=lambda: gymnasium.make('CartPole-v1'). Got {source!r:.60}."
        )
    return Problem(gym.build_environment_preset(name, source, goal), keywords)


def _parse_goal(goal: object) -> float | None:
    if goal is None:
        return None
    if not (isinstance(goal, Real) and math.isfinite(goal)):
        raise InputError(f"goal must be a finite number, got {goal!r:.60}.")
    return float(goal)


def _build_function_problem(
    fitness: Callable[..., Any], algorithm: str, keywords: dict[str, Any]
) -> Problem:
    if not keywords.keys() & {"inputs", "outputs"}:
        raise InputError(
            "A fitness function needs inputs= and outputs=. Pass a function that creates a "
            "Gymnasium environment as environment=."
        )
    name = keywords.pop("name", None) or _get_function_name(fitness, "fitness")
    # make_preset derives size caps from NEAT's settings, and knows no other algorithm's.
    own_names = (
        inspect.signature(make_preset).parameters if algorithm not in ("", "neat") else keywords
    )
    arguments: dict[str, Any] = {"inputs": None, "outputs": None} | {
        key: keywords.pop(key) for key in list(keywords) if key in own_names
    }
    return Problem(_rename_as_local(make_preset(name, fitness, **arguments)), keywords)


def _build_table_problem(problem: Any, keywords: dict[str, Any]) -> Problem:
    options, name = TableOptions.extract(keywords), "arrays"
    if isinstance(problem, str | os.PathLike):
        name, table = tables.load_table(problem, options)
    elif isinstance(problem, tuple) and len(problem) == 2:
        columns = convert_arrays(*problem)
        table = prepare_table(columns, options.model_copy(update={"target": list(columns)[-1]}))
    elif hasattr(problem, "columns"):
        table = prepare_table(convert_arrays(problem), options)
    else:
        raise InputError(
            "The problem must be a preset or its name, a fitness function, 'gym:ENV_ID', "
            f"'csv:FILE', a data frame or a pair of arrays (X, y), got {problem!r:.60}."
        )
    return Problem(tables.build_memory_preset(name, table), keywords, table)


def _rename_as_local(preset: Preset) -> Preset:
    """A stored run of this preset must not be mistaken for a registered one of the same name."""
    return replace(preset, name=LOCAL_PREFIX + preset.name)


def _get_function_name(function: object, default: str) -> str:
    name = getattr(function, "__name__", "")
    return name[:50] if re.fullmatch(r"\w+", name) else default
