"""The rules in plain Python, for matches. They need no compilation.

A position is the string of columns played, from "0" to "6", such as "3344". A cell is a
(column, row) pair, with row 0 at the bottom.
"""

from evolution.engine.errors import InputError
from games.connect4.bitboard import CELL_COUNT, COLUMN_COUNT, LINE_LENGTH, ROW_COUNT

Cell = tuple[int, int]
Line = tuple[Cell, ...]

COLUMNS = tuple(range(COLUMN_COUNT))
COLUMN_DIGITS = "".join(map(str, COLUMNS))
LINES: tuple[Line, ...] = tuple(
    tuple((column + step * column_step, row + step * row_step) for step in range(LINE_LENGTH))
    for column_step, row_step in ((1, 0), (0, 1), (1, 1), (1, -1))
    for column in range(COLUMN_COUNT - (LINE_LENGTH - 1) * column_step)
    for row in range(ROW_COUNT)
    if 0 <= row + (LINE_LENGTH - 1) * row_step < ROW_COUNT
)


def get_cells(moves: str) -> list[Cell]:
    """Return the cell in which each move's disc lands."""
    return [(int(digit), moves.count(digit, 0, ply)) for ply, digit in enumerate(moves)]


def find_winning_cells(moves: str) -> list[Cell]:
    """Return the cells of every line that the player who moved last has completed."""
    discs = set(get_cells(moves)[::-2])
    return sorted({cell for line in LINES if discs.issuperset(line) for cell in line})


def is_terminal(moves: str) -> bool:
    """Return whether the last move won or filled the board."""
    return len(moves) == CELL_COUNT or bool(find_winning_cells(moves))


def get_open_columns(moves: str) -> list[int]:
    """Return the columns that are not full."""
    return [column for column in COLUMNS if moves.count(str(column)) < ROW_COUNT]


def validate_nonterminal(moves: object) -> str:
    """Return `moves`, or raise `InputError` unless it is a legal game that has not ended."""
    if not isinstance(moves, str) or not set(moves) <= set(COLUMN_DIGITS):
        raise InputError(
            f"board must be a string of the columns played, from 0 to {COLUMNS[-1]}, "
            f"such as '3344', got {moves!r:.60}."
        )
    for digit in COLUMN_DIGITS:
        if (disc_count := moves.count(digit)) > ROW_COUNT:
            raise InputError(
                f"board has {disc_count} discs in column {digit}, which holds {ROW_COUNT}."
            )
    if is_terminal(moves) or is_terminal(moves[:-1]):
        raise InputError(f"board {moves!r} is terminal: there is no legal move.")
    return moves
