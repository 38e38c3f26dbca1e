"""The compiled rules. A set of cells is an integer with bit `7 * column + row` set for each.

Row 0 is the bottom. The seventh bit of a column stays clear, so that no line wraps into the next
column. A position is two sets: the discs of the player to move, and all discs.
"""

import numpy as np

from evolution.engine.jit import kernel
from evolution.engine.jit.primitives import popcount

COLUMN_COUNT, ROW_COUNT, LINE_LENGTH = 7, 6, 4
CELL_COUNT = COLUMN_COUNT * ROW_COUNT
COLUMN_STRIDE = ROW_COUNT + 1
BIT_COUNT = COLUMN_COUNT * COLUMN_STRIDE

FIRST_COLUMN = (1 << ROW_COUNT) - 1
BOTTOM_ROW = sum(1 << COLUMN_STRIDE * column for column in range(COLUMN_COUNT))
ALL_CELLS = BOTTOM_ROW * FIRST_COLUMN
# The bit distance between neighbours in a row and on the two diagonals.
SIDEWAYS_STRIDES = (COLUMN_STRIDE, COLUMN_STRIDE - 1, COLUMN_STRIDE + 1)


@kernel
def count_cells(cells: int) -> int:
    """Return the size of a set of cells."""
    return int(np.int64(popcount(np.uint64(cells))))


@kernel
def get_playable_cells(occupied: int) -> int:
    """Return the lowest empty cell of each column that is not full."""
    return (occupied + BOTTOM_ROW) & ALL_CELLS


@kernel
def select_column(cells: int, column: int) -> int:
    """Return the members of `cells` that lie in `column`."""
    return cells & (FIRST_COLUMN << COLUMN_STRIDE * column)


@kernel
def find_winning_cells(discs: int) -> int:
    """Return the cells, empty or not, that would complete a line with three of `discs`."""
    cells = (discs << 1) & (discs << 2) & (discs << 3)
    for stride in SIDEWAYS_STRIDES:
        left, right = discs << stride, discs >> stride
        cells |= left & (discs << 2 * stride) & (right | (discs << 3 * stride))
        cells |= right & (discs >> 2 * stride) & (left | (discs >> 3 * stride))
    return cells & ALL_CELLS
