"""Alpha-beta search. It knows the rules, and takes all else from an evaluation table.

Depth 1 rates the board that each move leaves, with no look-ahead. In a deeper search, a reply that
the rules force costs no depth: one that wins, or the only one that does not lose at once.
"""

from typing import NamedTuple

import numpy as np

from evolution.engine.arrays import IntArray
from evolution.engine.jit import kernel
from evolution.engine.random import draw_bits
from games.connect4.bitboard import (
    CELL_COUNT,
    COLUMN_COUNT,
    count_cells,
    find_winning_cells,
    get_playable_cells,
    select_column,
)
from games.connect4.evaluation import evaluate_threats
from games.connect4.lines import (
    CHANGE_COUNTS,
    INITIAL_ENTRIES,
    Int32Array,
    compute_gain,
    update_entries,
)

MAX_DEPTH = 14
# A win is worth this less the number of discs then on the board. No evaluation comes near it.
WIN_VALUE = 1 << 40
MIN_WIN_VALUE = WIN_VALUE - CELL_COUNT
INFINITY = 2 * WIN_VALUE
# As a `margin`, it makes the value of every column exact.
FULL_MARGIN = 2 * INFINITY

# Nearer the horizon, a node costs less to search than to look up.
MIN_TRANSPOSITION_DEPTH = 2
MAX_TRANSPOSITION_BITS = 16
KEY, LOWER_BOUND, UPPER_BOUND = range(3)


class SearchBuffers(NamedTuple):
    """The working memory of one search at a time."""

    # Shape (lines,): each line's current entry in the evaluation table.
    entries: IntArray
    # Shape (CELL_COUNT, COLUMN_COUNT): by ply, the priority of each move yet to be searched.
    priorities: IntArray
    # Shape (a power of two, 3): KEY, LOWER_BOUND and UPPER_BOUND.
    transpositions: IntArray
    # Shape (COLUMN_COUNT,): the result of `compute_column_values`.
    values: IntArray


def allocate_buffers(depth: int) -> SearchBuffers:
    """Return buffers on the empty board, with a transposition table that suits `depth`."""
    return SearchBuffers(
        INITIAL_ENTRIES.copy(),
        np.empty((CELL_COUNT, COLUMN_COUNT), np.int64),
        np.empty((1 << min(3 * depth // 2, MAX_TRANSPOSITION_BITS), 3), np.int64),
        np.empty(COLUMN_COUNT, np.int64),
    )


@kernel
def play_cell(entries: IntArray, own: int, occupied: int, cell: int) -> tuple[int, int]:
    """Add the disc to `entries`, and return the next `own` and `occupied`."""
    update_entries(entries, count_cells(cell - 1), count_cells(occupied) & 1, 1)
    return own ^ occupied, occupied | cell


@kernel
def compute_column_values(
    table: Int32Array, buffers: SearchBuffers, own: int, occupied: int, depth: int, margin: int
) -> int:
    """Fill `buffers.values` for the player to move, and return the greatest.

    A value more than `margin` below the greatest is only an upper bound, and a full column's is
    -INFINITY. `buffers.entries` must describe the position.
    """
    entries, priorities, transpositions, values = buffers
    ply, playable = count_cells(occupied), get_playable_cells(occupied)
    evaluation = 0
    for entry in entries:
        evaluation += -table[entry] if ply & 1 else table[entry]
    for slot in range(len(transpositions)):
        transpositions[slot, KEY] = 0
    for column in range(COLUMN_COUNT):
        values[column] = -INFINITY

    best = -INFINITY
    for _ in range(_order_moves(table, entries, priorities, playable, ply, depth)):
        column = _pop_next_column(priorities, ply)
        cell = select_column(playable, column)
        value = evaluation + compute_gain(table, entries, count_cells(cell - 1), ply & 1)
        if cell & find_winning_cells(own):
            value = WIN_VALUE - ply - 1
        elif depth > 1:
            # A constant argument would compile a second specialization of the recursive kernel,
            # which Numba cannot load from its cache.
            alpha, beta = max(best - margin - 1, -INFINITY), WIN_VALUE - ply
            value = _search_move(table, buffers, own, occupied, cell, value, depth - 1, alpha, beta)
        else:
            value += evaluate_threats(table, own | cell, occupied | cell)
        values[column] = value
        best = max(best, value)
    return best


@kernel
def choose_column(
    table: Int32Array,
    buffers: SearchBuffers,
    own: int,
    occupied: int,
    depth: int,
    margin: int,
    key: np.uint64,
) -> int:
    """Draw by `key` a column within `margin` of the best, or equal to a forced win or loss."""
    best = compute_column_values(table, buffers, own, occupied, depth, margin)
    threshold = best if abs(best) >= MIN_WIN_VALUE else best - margin
    chosen, max_priority = 0, np.uint64(0)
    for column in range(COLUMN_COUNT):
        priority = draw_bits(key, COLUMN_COUNT * count_cells(occupied) + column)
        if buffers.values[column] >= threshold and priority >= max_priority:
            chosen, max_priority = column, priority
    return chosen


@kernel
def _search_move(
    table: Int32Array,
    buffers: SearchBuffers,
    mover: int,
    previous_occupied: int,
    cell: int,
    evaluation: int,
    depth: int,
    alpha: int,
    beta: int,
) -> int:
    """Return the fail-soft value for `mover` of playing `cell`, which must not complete a line.

    `evaluation` is the lines' value for `mover` after the move, and `depth` is the number of
    further moves to search.
    """
    opponent, occupied = mover ^ previous_occupied, previous_occupied | cell
    ply, replies = count_cells(occupied), get_playable_cells(occupied)
    if ply == CELL_COUNT:
        return 0
    if replies & find_winning_cells(opponent):
        return ply + 1 - WIN_VALUE
    threats = find_winning_cells(mover | cell) & ~occupied
    if replies & threats:
        replies = replies & threats if count_cells(replies & threats) == 1 else 0
    # A reply directly below a threat loses at once.
    replies &= ~(threats >> 1)
    value = WIN_VALUE - ply - 2
    if not replies:
        return value
    if count_cells(replies) == 1:
        depth += 1
    if depth == 0:
        return evaluation + evaluate_threats(table, mover | cell, occupied)

    entries, priorities, transpositions, _ = buffers
    # The sum identifies the position. Bounds are shared only at equal depth, which keeps the
    # result equal to that of minimax.
    key = (opponent + occupied) * (MAX_DEPTH + 1) + depth
    slot = 0
    if depth >= MIN_TRANSPOSITION_DEPTH:
        slot = int(np.int64(draw_bits(np.uint64(key), 0))) & (len(transpositions) - 1)
        if transpositions[slot, KEY] == key:
            lower, upper = transpositions[slot, LOWER_BOUND], transpositions[slot, UPPER_BOUND]
            if lower >= beta or lower == upper:
                return int(lower)
            if upper <= alpha:
                return int(upper)

    bit, player = count_cells(cell - 1), ~ply & 1
    update_entries(entries, bit, player, 1)
    for _index in range(_order_moves(table, entries, priorities, replies, ply, depth)):
        reply = select_column(replies, _pop_next_column(priorities, ply))
        score = compute_gain(table, entries, count_cells(reply - 1), ply & 1) - evaluation
        reply_value = _search_move(
            table, buffers, opponent, occupied, reply, score, depth - 1, -min(beta, value), -alpha
        )
        value = min(value, -reply_value)
        if value <= alpha:
            break
    update_entries(entries, bit, player, -1)

    if depth >= MIN_TRANSPOSITION_DEPTH:
        transpositions[slot, KEY] = key
        transpositions[slot, LOWER_BOUND] = value if value > alpha else -INFINITY
        transpositions[slot, UPPER_BOUND] = value if value < beta else INFINITY
    return value


@kernel
def _order_moves(
    table: Int32Array, entries: IntArray, priorities: IntArray, cells: int, ply: int, depth: int
) -> int:
    """Fill `priorities[ply]` for the moves to `cells`, and return their count."""
    for column in range(COLUMN_COUNT):
        cell = select_column(cells, column)
        if not cell:
            priorities[ply, column] = -INFINITY
        elif depth == 1:
            # At the horizon, evaluating every move costs more than a better order saves.
            priorities[ply, column] = CHANGE_COUNTS[count_cells(cell - 1)]
        else:
            priorities[ply, column] = compute_gain(table, entries, count_cells(cell - 1), ply & 1)
    return count_cells(cells)


@kernel
def _pop_next_column(priorities: IntArray, ply: int) -> int:
    """Remove the move with the highest priority from `priorities[ply]`, and return its column."""
    best_column, best_priority = 0, -INFINITY
    for column in range(COLUMN_COUNT):
        if priorities[ply, column] > best_priority:
            best_column, best_priority = column, priorities[ply, column]
    priorities[ply, best_column] = -INFINITY
    return best_column
