"""Turns cells of text into numeric and categorical columns, whatever the number format."""

import re
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evolution.engine.arrays import Float64Array
from evolution.engine.errors import InputError
from evolution.engine.network.preprocessing import format_category, normalize_text
from evolution.tasks.table.csv_file import MISSING_VALUES, CsvFile, TextArray

# By name: floats with NaN for a missing value, or text with "" for one.
Columns = dict[str, NDArray[Any]]

# A column with this fraction of numbers is numeric, so its other cells are errors.
MIN_NUMERIC_FRACTION = 0.8
_IGNORED_CHARACTERS = str.maketrans("−", "-", " \u00a0\u202f'’$€£¥")


class NumberFormat(NamedTuple):
    decimal_mark: str
    group_mark: str

    def parse(self, text: str) -> float | None:
        """Return the number in the text, NaN for a missing value, or None for anything else."""
        if text.lower() in MISSING_VALUES:
            return np.nan
        text = text.translate(_IGNORED_CHARACTERS)
        decimal, group = map(re.escape, self)
        integer = rf"[1-9]\d{{0,2}}({group}\d{{3}})+|\d+|(?={decimal}\d)"
        if not re.fullmatch(rf"[+-]?({integer})({decimal}\d*)?([eE][+-]?\d+)?%?", text):
            return None
        text = text.replace(self.group_mark, "").replace(self.decimal_mark, ".")
        return float(text[:-1]) / 100 if text.endswith("%") else float(text)


DECIMAL_POINT, DECIMAL_COMMA = NumberFormat(".", ","), NumberFormat(",", ".")


def parse_columns(file: CsvFile, text_columns: Collection[str] = ()) -> Columns:
    """Return the named columns. Those in `text_columns` stay text even if they hold numbers."""
    _check_unique_names(file.header)
    columns = {name: cells for name, cells in zip(file.header, file.cells.T, strict=True) if name}
    readings = {
        name: _parse_numbers(file, name, cells)
        for name, cells in columns.items()
        if name not in text_columns
    }
    certain_formats = {next(iter(found)) for found in readings.values() if len(found) == 1}
    for name, found in readings.items():
        # The other columns decide between two formats.
        values = [found[each] for each in certain_formats & set(found)] or list(found.values())
        if len(values) == 2 and not np.array_equal(values[0], values[1], equal_nan=True):
            row = np.nanargmax(np.abs(values[0] - values[1]))
            raise InputError(
                f"Line {file.line_numbers[row]}, column {name!r}: {columns[name][row]!r} can mean "
                f"{values[0][row]:g} or {values[1][row]:g}. Save the table with decimal points "
                "and commas between the cells, without thousands separators."
            )
        if values:
            columns[name] = values[0]
    return columns


def convert_arrays(inputs: Any, targets: Any = None) -> Columns:
    """Return the columns of a data frame or of a (rows, columns) array, then those of `targets`."""
    table = _to_array(inputs)
    if table.ndim != 2:
        raise InputError(f"X must have the shape (rows, columns), got {table.shape}.")
    names = getattr(inputs, "columns", [f"x{index}" for index in range(table.shape[1])])
    named_values = [
        (normalize_text(str(name)), values) for name, values in zip(names, table.T, strict=True)
    ]
    if targets is not None:
        values = _to_array(targets)
        if values.shape not in ((len(table),), (len(table), 1)):
            raise InputError(f"y must have the shape ({len(table)},), got {values.shape}.")
        name = normalize_text(str(getattr(targets, "name", None) or "target"))
        named_values.append((name, values.ravel()))
    _check_unique_names([name for name, _ in named_values])
    return {name: _convert_values(name, values) for name, values in named_values}


def _to_array(values: Any) -> NDArray[Any]:
    if hasattr(values, "to_numpy"):
        return np.asarray(values.to_numpy(object, na_value=None))
    return values if isinstance(values, np.ndarray) else np.array(values, object)


def _convert_values(name: str, values: NDArray[Any]) -> NDArray[Any]:
    try:
        numbers = values.astype(float)
    except (TypeError, ValueError):
        return np.array([format_category(value) for value in values], object)
    if np.isinf(numbers).any():
        raise InputError(f"The column {name!r} holds an infinite value.")
    return numbers


def _check_unique_names(names: list[str]) -> None:
    for name, count in Counter(filter(None, names)).items():
        if count > 1:
            raise InputError(f"The table has {count} columns named {name!r:.60}.")


def _parse_numbers(file: CsvFile, name: str, cells: TextArray) -> dict[NumberFormat, Float64Array]:
    """Return the column's numbers in each format that fits all its cells; none for text."""
    if file.delimiter != ";":
        with suppress(ValueError):
            numbers = np.where(cells == "", "nan", cells).astype(float)
            if not np.isinf(numbers).any():
                has_fractions = (np.nan_to_num(numbers) % 1).any()
                return {DECIMAL_POINT: numbers} | (
                    {} if has_fractions else {DECIMAL_COMMA: numbers}
                )

    texts = cells.tolist()
    distinct, readings, invalid_rows = set(texts), {}, []
    for number_format in (DECIMAL_POINT, DECIMAL_COMMA):
        parsed = {text: number_format.parse(text) for text in distinct}
        values = [parsed[text] for text in texts]
        invalid_rows.append([row for row, x in enumerate(values) if x is None or abs(x) == np.inf])
        if not invalid_rows[-1]:
            readings[number_format] = np.array(values, float)
    rows = min(invalid_rows, key=len)
    filled_count = sum(text.lower() not in MISSING_VALUES for text in texts)
    if rows and len(rows) <= (1 - MIN_NUMERIC_FRACTION) * filled_count:
        raise InputError(
            f"Line {file.line_numbers[rows[0]]}, column {name!r}: {texts[rows[0]]!r:.60} is not a "
            "number, unlike the rest of the column. "
            + (
                "If that line holds units, delete it. Otherwise correct"
                if rows == [0]
                else "Correct"
            )
            + " or empty the cell, or ignore the column."
        )
    return readings
