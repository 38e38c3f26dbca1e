"""Runs an algorithm for figures that need whole populations, which a run does not report."""

from collections.abc import Iterator
from typing import Any

from evolution.engine.algorithms.base import Algorithm, EvaluatedPopulation
from evolution.engine.settings import Settings
from evolution.engine.task import GenerationContext, Task, serial_map


def iterate_populations(
    algorithm: Algorithm[Any, Any],
    task: Task[Any],
    settings: Settings,
    seed: int,
    generation_count: int,
) -> Iterator[EvaluatedPopulation]:
    """Yield the population of each generation from 1. The task must keep no state."""
    state = algorithm.init(task, GenerationContext(settings, seed, 1, serial_map), None)
    for generation in range(1, generation_count + 1):
        context = GenerationContext(settings, seed, generation, serial_map)
        state, population = algorithm.step(state, task, context)
        yield population
