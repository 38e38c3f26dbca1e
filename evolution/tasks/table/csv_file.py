"""Reads a CSV file, as spreadsheets save it, into a header and cells of text."""

import csv
import io
import os
import re
import tempfile
from collections.abc import Iterator
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evolution.engine.errors import InputError
from evolution.engine.network.preprocessing import normalize_text

MAX_FILE_BYTES = 10**9
MAX_ROWS = 250_000
MAX_COLUMNS = 2100
# The dialect and the header are found in this many lines.
SAMPLE_LINE_COUNT = 100
ROWS_PER_CHUNK = 1000
NUMBER_PATTERN = re.compile(r"[-+]?\d")
# A whole cell in any number format. A unit such as "1/s" does not match.
NUMERIC_CELL_PATTERN = re.compile(r"[-+−$€£¥\s]*[.,]?\d[\d.,'’\s]*(e[-+]?\d+)?[%$€£¥]?")
MISSING_VALUES = {"", "-", "?", "na", "n/a", "#n/a", "nan", "null", "none"}
SUMMARY_LABELS = {"total", "totals", "grand total", "sum", "mean", "average"}

TextArray = NDArray[Any]
TEXT = np.dtypes.StringDType()


class CsvFile(NamedTuple):
    header: list[str]
    # Shape (rows, columns), without surrounding white space and without empty rows.
    cells: TextArray
    # Each row's line in the file, for error messages.
    line_numbers: list[int]
    delimiter: str


def read_csv(path: str | os.PathLike[str]) -> CsvFile:
    """Read the file, or raise `InputError` with the cause."""
    try:
        if (size := Path(path).stat().st_size) > MAX_FILE_BYTES:
            raise InputError(f"A table may have at most {MAX_FILE_BYTES:,} bytes, got {size:,}.")
        return parse_csv(Path(path).read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def parse_csv(data: bytes, max_cell_count: int = MAX_ROWS * MAX_COLUMNS) -> CsvFile:
    """Parse a file's content. Title rows, a row of units and empty rows are skipped."""
    text = io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", newline=None)
    try:
        delimiter = _detect_delimiter("".join(islice(text, SAMPLE_LINE_COUNT)))
        text.seek(0)
        sample = list(islice(_iterate_rows(text, delimiter), SAMPLE_LINE_COUNT))
        header_line, header = _find_header(sample)
        body = [row for row in sample if row[0] > header_line]
        if _starts_with_units([cells for _, cells in body]):
            header_line = body[0][0]
        text.seek(0)
        rows = (row for row in _iterate_rows(text, delimiter) if row[0] > header_line)
        return CsvFile(header, *_collect_cells(rows, len(header), max_cell_count), delimiter)
    except UnicodeDecodeError:
        raise InputError("The table is not UTF-8 text. Save it as “CSV UTF-8”.") from None


def _detect_delimiter(sample: str) -> str:
    import duckdb

    if not sample.strip():
        raise InputError("The table is empty.")
    query = "SELECT Delimiter FROM sniff_csv(?, all_varchar=true, ignore_errors=true)"
    with tempfile.TemporaryDirectory() as directory, duckdb.connect() as connection:
        path = Path(directory, "sample.csv")
        path.write_text(sample, encoding="utf-8")
        try:
            return str(connection.execute(query, [str(path)]).fetchall()[0][0])
        except duckdb.Error:
            raise InputError("The file is not a CSV table: no delimiter fits its rows.") from None


def _iterate_rows(text: io.TextIOWrapper, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Yield the line number and the cells of each row that is not empty."""
    reader = csv.reader(text, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield reader.line_num, cells
    except csv.Error as error:
        raise InputError(f"Line {reader.line_num} is not valid CSV: {error}.") from None


def _find_header(sample: list[tuple[int, list[str]]]) -> tuple[int, list[str]]:
    """Return the first row that fills more than half as many cells as the fullest one.

    A row of group titles above a fuller row without numbers is skipped too.
    """
    counts = [sum(bool(cell.strip()) for cell in cells) for _, cells in sample]
    if not counts:
        raise InputError("The table is empty.")
    index = next(index for index, count in enumerate(counts) if 2 * count > max(counts))
    has_number = [any(map(NUMBER_PATTERN.match, cells)) for _, cells in sample[index : index + 3]]
    if has_number == [False, False, True] and counts[index] < counts[index + 1]:
        index += 1
    line, cells = sample[index]
    if len(cells) > MAX_COLUMNS:
        raise InputError(f"A table may have at most {MAX_COLUMNS:,} columns, got {len(cells):,}.")
    return line, [normalize_text(cell) for cell in cells]


def _starts_with_units(rows: list[list[str]]) -> bool:
    """Return whether the first row has no number, and has text above a column of numbers.

    With only one such column it could be a typing error, which `parse_columns` reports.
    """
    labels = []
    for column in zip_longest(*rows, fillvalue=""):
        label, *cells = (cell.strip().lower() for cell in column)
        if NUMERIC_CELL_PATTERN.fullmatch(label):
            return False
        values = set(cells) - MISSING_VALUES
        if values and all(map(NUMERIC_CELL_PATTERN.fullmatch, values)):
            labels.append(label)
    return len(labels) > 1 and not MISSING_VALUES.issuperset(labels)


def _collect_cells(
    rows: Iterator[tuple[int, list[str]]], column_count: int, max_cell_count: int
) -> tuple[TextArray, list[int]]:
    chunks, line_numbers = [np.empty((0, column_count), TEXT)], list[int]()
    while chunk := list(islice(rows, ROWS_PER_CHUNK)):
        for line, cells in chunk:
            if any(map(str.strip, cells[column_count:])):
                raise InputError(
                    f"Line {line} has {len(cells)} cells, and the header has {column_count}."
                )
            # Spreadsheets omit the empty cells at the end of a row.
            cells[column_count:] = []
            cells += [""] * (column_count - len(cells))
            line_numbers.append(line)
        if len(line_numbers) > MAX_ROWS:
            raise InputError(f"A table may have at most {MAX_ROWS:,} rows.")
        if len(line_numbers) * column_count > max_cell_count:
            raise InputError(
                f"The table has at least {len(line_numbers):,} rows × {column_count:,} columns, "
                f"and the limit here is {max_cell_count:,} cells."
            )
        chunks.append(np.strings.strip(np.array([cells for _, cells in chunk], TEXT)))
    table = np.concatenate(chunks)
    label = table[-1, 0] if len(table) else ""
    if label.lower().rstrip(":") in SUMMARY_LABELS and (table[:, 0] == label).sum() == 1:
        raise InputError(
            f"Line {line_numbers[-1]} begins with {label!r}, so it looks like a summary of the "
            "other rows. Delete it, or move it up if it is an ordinary row."
        )
    return table, line_numbers
