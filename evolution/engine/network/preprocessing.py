"""The conversion between a task's raw values and a network's inputs and outputs."""

import re
import unicodedata
from functools import cached_property
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, JsonValue

from evolution.engine.arrays import Float32Array, Float64Array
from evolution.engine.errors import InputError

Name = Annotated[str, Field(max_length=100, pattern=r"^[^\x00-\x1f]+$")]


class _FrozenModel(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, frozen=True, defer_build=True)


class NumericColumn(_FrozenModel):
    """One neuron holds (value - offset) / scale. A missing value counts as `offset`."""

    name: Name
    offset: float
    scale: float = Field(gt=0)

    @property
    def neuron_names(self) -> list[str]:
        return [self.name]

    def encode(self, values: NDArray[Any]) -> Float64Array:
        """Map values of shape (rows,) to shape (rows, 1). None and NaN are missing."""
        try:
            numbers = values.astype(float)
        except (TypeError, ValueError) as error:
            raise InputError(f"The column {self.name!r} needs numbers: {error}.") from None
        return np.where(np.isnan(numbers), 0, (numbers - self.offset) / self.scale)[:, None]

    def get_predictions(self, outputs: Float32Array) -> NDArray[Any]:
        """Map decoded outputs of shape (rows, 1) to shape (rows,)."""
        return outputs[..., 0]


class CategoricalColumn(_FrozenModel):
    """One neuron for each category. A missing or unknown value sets none of them."""

    name: Name
    categories: tuple[Name, ...] = Field(min_length=1)

    @property
    def neuron_names(self) -> list[str]:
        return [f"{self.name[:40]} = {category[:57]}" for category in self.categories]

    def encode(self, values: NDArray[Any]) -> Float64Array:
        """Map values of shape (rows,) to one-hot rows of shape (rows, categories)."""
        indices = {category: index for index, category in enumerate(self.categories)}
        codes = np.array([indices.get(format_category(value), -1) for value in values], int)
        return np.asarray(codes[:, None] == np.arange(len(self.categories)), float)

    def get_predictions(self, outputs: Float32Array) -> NDArray[Any]:
        """Return the category with the highest output in each row: integers if all are such."""
        are_integers = all(re.fullmatch(r"0|-?[1-9]\d{0,17}", each) for each in self.categories)
        categories = np.array(self.categories).astype(int if are_integers else str)
        return np.asarray(categories[outputs.argmax(axis=-1)])


Column = NumericColumn | CategoricalColumn


class Preprocessing(_FrozenModel):
    """Saved with a network, so that it takes a table's rows or an environment's observations."""

    columns: tuple[Column, ...] = Field(min_length=1)
    # For a table: the column that the outputs predict.
    target: Column | None = None
    # For a Gymnasium policy: the spaces, as `evolution.tasks.gym.spaces` serializes them.
    observation_space: dict[str, JsonValue] | None = None
    action_space: dict[str, JsonValue] | None = None

    @cached_property
    def input_names(self) -> tuple[str, ...]:
        return tuple(name for column in self.columns for name in column.neuron_names)

    def encode(self, rows: Any) -> Float32Array:
        """Map one raw row, or many, to network inputs. A data frame's columns are found by name."""
        names = [column.name for column in self.columns]
        labels = {normalize_text(str(label)): label for label in getattr(rows, "columns", ())}
        if set(names) <= set(labels):
            rows = rows[[labels[name] for name in names]].to_numpy(object, na_value=None)
        table = rows if isinstance(rows, np.ndarray) else np.asarray(rows, object)
        if table.ndim not in (1, 2) or table.shape[-1] != len(names):
            raise InputError(
                f"This network takes {len(names)} columns, not an array of shape {table.shape}."
            )
        inputs = self.encode_columns(list(np.atleast_2d(table).T))
        return inputs[0] if table.ndim == 1 else inputs

    def encode_columns(self, values: list[NDArray[Any]]) -> Float32Array:
        """Map an array of shape (rows,) for each column to inputs of shape (rows, inputs)."""
        pairs = zip(self.columns, values, strict=True)
        return np.hstack([column.encode(cells).astype(np.float32) for column, cells in pairs])

    def decode(self, outputs: Float32Array) -> Float32Array:
        """Return a regression's outputs in the target's unit, and any others unchanged."""
        if isinstance(self.target, NumericColumn):
            return outputs * np.float32(self.target.scale) + np.float32(self.target.offset)
        return outputs


def format_category(value: object) -> str:
    """Return the text by which a value is matched to a category, so that 1.0 matches "1"."""
    if isinstance(value, float | np.floating):
        return "" if np.isnan(value) else str(value).removesuffix(".0")
    return "" if value is None else normalize_text(str(value))


def normalize_text(text: str) -> str:
    """Collapse white space and compose accents, so that texts which look equal are equal."""
    return unicodedata.normalize("NFC", " ".join(text.split()))
