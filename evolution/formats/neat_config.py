"""Converts a neat-python 2.0 config file to NEAT settings."""

import configparser
import math
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from pydantic import ValidationError

from evolution.engine.algorithms.neat.settings import NeatSettings
from evolution.engine.errors import InputError, format_validation_error
from evolution.formats.neat_network import ACTIVATIONS

T = TypeVar("T")

REQUIRED_KEYS = ("pop_size", "num_inputs", "num_outputs")
# neat-python has no such probability: with feed_forward = False, any new link may close a cycle.
RECURRENT_PROBABILITY = 0.2
# An activation whose transfer function is linear only adds up helper neurons.
EVOLVABLE_ACTIVATIONS = {
    name: activation
    for name, activation in ACTIVATIONS.items()
    if not (activation.helpers and activation.transfer == "linear")
}
STRUCTURAL_SETTINGS = {
    "node_add_prob": "add_node",
    "node_delete_prob": "delete_node",
    "conn_add_prob": "add_connection",
    "conn_delete_prob": "delete_connection",
}
FLOAT_ATTRIBUTE_KEYS = (
    *("init_mean", "init_stdev", "init_type", "max_value", "min_value"),
    *("mutate_rate", "mutate_power", "replace_rate"),
)


class NeatConfig(NamedTuple):
    settings: dict[str, Any]
    inputs: int
    outputs: int
    goal: float | None
    # The keys whose values the settings do not reproduce, in the file's order.
    unsupported_keys: list[str]


class ConfigValues:
    """The keys of all sections. Reading one counts it as converted, unless it is rejected."""

    def __init__(self, texts: dict[str, str]) -> None:
        self.texts = texts
        self._read_keys: set[str] = set()
        self._rejected_keys: set[str] = set()

    def read(self, key: str, parse: Callable[[str], T], default: T) -> T:
        self._read_keys.add(key)
        try:
            return parse(self.texts[key]) if key in self.texts else default
        except (ValueError, KeyError):
            raise InputError(f"{key} has the invalid value {self.texts[key]!r:.60}.") from None

    def read_probability(self, key: str) -> float:
        return min(max(self.read(key, _parse_number, 0.0), 0.0), 1.0)

    def accept_if(self, is_reproduced: bool, *keys: str) -> None:
        (self._read_keys if is_reproduced else self._rejected_keys).update(keys)

    def accept_value(self, key: str, parse: Callable[[str], T], expected: T) -> None:
        """Accept a key without a setting if its value describes what Neuroweb always does."""
        self.accept_if(self.read(key, parse, expected) == expected, key)

    def get_unsupported_keys(self) -> list[str]:
        return [key for key in self.texts if key not in self._read_keys - self._rejected_keys]


def read_neat_config(path: str | os.PathLike[str]) -> NeatConfig:
    """Read and convert the file, or raise `InputError` with the cause."""
    parser = configparser.ConfigParser(interpolation=None, inline_comment_prefixes="#")
    try:
        parser.read_string(Path(path).read_text("utf-8-sig", errors="replace"), Path(path).name)
        texts = {key: text for section in parser.values() for key, text in section.items()}
        return _convert_config(ConfigValues(texts))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except configparser.Error as error:
        reason = " ".join(str(error).split())
        raise InputError(f"{path} is not a neat-python config file: {reason:.200}") from None
    except ValidationError as error:
        raise InputError(f"{path}: {format_validation_error(error)}.") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _convert_config(values: ConfigValues) -> NeatConfig:
    if missing_keys := [key for key in REQUIRED_KEYS if key not in values.texts]:
        raise InputError(f"This neat-python config file lacks {', '.join(missing_keys)}.")
    inputs, outputs = (values.read(key, _parse_count, 1) for key in ("num_inputs", "num_outputs"))
    hidden_count = values.read("num_hidden", int, 0)
    fraction = _convert_initial_connection(values, inputs, hidden_count)
    link_count = max(fraction * inputs * (outputs + hidden_count) + hidden_count * outputs, 1)
    settings = {
        "initial_hidden": hidden_count,
        "initial_connections": fraction,
        **_convert_selection(values),
        **_convert_structural_mutation(values, link_count),
        **_convert_weights(values),
        **_convert_activations(values, outputs + hidden_count),
    }
    if hidden_count > NeatSettings().max_neurons:
        settings["max_neurons"] = 2 * hidden_count
    _check_aggregations(values)
    _accept_constant_response(values)
    NeatSettings.model_validate(settings)

    # A goal applies to the best network, which is the criterion "max".
    is_max = values.read("fitness_criterion", str, "max") == "max"
    is_endless = values.read("no_fitness_termination", _parse_flag, False)
    threshold = values.read("fitness_threshold", float, math.inf)
    values.accept_if(is_max or is_endless, "fitness_criterion", "fitness_threshold")
    if is_endless:
        settings["stop_when_solved"] = False
    goal = threshold if is_max and math.isfinite(threshold) else None
    return NeatConfig(settings, inputs, outputs, goal, values.get_unsupported_keys())


def _convert_initial_connection(values: ConfigValues, inputs: int, hidden_count: int) -> float:
    def parse_fraction(text: str) -> float:
        if text.startswith("partial"):
            return _parse_number(text.partition(" ")[2])
        return {"unconnected": 0.0, "fs": 1 / inputs, "full": 1.0}[text.partition("_")[0]]

    text = values.read("initial_connection", str, "unconnected")
    # Here, a hidden neuron always feeds every output, and each link's input is drawn separately.
    is_exact = text == "full_direct" if hidden_count else not text.startswith("fs_neat")
    values.accept_if(is_exact, "initial_connection")
    return values.read("initial_connection", parse_fraction, 0.0)


def _convert_selection(values: ConfigValues) -> dict[str, Any]:
    measure = values.read("species_fitness_func", str, "mean")
    values.accept_if(measure in ("max", "mean"), "species_fitness_func")
    values.accept_value("elitism", int, 1)
    values.accept_value("min_species_size", int, 1)
    values.accept_value("reset_on_extinction", _parse_flag, False)
    # The coefficients weigh the same differences between links. The threshold has no counterpart:
    # neat-python's distance adds a term for nodes, and the threshold here adapts.
    disjoint_coefficient = values.read("compatibility_disjoint_coefficient", _parse_number, 1.0)
    return {
        "population": values.read("pop_size", int, 0),
        "disjoint_coefficient": disjoint_coefficient,
        "excess_coefficient": disjoint_coefficient,
        "weight_coefficient": values.read("compatibility_weight_coefficient", _parse_number, 0.5),
        "stagnation_measure": "best" if measure == "max" else "mean",
        # Here, 0 disables stagnation.
        "max_stagnation": max(values.read("max_stagnation", int, 15), 1),
        "spared_species": values.read("species_elitism", int, 0),
        "survival": values.read("survival_threshold", _parse_number, 0.2),
        # neat-python draws two parents for every child.
        "crossover": 1.0,
    }


def _convert_structural_mutation(values: ConfigValues, link_count: float) -> dict[str, Any]:
    rates = {name: values.read_probability(key) for key, name in STRUCTURAL_SETTINGS.items()}
    is_single = values.read("single_structural_mutation", _parse_flag, False)
    divisor = max(sum(rates.values()), 1) if is_single else 1
    surer = values.read("structural_mutation_surer", str.lower, "default")
    values.accept_if(not is_single, "single_structural_mutation")
    values.accept_if(surer in ("0", "no", "false", "off", "default"), "structural_mutation_surer")
    is_enabled = values.read("enabled_default", str.lower, "true") in ("1", "yes", "true", "on")
    values.accept_if(is_enabled, "enabled_default")
    values.accept_value("enabled_rate_to_true_add", _parse_number, 0.0)
    values.accept_value("enabled_rate_to_false_add", _parse_number, 0.0)
    # neat-python draws the flag anew, so half of its mutations change nothing.
    toggle_rate = values.read_probability("enabled_mutate_rate") / 2
    is_feed_forward = values.read("feed_forward", _parse_flag, True)
    return {
        **{name: rate / divisor for name, rate in rates.items()},
        "toggle_connection": _compute_rate_per_child(toggle_rate, link_count),
        "recurrent": 0.0 if is_feed_forward else RECURRENT_PROBABILITY,
    }


def _convert_weights(values: ConfigValues) -> dict[str, Any]:
    # neat-python's two rates are exclusive. Here, replacing is a fraction of all changes.
    perturb_rate = values.read_probability("weight_mutate_rate")
    change_rate = min(perturb_rate + values.read_probability("weight_replace_rate"), 1.0)
    settings = {
        "mutate_weight": round(change_rate, 12),
        "replace_weight": round(1 - perturb_rate / change_rate, 12) if change_rate else 0.0,
    }
    max_value = values.read("weight_max_value", _parse_number, 30.0)
    min_value = values.read("weight_min_value", _parse_number, -max_value)
    values.accept_if(min_value == -max_value, "weight_min_value")
    values.accept_value("weight_init_mean", _parse_number, 0.0)
    is_uniform = "uniform" in values.read("weight_init_type", str.lower, "gaussian")
    values.accept_if(not is_uniform, "weight_init_type")
    deviation = values.read("weight_init_stdev", _parse_number, 1.0)
    if is_uniform:
        deviation = (min(max_value, 2 * deviation) - max(min_value, -2 * deviation)) / math.sqrt(12)
    step = values.read("weight_mutate_power", _parse_number, 0.5)
    for key, name, value in (
        ("weight_init_stdev", "initial_weight", deviation),
        ("weight_mutate_power", "weight_step", step),
        ("weight_max_value", "max_weight", max(max_value, -min_value)),
    ):
        values.accept_if(value > 0, key)
        if value > 0:
            settings[name] = value

    # Biases follow the settings for weights.
    for suffix in FLOAT_ATTRIBUTE_KEYS:
        key = f"weight_{suffix}"
        if suffix == "init_type":
            values.accept_if(
                "uniform" not in values.texts.get("bias_init_type", ""), "bias_init_type"
            )
        elif key not in values.get_unsupported_keys():
            values.accept_value(f"bias_{suffix}", _parse_number, values.read(key, float, 0.0))
    values.accept_value("bias_init_mean", _parse_number, 0.0)
    return settings


def _convert_activations(values: ConfigValues, node_count: int) -> dict[str, Any]:
    initial_names, names = _read_function_names(values, "activation", "sigmoid")
    supported = [name for name in names if name in EVOLVABLE_ACTIVATIONS]
    if not set(initial_names) & set(supported):
        raise InputError(
            f"Neuroweb cannot evolve the activation {initial_names[0]!r:.40}. "
            f"Set activation_default to one of {', '.join(EVOLVABLE_ACTIVATIONS)}."
        )
    activations = [EVOLVABLE_ACTIVATIONS[name] for name in supported]
    # One steepness applies to all neurons, and initial neurons draw from all the functions.
    steepness = activations[0].steepness
    has_one_scale = all(activation.steepness == steepness for activation in activations)
    values.accept_if(supported == names and has_one_scale, "activation_options")
    values.accept_if(set(supported) <= set(initial_names), "activation_default")
    transfers = ",".join(activation.transfer for activation in activations)
    rate = values.read_probability("activation_mutate_rate")
    return {
        "transfers": transfers,
        "output_transfers": transfers,
        "steepness": steepness,
        "mutate_transfer": _compute_rate_per_child(rate, node_count),
    }


def _check_aggregations(values: ConfigValues) -> None:
    initial_names, names = _read_function_names(values, "aggregation", "sum")
    if "sum" not in initial_names:
        raise InputError(
            f"Neuroweb lacks the aggregation {initial_names[0]!r:.40}: its neurons always sum. "
            "Set aggregation_default to sum."
        )
    values.accept_if(names == ["sum"], "aggregation_options", "aggregation_mutate_rate")


def _accept_constant_response(values: ConfigValues) -> None:
    """Accept the response keys if every response stays 1. Steepness also scales the bias."""
    mean = values.read("response_init_mean", _parse_number, 1.0)
    deviation, rate, power = (
        values.read(f"response_{suffix}", _parse_number, 0.0)
        for suffix in ("init_stdev", "mutate_rate", "mutate_power")
    )
    is_constant = mean == 1 and deviation == 0 and rate * power == 0
    values.accept_if(is_constant, *(f"response_{suffix}" for suffix in FLOAT_ATTRIBUTE_KEYS))


def _read_function_names(
    values: ConfigValues, attribute: str, default: str
) -> tuple[list[str], list[str]]:
    """Return the functions that a new node can have, and those that any node can have."""
    options = values.read(f"{attribute}_options", str, "").split() or [default]
    initial = values.read(f"{attribute}_default", str, "random")
    initial_names = options if initial.lower() in ("random", "none") else [initial]
    is_mutable = values.read_probability(f"{attribute}_mutate_rate") > 0
    return initial_names, list(dict.fromkeys(initial_names + (options if is_mutable else [])))


def _compute_rate_per_child(rate_per_gene: float, gene_count: float) -> float:
    """Return the probability that any of an initial genome's genes mutates."""
    return round(1 - math.pow(1 - rate_per_gene, gene_count), 12)


def _parse_flag(text: str) -> bool:
    return configparser.ConfigParser.BOOLEAN_STATES[text.lower()]


def _parse_number(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(text)
    return number


def _parse_count(text: str) -> int:
    if (count := int(text)) < 1:
        raise ValueError(text)
    return count
