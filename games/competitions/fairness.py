"""The settings that entrants may change, such that none buys more games than another gets.

A budget counts evaluations. What one evaluation costs depends on the settings that declare
`affects_cost`, so those are fixed. Validation is scheduled in generations, and a smaller population
has more of those, so its interval is derived from the population.
"""

from bisect import bisect_left
from collections.abc import Iterable, Mapping
from typing import Any

from evolution.engine.errors import InputError
from evolution.engine.preset import Preset
from evolution.engine.settings import MAX_VALIDATION_INTERVAL, list_cost_neutral_settings
from evolution.tasks.function_task import FunctionTask

# An entry's population is at most this multiple of the competition's, which bounds the time for
# which one generation occupies a worker.
MAX_POPULATION_FACTOR = 10
# Every entry may use its whole budget.
FIXED_SETTINGS = {"stop_when_solved": False}


def list_allowed_settings(preset: Preset) -> list[str]:
    """Return the names of the settings that a teacher may leave to the entrants."""
    names = list_cost_neutral_settings(type(preset.settings), preset.algorithm.settings_type)
    excluded = {*FIXED_SETTINGS}
    # Such a function may let all play all, so that a larger population gets more games each.
    if isinstance(preset.task, FunctionTask) and preset.task.options.population_fitness:
        excluded.add("population")
    return [name for name in names if name not in excluded]


def check_settings_allowed(names: Iterable[str], allowed_names: Iterable[str]) -> None:
    """Raise `InputError` if one of `names` is not among `allowed_names`."""
    if disallowed := sorted({*names} - {*allowed_names}):
        raise InputError(f"Entrants may not change {', '.join(disallowed)}.")


def count_validations(generation_count: int, interval: int) -> int:
    """Return the scheduled validations: at the multiples of `interval`, and powers of two below."""
    return generation_count // interval + min(generation_count, interval - 1).bit_length()


def get_max_population(settings: Mapping[str, Any], max_evaluations: int) -> int:
    """Return the largest population of an entry, given the competition's own `settings`."""
    population = int(settings["population"])
    return max(min(MAX_POPULATION_FACTOR * population, max_evaluations // 2), population)


def build_entry_settings(
    settings: Mapping[str, Any], choices: Mapping[str, Any], max_evaluations: int
) -> dict[str, Any]:
    """Return the competition's `settings` with an entrant's valid `choices`.

    `trial_every` becomes the shortest interval that gives no more validations than `settings` do.
    Raise `InputError` for a population that is too large, or that has no such interval.
    """
    values = {**settings, **choices}
    if (population := values.get("population")) == settings.get("population"):
        return values
    assert isinstance(population, int)
    if population > (max_population := get_max_population(settings, max_evaluations)):
        raise InputError(f"population must be at most {max_population:,}, got {population:,}.")
    limit = count_validations(max_evaluations // settings["population"], settings["trial_every"])

    def find_interval(size: int) -> int | None:
        for interval in range(1, MAX_VALIDATION_INTERVAL + 1):
            if count_validations(max_evaluations // size, interval) <= limit:
                return interval
        return None

    if (interval := find_interval(population)) is None:
        sizes = range(population, max_population + 1)
        min_population = sizes[bisect_left(sizes, True, key=lambda n: bool(find_interval(n)))]
        raise InputError(
            f"population must be at least {min_population:,}, got {population:,}. A smaller one "
            "would get more validation games than other entries."
        )
    return values | {"trial_every": interval}
