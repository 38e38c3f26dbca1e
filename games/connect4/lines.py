"""The network inputs of a line of four, and the incremental sum of the lines' values.

A line counts for the player who alone has discs in it. A move changes only the lines through its
cell and the cell above it.
"""

from itertools import product

import numpy as np
from numpy.typing import NDArray

from evolution.engine.arrays import IntArray
from evolution.engine.jit import kernel
from games.connect4.bitboard import BIT_COUNT, COLUMN_COUNT, COLUMN_STRIDE, LINE_LENGTH, ROW_COUNT
from games.connect4.rules import LINES, Line

Int32Array = NDArray[np.int32]

LINE_INPUTS = (
    "one disc",
    "two discs",
    "three discs",
    "playable gaps",
    "own-row gaps",
    "other-row gaps",
    "gap height",
    "gap centrality",
    "horizontal",
    "vertical",
    "diagonal",
    "moved first",
)

# A cell's state. Those of a line's cells are the base-4 digits of the line's state.
EMPTY, PLAYABLE, FIRST_PLAYER, SECOND_PLAYER = CELL_STATES = range(4)
LINE_STATE_COUNT = len(CELL_STATES) ** LINE_LENGTH
LINE_ENTRY_COUNT = len(LINES) * LINE_STATE_COUNT
MAX_CHANGED_LINES = 26


def encode_line(line: Line, states: tuple[int, ...], owner: int) -> tuple[float, ...]:
    """Return the inputs for a line that has one to three of `owner`'s discs and no other."""
    gaps = [cell for cell, state in zip(line, states, strict=True) if state != owner]
    rows = [row for (_, row), state in zip(line, states, strict=True) if state == EMPTY]
    # If a column is filled by alternating moves, the first player gets rows 0, 2 and 4.
    own_row_count = sum(row % 2 == owner - FIRST_PLAYER for row in rows)
    is_horizontal, is_vertical = line[0][1] == line[1][1], line[0][0] == line[1][0]
    centre = COLUMN_COUNT // 2
    return (
        *(states.count(owner) == disc_count for disc_count in (1, 2, 3)),
        states.count(PLAYABLE) / len(gaps),
        own_row_count / len(gaps),
        (len(rows) - own_row_count) / len(gaps),
        sum(row for _, row in gaps) / len(gaps) / (ROW_COUNT - 1),
        1 - sum(abs(column - centre) for column, _ in gaps) / len(gaps) / centre,
        is_horizontal,
        is_vertical,
        not (is_horizontal or is_vertical),
        owner == FIRST_PLAYER,
    )


def encode_line_states() -> tuple[list[tuple[float, ...]], list[int], list[int]]:
    """Return the distinct rows of inputs, and each table entry's row index and sign.

    The sign is 1 for a line of the first player, -1 for one of the second, and otherwise 0.
    """
    rows: dict[tuple[float, ...], int] = {}
    row_indices, signs = [0] * LINE_ENTRY_COUNT, [0] * LINE_ENTRY_COUNT
    for entry, (line, states) in enumerate(
        product(LINES, product(CELL_STATES, repeat=LINE_LENGTH))
    ):
        owners = set(states) - {EMPTY, PLAYABLE}
        if len(owners) == 1 and len(set(states)) > 1:
            (owner,) = owners
            row_indices[entry] = rows.setdefault(encode_line(line, states, owner), len(rows))
            signs[entry] = 1 if owner == FIRST_PLAYER else -1
    return list(rows), row_indices, signs


def _get_digit_weights(column: int, row: int) -> IntArray:
    """Return the weight of a cell's digit in each line's state, or 0 if it is not in the line."""
    weights = len(CELL_STATES) ** np.arange(LINE_LENGTH)[::-1]
    return np.asarray((np.array(LINES) == (column, row)).all(axis=2) @ weights)


def _build_line_changes() -> tuple[IntArray, NDArray[np.int16]]:
    counts = np.zeros(BIT_COUNT, np.int64)
    changes = np.zeros((BIT_COUNT, MAX_CHANGED_LINES, 3), np.int16)
    for column, row in product(range(COLUMN_COUNT), range(ROW_COUNT)):
        weights, above = _get_digit_weights(column, row), _get_digit_weights(column, row + 1)
        steps = [
            (owner - PLAYABLE) * weights + (PLAYABLE - EMPTY) * above
            for owner in (FIRST_PLAYER, SECOND_PLAYER)
        ]
        (lines,) = np.nonzero(weights + above)
        bit = COLUMN_STRIDE * column + row
        counts[bit] = len(lines)
        changes[bit, : len(lines)] = np.column_stack([lines, steps[0][lines], steps[1][lines]])
    return counts, changes


# By a cell's bit: how many lines a disc there changes; and for each, the line's index and the
# increment of its state if the disc is the first player's or the second's.
CHANGE_COUNTS, LINE_CHANGES = _build_line_changes()
# Each line's table entry on the empty board.
INITIAL_ENTRIES = LINE_STATE_COUNT * np.arange(len(LINES)) + PLAYABLE * sum(
    _get_digit_weights(column, 0) for column in range(COLUMN_COUNT)
)


@kernel
def compute_gain(table: Int32Array, entries: IntArray, bit: int, player: int) -> int:
    """Return what `player` (0 or 1) gains by a disc at `bit`. `entries` has one for each line."""
    gain = 0
    for index in range(CHANGE_COUNTS[bit]):
        entry = entries[np.uint64(LINE_CHANGES[bit, index, 0])]
        next_entry = entry + LINE_CHANGES[bit, index, 1 + player]
        gain += table[np.uint64(next_entry)] - table[np.uint64(entry)]
    return -gain if player else gain


@kernel
def update_entries(entries: IntArray, bit: int, player: int, direction: int) -> None:
    """Add `player`'s disc at `bit` to `entries` if `direction` is 1, or remove it if -1."""
    for index in range(CHANGE_COUNTS[bit]):
        line = np.uint64(LINE_CHANGES[bit, index, 0])
        entries[line] += direction * LINE_CHANGES[bit, index, 1 + player]
