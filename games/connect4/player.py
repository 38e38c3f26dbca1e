"""The player interface of a Connect Four search."""

import numpy as np

from games.connect4 import rules, search
from games.connect4.bitboard import COLUMN_STRIDE
from games.connect4.evaluation import LINE_UNIT
from games.connect4.lines import Int32Array

# The variation margin at depth 1, and its factor per ply, which leaves LINE_UNIT / 4 at depth 10.
MAX_VARIATION_MARGIN, MARGIN_DECAY = 8 * LINE_UNIT, 0.681
# The search value that `values` reports as 0.5.
HALF_SCALE_VALUE = 10 * LINE_UNIT
# Any careful player sees a win or a loss within this many plies.
OBVIOUS_PLY_COUNT = 4


def compute_variation_margin(depth: int) -> int:
    """Return how far below the best a drawn move may be. Deeper searches give closer values."""
    return int(MAX_VARIATION_MARGIN * MARGIN_DECAY ** (depth - 1))


class Connect4Player:
    """A search of fixed depth. It keeps no state and releases the GIL, so threads can share it.

    A board is the string of columns played, from "0" to "6", such as "3344".
    """

    def __init__(self, table: Int32Array, depth: int) -> None:
        self._table, self._depth = table, depth

    def move(self, board: str) -> int:
        """Return a column with the highest value. A board always gives the same one."""
        return self._choose_column(board, key=0, margin=0)

    def draw_move(self, board: str, key: int) -> int:
        """Draw by a 64-bit `key` one of the columns whose values are nearly the highest."""
        return self._choose_column(board, key, compute_variation_margin(self._depth))

    def values(self, board: str) -> dict[int, float]:
        """Return each open column's value, from -1 for a forced loss to 1 for a forced win."""
        values = self._compute_values(board)
        return {column: _scale_value(value) for column, value in values.items()}

    def find_preferred_columns(self, board: str) -> list[int]:
        """Return the columns that `draw_move` may take, or none if the choice is obvious.

        It is obvious if the game is decided within OBVIOUS_PLY_COUNT, or all other columns lose so.
        """
        values = self._compute_values(board)
        best_value = max(values.values())
        is_forced = abs(best_value) >= search.MIN_WIN_VALUE
        min_value = best_value - (0 if is_forced else compute_variation_margin(self._depth))
        preferred = [column for column, value in values.items() if value >= min_value]
        obvious_value = max(search.WIN_VALUE - len(board) - OBVIOUS_PLY_COUNT, search.MIN_WIN_VALUE)
        candidate_count = sum(value > -obvious_value for value in values.values())
        return preferred if best_value < obvious_value and len(preferred) < candidate_count else []

    def _compute_values(self, board: str) -> dict[int, int]:
        buffers, own, occupied = self._set_up_position(board)
        search.compute_column_values(
            self._table, buffers, own, occupied, self._depth, search.FULL_MARGIN
        )
        return {column: int(buffers.values[column]) for column in rules.get_open_columns(board)}

    def _choose_column(self, board: str, key: int, margin: int) -> int:
        buffers, own, occupied = self._set_up_position(board)
        return search.choose_column(
            self._table, buffers, own, occupied, self._depth, margin, np.uint64(key)
        )

    def _set_up_position(self, moves: str) -> tuple[search.SearchBuffers, int, int]:
        buffers, own, occupied = search.allocate_buffers(self._depth), 0, 0
        for column, row in rules.get_cells(rules.validate_nonterminal(moves)):
            cell = 1 << COLUMN_STRIDE * column + row
            own, occupied = search.play_cell(buffers.entries, own, occupied, cell)
        return buffers, own, occupied


def _scale_value(value: int) -> float:
    return value / (abs(value) + (HALF_SCALE_VALUE if abs(value) < search.MIN_WIN_VALUE else 0))
