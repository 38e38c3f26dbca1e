"""Appends a network's predictions to the rows of a CSV file."""

import csv
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from evolution.engine.errors import InputError
from evolution.engine.network import Network
from evolution.engine.network.preprocessing import CategoricalColumn
from evolution.tasks.table.columns import DECIMAL_COMMA, DECIMAL_POINT, Columns, parse_columns
from evolution.tasks.table.csv_file import CsvFile

if TYPE_CHECKING:
    from _typeshed import SupportsWrite

PREDICTION_COLUMN = "prediction"
FORMULA_PREFIXES = ("=", "+", "-", "@")
MAX_REPORTED_NAMES = 10
DECIMAL_MARK_SAMPLE_SIZE = 1000


def write_predictions(network: Network, file: CsvFile, output: "SupportsWrite[str]") -> None:
    """Write the file's rows and their predictions, with its delimiter and its decimal mark."""
    columns = _parse_input_columns(network, file)
    predictions = _compute_predictions(network, columns)
    cells = predictions.astype(np.dtypes.StringDType())
    if predictions.dtype.kind == "f" and _has_decimal_commas(file, columns):
        cells = np.strings.replace(cells, ".", ",")
    names = [f"{PREDICTION_COLUMN} {name}" for name in network.signature.outputs]
    header = list(file.header)
    for name in names if cells.shape[1] > 1 else [PREDICTION_COLUMN]:
        header.append(next(each for each in _iterate_name_variants(name) if each not in header))
    writer = csv.writer(output, delimiter=file.delimiter, lineterminator="\n")
    writer.writerow(map(_escape_formula, header))
    for row, predicted in zip(file.cells, cells, strict=True):
        writer.writerow(map(_escape_formula, row.tolist() + predicted.tolist()))


def list_input_columns(network: Network) -> list[str]:
    """Return the names of the columns that the network reads, in its order."""
    preprocessing = network.signature.preprocessing
    specs = preprocessing.columns if preprocessing else ()
    return [column.name for column in specs] or list(network.signature.inputs)


def _parse_input_columns(network: Network, file: CsvFile) -> Columns:
    """Return the columns that the network reads, in its order."""
    preprocessing = network.signature.preprocessing
    specs = preprocessing.columns if preprocessing else ()
    names = list_input_columns(network)
    if len(set(names)) < len(names):
        raise InputError("The network has two inputs of the same name, so no column matches them.")
    if missing := [name for name in names if name not in file.header]:
        listed = ", ".join(map(repr, missing[:MAX_REPORTED_NAMES]))
        ellipsis = ", …" if len(missing) > MAX_REPORTED_NAMES else ""
        raise InputError(f"The table lacks columns that the network reads: {listed}{ellipsis}.")
    text_names = {column.name for column in specs if isinstance(column, CategoricalColumn)}
    columns = _parse_named_columns(file, set(names), text_names)
    for name in names:
        if name not in text_names:
            _check_numbers(file, name, columns[name], allow_missing=preprocessing is not None)
    return {name: columns[name] for name in names}


def _parse_named_columns(file: CsvFile, names: set[str], text_names: set[str]) -> Columns:
    # The other columns can decide the number format, but an error in them does not matter.
    with suppress(InputError):
        return parse_columns(file, text_names)
    header = [name if name in names else "" for name in file.header]
    return parse_columns(file._replace(header=header), text_names)


def _check_numbers(file: CsvFile, name: str, values: NDArray[Any], allow_missing: bool) -> None:
    if values.dtype.kind != "f":
        # If every cell is a number in some format, the first that needs another one is reported.
        is_invalid = np.array([not _is_number(text) for text in values.tolist()])
        if not is_invalid.any():
            is_invalid = np.array([DECIMAL_POINT.parse(text) is None for text in values.tolist()])
    elif allow_missing or not (is_invalid := np.isnan(values)).any():
        return
    row = int(is_invalid.argmax())
    text = file.cells[row, file.header.index(name)]
    raise InputError(
        f"Line {file.line_numbers[row]}, column {name!r}: expected a number, got {text!r:.60}."
    )


def _compute_predictions(network: Network, columns: Columns) -> NDArray[Any]:
    """Return shape (rows, 1) for a table's network, and (rows, outputs) for any other."""
    values, preprocessing = list(columns.values()), network.signature.preprocessing
    if preprocessing is None:
        return network(np.column_stack(values))
    inputs = preprocessing.encode_columns(values)
    outputs = preprocessing.decode(network.without_preprocessing()(inputs))
    target = preprocessing.target
    return target.get_predictions(outputs)[:, None] if target else outputs


def _has_decimal_commas(file: CsvFile, columns: Columns) -> bool:
    return any(
        DECIMAL_POINT.parse(text) is None
        for name, values in columns.items()
        if values.dtype.kind == "f"
        for text in file.cells[:DECIMAL_MARK_SAMPLE_SIZE, file.header.index(name)].tolist()
        if "," in text
    )


def _iterate_name_variants(name: str) -> Iterator[str]:
    yield name
    yield from (f"{name}_{number}" for number in count(2))


def _is_number(text: str) -> bool:
    """Return whether the text is a finite number or a missing value, in either format."""
    numbers = (number_format.parse(text) for number_format in (DECIMAL_POINT, DECIMAL_COMMA))
    return any(number is not None and abs(number) != np.inf for number in numbers)


def _escape_formula(text: str) -> str:
    """Prefix an apostrophe to a cell that a spreadsheet would evaluate."""
    return f"'{text}" if text.startswith(FORMULA_PREFIXES) and not _is_number(text) else text
