"""The board as a CSV file for a spreadsheet."""

import calendar
import csv
import io
import re
from collections.abc import Iterable

from games.competitions.board import BoardRow
from games.models import Competition

COLUMNS = (
    *("rank", "entrant", "score", "interval_lower", "interval_upper"),
    *("is_tied", "best_rank", "worst_rank", "validation_score", "entry", "entries"),
    *("hidden_neurons", "links", "evaluations", "is_final"),
)
# Without it, Excel reads the file in the system's code page.
BYTE_ORDER_MARK = "\ufeff"
MONTH_NAMES = (*calendar.month_name[1:], *calendar.month_abbr[1:], "Sept")
# What a spreadsheet reads as a formula, a number, a truth value or a date.
CONVERTED_TEXT_PATTERN = re.compile(
    rf"[\W\d]|(true|false)$|({'|'.join(MONTH_NAMES)})\W?\d",
    re.IGNORECASE,
)


def format_results_csv(competition: Competition, rows: Iterable[BoardRow]) -> str:
    """Return a line for each entrant, including those without a score."""
    file = io.StringIO()
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(COLUMNS)
    for row in rows:
        writer.writerow(
            (
                *(row.rank, escape_text(row.name), row.score, *(row.interval or (None, None))),
                *(int(row.is_tied), row.best_rank, row.worst_rank, row.validation_score),
                *(row.entry_number, row.entry_count, row.neurons, row.links, row.evaluations),
                int(competition.finished_at is not None),
            )
        )
    return BYTE_ORDER_MARK + file.getvalue()


def escape_text(text: str) -> str:
    """Prefix an apostrophe if a spreadsheet would otherwise convert or evaluate the text."""
    return f"'{text}" if CONVERTED_TEXT_PATTERN.match(text) else text
