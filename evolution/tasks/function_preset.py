"""`make_preset` turns a user's fitness function into a preset. docs/own-task.md is the guide."""

import inspect
import math
import numbers
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, SupportsIndex

import numpy as np
from pydantic import ValidationError

from evolution.engine.algorithms.neat import Neat, NeatSettings
from evolution.engine.algorithms.neat.initialization import count_initial_links
from evolution.engine.budget import Budget
from evolution.engine.errors import InputError, format_validation_error
from evolution.engine.network import NetworkSignature
from evolution.engine.network.genes import MAX_HIDDEN, MAX_LINKS
from evolution.engine.network.schema import MAX_INPUTS, MAX_OUTPUTS
from evolution.engine.preset import Preset
from evolution.tasks.function_task import FunctionOptions, FunctionTask

NAME_PATTERN = re.compile(r"\w[\w-]{0,49}")
MAX_LABEL_LENGTH = 100
MAX_DRAW_COUNT = 1_000_000
# By default, a network may grow to at least this multiple of its initial size.
GROWTH_FACTOR = 2


def make_preset(
    name: str,
    fitness: Callable[..., Any],
    *,
    inputs: SupportsIndex | Iterable[str],
    outputs: SupportsIndex | Iterable[str],
    goal: float | None = None,
    noisy: bool = False,
    minimize: bool = False,
    validation: Callable[..., float] | None = None,
    validation_draws: int = 100,
    test_draws: int = 1000,
    population_fitness: bool = False,
    renderer: Callable[..., Iterable[Any]] | None = None,
    generations: int | None = 300,
    seconds: float | None = None,
    **settings: object,
) -> Preset:
    """Return a NEAT preset that maximizes `fitness(network)`.

    `inputs` and `outputs` are counts or lists of names. A fitness of `goal` solves the task. With
    `noisy`, each function also gets a NumPy generator, as in `fitness(network, rng)`. With
    `minimize`, lower values are better.

    `validation(network)` replaces `fitness` in picking and scoring the champion. A random score is
    the mean of `validation_draws` calls to pick, and of `test_draws` others to report. With
    `population_fitness`, `fitness(networks)` returns a number for each. `renderer(network)` yields
    the RGB frames of an episode for the site.

    All other keywords are NEAT's settings. One `InputError` names every invalid argument.
    """
    errors: list[str] = []

    def parse_argument(parser: Callable[..., Any], *arguments: object) -> Any:
        try:
            return parser(*map(_to_builtin, arguments))
        except InputError as error:
            errors.append(str(error))

    parse_argument(_check_name, name)
    optional = {"validation": validation, "renderer": renderer}
    functions = {"fitness": fitness} | {role: f for role, f in optional.items() if f is not None}
    for role, function in functions.items():
        parse_argument(_check_function, role, function, noisy)
    if population_fitness and validation is None:
        errors.append(
            "population_fitness needs a validation function that scores one network alone, such as "
            "validation=lambda network: fitness([network])[0]."
        )
    input_labels = parse_argument(_parse_labels, "input", inputs, MAX_INPUTS)
    output_labels = parse_argument(_parse_labels, "output", outputs, MAX_OUTPUTS)
    options = FunctionOptions(
        parse_argument(_parse_number, "goal", goal),
        parse_argument(_parse_flag, "noisy", noisy),
        parse_argument(_parse_flag, "minimize", minimize),
        parse_argument(_parse_flag, "population_fitness", population_fitness),
        parse_argument(_parse_draw_count, "validation_draws", validation_draws),
        parse_argument(_parse_draw_count, "test_draws", test_draws),
    )
    generations = parse_argument(_parse_limit, "generations", generations, int)
    seconds = parse_argument(_parse_limit, "seconds", seconds, float)
    # Validation takes few calls unless the function is noisy.
    neat_settings = parse_argument(_parse_settings, {"trial_every": 10 if noisy else 1, **settings})
    if errors:
        raise InputError(" ".join(errors))

    signature = NetworkSignature(str(name), input_labels, output_labels)
    preset = Preset(
        name=signature.task,
        title=signature.task,
        description=(inspect.getdoc(fitness) or "A task of your own.").split("\n\n")[0],
        algorithm=Neat(),
        task=FunctionTask(signature, functions, options),
        settings=neat_settings,
        generations=generations,
        seconds=seconds,
    )
    size_defaults = _compute_size_defaults(signature, neat_settings)
    overrides = {key: value for key, value in size_defaults.items() if key not in settings}
    return replace(preset, settings=preset.resolve(overrides))


def _to_builtin(value: object) -> object:
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else value


def _check_name(name: object) -> None:
    if not isinstance(name, str) or not NAME_PATTERN.fullmatch(name):
        raise InputError(f"name must be 1 to 50 letters, digits, - and _, got {name!r:.60}.")


def _parse_flag(name: str, value: object) -> bool:
    if value not in (True, False):
        raise InputError(f"{name} must be True or False, got {value!r:.60}.")
    return bool(value)


def _parse_draw_count(name: str, value: object) -> int:
    if type(value) is not int or not 2 <= value <= MAX_DRAW_COUNT:
        raise InputError(f"{name} must be from 2 to {MAX_DRAW_COUNT:,}, got {value!r:.60}.")
    return value


def _check_function(role: str, function: object, noisy: object) -> None:
    if not callable(function):
        raise InputError(f"{role} must be a function, got {function!r:.60}.")
    parameters = ("network", "rng") if noisy else ("network",)
    try:
        # A compiled function may have no signature to inspect.
        with suppress(ValueError):
            inspect.signature(function).bind(*parameters)
    except TypeError:
        raise InputError(
            f"The {role} function must take ({', '.join(parameters)}). "
            "It is given an rng if and only if noisy=True."
        ) from None


def _parse_labels(role: str, value: object, max_count: int) -> tuple[str, ...]:
    labels: tuple[str, ...] = ()
    if type(value) is int and value <= max_count:
        labels = tuple(f"{role} {index + 1}" for index in range(value))
    # A set has no fixed order.
    elif isinstance(value, Iterable) and not isinstance(value, str | bytes | set | frozenset):
        labels = tuple(map(str, value))
    if not 1 <= len(labels) <= max_count:
        raise InputError(
            f"{role}s must be a count from 1 to {max_count}, or a list of so many names, "
            f"got {value!r:.60}."
        )
    for label in labels:
        if not (0 < len(label) <= MAX_LABEL_LENGTH and label.isprintable()):
            raise InputError(
                f"An {role}'s name must be 1 to {MAX_LABEL_LENGTH} printable characters, "
                f"got {label!r:.60}."
            )
    return labels


def _parse_number(name: str, value: object) -> float | None:
    if value is None:
        return None
    if isinstance(value, numbers.Real) and not isinstance(value, bool):
        with suppress(OverflowError):
            if math.isfinite(value):
                return float(value)
    raise InputError(f"{name} must be a finite number or None, got {value!r:.60}.")


def _parse_limit(name: str, value: object, number_type: type[Any]) -> Any:
    if (number := _parse_number(name, value)) is None:
        return None
    if (limit := number_type(number)) != number:
        raise InputError(f"{name} must be an integer, got {value}.")
    return getattr(Budget(**{name: limit}), name)


def _parse_settings(settings: Mapping[str, object]) -> NeatSettings:
    """Validate the settings under the greatest `max_neurons`, unless they have their own."""
    known = {key: _to_builtin(settings[key]) for key in settings.keys() & NeatSettings.model_fields}
    errors = [f"There is no setting {key!r}." for key in settings if key not in known]
    if errors:
        errors.append(f"The settings are: {', '.join(sorted(NeatSettings.model_fields))}.")
    try:
        parsed = NeatSettings.model_validate({"max_neurons": MAX_HIDDEN, **known})
    except ValidationError as error:
        errors.append(f"Bad setting: {format_validation_error(error)}.")
    if errors:
        raise InputError(" ".join(errors))
    return parsed


def _compute_size_defaults(signature: NetworkSignature, settings: NeatSettings) -> dict[str, Any]:
    """Return size caps that leave room to grow, and sparser links if full ones cannot fit."""
    defaults = NeatSettings()
    link_count = count_initial_links(signature, settings)
    neuron_count = settings.initial_hidden
    fraction = MAX_LINKS / GROWTH_FACTOR / link_count if link_count > MAX_LINKS else 1.0
    return {
        "initial_connections": fraction,
        "max_links": min(max(defaults.max_links, GROWTH_FACTOR * link_count), MAX_LINKS),
        "max_neurons": min(max(defaults.max_neurons, GROWTH_FACTOR * neuron_count), MAX_HIDDEN),
    }
