"""Splits a table's rows, and fits the preprocessing on the training rows alone."""

import hashlib
import io
import re
from typing import Annotated, Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from evolution.engine import random
from evolution.engine.arrays import Float32Array, IntArray
from evolution.engine.errors import InputError, format_validation_error
from evolution.engine.network.preprocessing import (
    CategoricalColumn,
    Column,
    NumericColumn,
    Preprocessing,
    format_category,
    normalize_text,
)
from evolution.engine.network.schema import MAX_INPUTS
from evolution.tasks.table.columns import Columns
from evolution.tasks.table.csv_file import MAX_ROWS, MISSING_VALUES

MIN_ROWS = 10
MAX_CATEGORIES = 100
# A constant column keeps its position in raw rows, and this scale makes its input 0.
CONSTANT_COLUMN_SCALE = 1e30
# A numeric target with at most this many different values, all integers, holds classes.
MAX_INTEGER_CLASSES = 20
# Such as "Student ID", "user_id", "PassengerId" and "Row".
IDENTIFIER_NAME = re.compile(r"(.*[\W_])?(?i:id)|.*[a-z]I[dD]|(?i:index|row|no\.?|#|unnamed: 0)")
# Of each 20 consecutive shuffled rows of a class: 13 training (0), 3 validation (1), 4 test (2).
SPLIT_PATTERN = np.array([0, 0, 2, 0, 1, 0, 0, 2, 0, 0, 1, 0, 2, 0, 0, 0, 1, 2, 0, 0])

ColumnNames = Annotated[str, AfterValidator(normalize_text)]


class TableOptions(BaseModel):
    """How a table becomes a task."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, coerce_numbers_to_str=True, defer_build=True
    )

    target: ColumnNames = Field("", description="The column to predict.")
    ignore: ColumnNames = Field("", description="Columns to leave out, with commas.")
    objective: Literal["auto", "classification", "regression"] = Field(
        "auto", description="auto: classification for text or a few integers, else regression."
    )
    split_seed: int = Field(0, ge=0, description="Decides which rows train, validate and test.")

    @classmethod
    def parse(cls, values: dict[str, Any]) -> Self:
        """Validate the options, or raise `InputError`."""
        try:
            return cls(**values)
        except ValidationError as error:
            raise InputError(f"Bad setting: {format_validation_error(error)}.") from None

    @classmethod
    def extract(cls, settings: dict[str, Any]) -> Self:
        """Remove the options from a run's settings, and validate them."""
        return cls.parse(
            {name: settings.pop(name) for name in cls.model_fields if name in settings}
        )

    @property
    def ignored_names(self) -> list[str]:
        return [name for part in self.ignore.split(",") if (name := part.strip())]


class Examples(NamedTuple):
    """Preprocessed rows. Targets are one-hot, or scaled so that training values span 0 to 1."""

    # Shapes (rows, inputs) and (rows, outputs).
    inputs: Float32Array
    targets: Float32Array


class Splits(NamedTuple):
    training: Examples
    validation: Examples
    test: Examples

    def to_bytes(self) -> bytes:
        archive = io.BytesIO()
        np.savez(archive, *(array for examples in self for array in examples))
        return archive.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        arrays = list(np.load(io.BytesIO(data), allow_pickle=False).values())
        return cls(*map(Examples, arrays[::2], arrays[1::2]))


class PreparedTable(NamedTuple):
    preprocessing: Preprocessing
    splits: Splits
    # Counts the rows, and names what was left out.
    description: str

    def compute_fingerprint(self) -> str:
        digest = hashlib.sha256(self.preprocessing.model_dump_json().encode())
        for examples in self.splits:
            for array in examples:
                digest.update(np.ascontiguousarray(array).data)
        return digest.hexdigest()


def prepare_table(
    columns: Columns, options: TableOptions, max_value_count: int | None = None
) -> PreparedTable:
    """Split and encode the rows that have a target value.

    `max_value_count` limits rows × inputs, which one-hot encoding makes far larger than a file.
    """
    for name in (options.target, *options.ignored_names):
        if name not in columns:
            problem = f"has no column {name!r:.60}" if name else "needs target=COLUMN"
            raise InputError(f"The table {problem}. Its columns: {', '.join(columns):.500}.")
    targets = _get_targets(columns[options.target], options)
    is_numeric = targets.dtype.kind == "f"
    rows = np.flatnonzero(~np.isnan(targets) if is_numeric else targets != "")
    if not MIN_ROWS <= len(rows) <= MAX_ROWS:
        raise InputError(
            f"A table needs {MIN_ROWS} to {MAX_ROWS:,} rows with a value in {options.target!r}, "
            f"got {len(rows):,}."
        )
    split_rows = _split_rows(rows, None if is_numeric else targets, options.split_seed)

    excluded = {options.target, *options.ignored_names}
    identifiers = [
        name for name in columns if name not in excluded and _is_identifier(name, columns[name])
    ]
    excluded.update(identifiers)
    try:
        fitted = {
            name: _fit_input(name, values[split_rows[0]])
            for name, values in columns.items()
            if name not in excluded
        }
        inputs = tuple(filter(None, fitted.values()))
        _check_input_count(inputs)
        target = _fit_target(options.target, targets[split_rows[0]])
    except ValidationError as error:
        raise InputError(
            f"Column names and classes have 1 to 100 characters: {format_validation_error(error)}."
        ) from None
    preprocessing = Preprocessing(columns=inputs, target=target)
    input_count = len(preprocessing.input_names)
    if max_value_count is not None and len(rows) * input_count > max_value_count:
        raise InputError(
            f"The table has {len(rows):,} rows × {input_count:,} inputs, and the limit here is "
            f"{max_value_count:,} values. Ignore the text columns with many categories."
        )
    training, validation, test = (
        Examples(
            preprocessing.encode_columns([columns[column.name][indices] for column in inputs]),
            target.encode(targets[indices]).astype(np.float32),
        )
        for indices in split_rows
    )

    description = "{:,} training, {:,} validation and {:,} test rows.".format(*map(len, split_rows))
    if missing_count := len(targets) - len(rows):
        description += f" Left out {missing_count:,} without a target value."
    if identifiers:
        description += f" Left out identifiers: {', '.join(identifiers):.300}."
    if unused := [name for name, column in fitted.items() if column is None]:
        description += (
            f" Left out text columns that are constant or hardly repeat: {', '.join(unused):.300}."
        )
    return PreparedTable(preprocessing, Splits(training, validation, test), description)


def _get_targets(values: NDArray[Any], options: TableOptions) -> NDArray[Any]:
    """Return floats for a regression, or text for a classification."""
    if values.dtype.kind != "f":
        if options.objective == "regression":
            raise InputError(f"objective=regression needs numbers in {options.target!r}, got text.")
    elif options.objective != "classification":
        distinct = np.unique(values[~np.isnan(values)])
        has_classes = len(distinct) <= min(MAX_INTEGER_CLASSES, len(values) / 3)
        if options.objective == "regression" or not has_classes or (distinct % 1).any():
            return values
    return np.array([format_category(value) for value in values], object)


def _split_rows(rows: IntArray, classes: NDArray[Any] | None, seed: int) -> list[IntArray]:
    """Return shuffled training, validation and test rows. Each class starts with a training row."""
    rows = random.create_generator(seed, "split").permutation(rows)
    positions = np.arange(len(rows))
    if classes is not None:
        for name in set(classes[rows]):
            is_member = classes[rows] == name
            positions[is_member] = np.arange(is_member.sum())
    assignment = SPLIT_PATTERN[positions % len(SPLIT_PATTERN)]
    if len(set(assignment.tolist())) < len(Splits._fields):
        raise InputError("The table is too small to split: no class has 5 rows.")
    return [rows[assignment == split] for split in range(len(Splits._fields))]


def _is_identifier(name: str, values: NDArray[Any]) -> bool:
    """Return whether a column numbers the rows. In a sorted table it would reveal the target."""
    return bool(
        IDENTIFIER_NAME.fullmatch(name)
        and values.dtype.kind == "f"
        and not (values % 1 > 0).any()
        and len(np.unique(values, equal_nan=False)) == len(values)
    )


def _fit_input(name: str, values: NDArray[Any]) -> Column | None:
    """Return None for text that is constant, or that hardly ever repeats."""
    if values.dtype.kind == "f":
        values = values[~np.isnan(values)]
        if not len(values) or values.min() == values.max():
            return NumericColumn(name=name, offset=0, scale=CONSTANT_COLUMN_SCALE)
        return NumericColumn(name=name, offset=float(values.mean()), scale=float(values.std()))
    distinct, counts = np.unique([format_category(value) for value in values], return_counts=True)
    if not 1 < len(distinct) <= len(values) / 2:
        return None
    most_frequent = distinct[np.argsort(-counts, kind="stable")[:MAX_CATEGORIES]].tolist()
    categories = sorted(each for each in most_frequent if each.lower() not in MISSING_VALUES)
    return CategoricalColumn(name=name, categories=tuple(categories)) if categories else None


def _fit_target(name: str, values: NDArray[Any]) -> Column:
    distinct = np.unique(values)
    if len(distinct) < 2:
        raise InputError(f"The target {name!r} has only one value, {distinct.item(0)!r:.60}.")
    if values.dtype.kind == "f":
        return NumericColumn(name=name, offset=distinct[0], scale=distinct[-1] - distinct[0])
    if len(distinct) > MAX_CATEGORIES:
        raise InputError(
            f"The target {name!r} has {len(distinct):,} classes, and the limit is {MAX_CATEGORIES}."
        )
    return CategoricalColumn(name=name, categories=tuple(distinct))


def _check_input_count(columns: tuple[Column, ...]) -> None:
    count = sum(len(column.neuron_names) for column in columns)
    if not 1 <= count <= MAX_INPUTS:
        raise InputError(
            f"The table gives {count:,} inputs (one for each numeric column and each category, "
            f"without identifiers and free text). It needs 1 to {MAX_INPUTS:,}."
        )
