"""A neural network exported by Neuroweb. It needs only Python's standard library.

network = Network()
network([0.0, 1.0])  # a list of outputs
"""

from __future__ import annotations

import math
import re
import unicodedata
from array import array
from collections.abc import Callable, Iterable, Mapping
from typing import Any

DEFINITION: dict[str, Any] = {}

TRANSFERS: dict[str, Callable[[float], float]] = {
    "sigmoid": lambda x: 1 / (1 + math.exp(min(-x, 60))),
    "step": lambda x: float(x >= 0),
    "gaussian": lambda x: math.exp(-x * x),
    "saturated": lambda x: min(max(x, 0), 1),
    "linear": lambda x: x,
    "relu": lambda x: max(x, 0),
    "abs": abs,
    "softsign": lambda x: x / (1 + abs(x)),
    "square": lambda x: x * x,
    "hat": lambda x: max(1 - abs(x), 0),
    "tanh": math.tanh,
    "sine": lambda x: math.sin(x) if math.isfinite(x) else math.nan,
}


class Network:
    """Call it with one row of inputs, or with a list of rows.

    A row is a sequence, or a mapping by name. Recurrent links take rows as time steps, and keep
    their state until `reset`.
    """

    def __init__(self) -> None:
        preprocessing = DEFINITION["preprocessing"] or {}
        self._columns = preprocessing.get("columns")
        self._target: Any = preprocessing.get("target")
        self.input_names = [column["name"] for column in self._columns or ()]
        self.input_names = self.input_names or DEFINITION["inputs"]
        self.output_names = DEFINITION["outputs"]
        self.reset()

    def __call__(self, inputs: Any) -> list[Any]:
        """Return a list of outputs, or such a list for each row."""
        return _map_rows(self._evaluate_row, inputs)  # type: ignore[no-any-return]

    def predict(self, rows: Any) -> Any:
        """Return the class name or the value that a table's network predicts for each row."""
        if self._target is None:
            raise ValueError(f"A network for {DEFINITION['task']} predicts no column of a table.")
        return _map_rows(self._predict_row, rows)

    def reset(self) -> None:
        """Clear the state of the recurrent links."""
        self._state = dict.fromkeys(DEFINITION["state_sources"], 0.0)

    def _evaluate_row(self, row: Any) -> list[float]:
        inputs = self._encode_row(row)
        activations = array("f", inputs + [0.0] * (DEFINITION["row_count"] - len(inputs)))
        for index, value in self._state.items():
            activations[index] = value
        for index, transfer, steepness, total, sources, weights in DEFINITION["neurons"]:
            for link_index, source in enumerate(sources):
                total += activations[source] * weights[link_index]
            activations[index] = TRANSFERS[transfer](steepness * total)
        for index, source in DEFINITION["state_sources"].items():
            self._state[index] = activations[source]
        outputs = [activations[index] for index in DEFINITION["output_rows"]]
        if self._target and "scale" in self._target:
            return [outputs[0] * self._target["scale"] + self._target["offset"]]
        return outputs

    def _predict_row(self, row: Any) -> Any:
        outputs = self._evaluate_row(row)
        if "categories" not in self._target:
            return outputs[0]
        categories = self._target["categories"]
        category = categories[outputs.index(max(outputs))]
        are_integers = all(re.fullmatch(r"0|-?[1-9]\d{0,17}", each) for each in categories)
        return int(category) if are_integers else category

    def _encode_row(self, row: Any) -> list[float]:
        values = [row[name] for name in self.input_names] if isinstance(row, Mapping) else list(row)
        if len(values) != len(self.input_names):
            raise ValueError(f"Expected {len(self.input_names)} inputs, got {len(values)}.")
        if self._columns is None:
            return [float(value) for value in values]
        return [
            number
            for index, column in enumerate(self._columns)
            for number in _encode_value(column, values[index])
        ]


def _encode_value(column: dict[str, Any], value: Any) -> list[float]:
    """Return a one-hot category or a standardized number. None, NaN and "" are missing."""
    is_missing = value is None or value != value or value == ""
    if "categories" in column:
        text = unicodedata.normalize("NFC", " ".join(str(value).split()))
        text = text if isinstance(value, str) else text.removesuffix(".0")
        return [float(not is_missing and text == each) for each in column["categories"]]
    number = math.nan if is_missing else float(value)
    return [0.0 if math.isnan(number) else (number - column["offset"]) / column["scale"]]


def _map_rows(function: Callable[[Any], Any], inputs: Any) -> Any:
    """Apply `function` to one row, or to each row of an iterable."""
    if isinstance(inputs, Mapping):
        return function(inputs)
    items = list(inputs)
    if all(isinstance(item, Iterable) and not isinstance(item, str) for item in items):
        return [function(row) for row in items]
    return function(items)
