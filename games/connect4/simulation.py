"""Compiled games between two searches, from random openings."""

import numpy as np
from numpy.typing import NDArray

from evolution.engine.arrays import Float64Array, IntArray
from evolution.engine.jit import kernel
from evolution.engine.random import draw_bits
from games.connect4.bitboard import (
    CELL_COUNT,
    COLUMN_COUNT,
    find_winning_cells,
    get_playable_cells,
    select_column,
)
from games.connect4.lines import INITIAL_ENTRIES, Int32Array
from games.connect4.search import SearchBuffers, allocate_buffers, choose_column, play_cell

# Too few moves to fill a column or to complete a line.
OPENING_LENGTH = 4


def play_games(
    tables: Int32Array, depths: IntArray, pairings: IntArray, opening_keys: NDArray[np.uint64]
) -> tuple[Float64Array, int]:
    """Return each game's result for its first player (1, 0 or -1), and the total move count.

    `pairings` has shape (games, 2), and holds indices into `tables` and `depths`.
    """
    results = np.empty(len(pairings))
    buffers = allocate_buffers(int(depths.max()))
    return results, _play_games(tables, depths, pairings, opening_keys, buffers, results)


@kernel
def _play_games(
    tables: Int32Array,
    depths: IntArray,
    pairings: IntArray,
    opening_keys: NDArray[np.uint64],
    buffers: SearchBuffers,
    results: Float64Array,
) -> int:
    move_count = 0
    for game in range(len(pairings)):
        for line in range(len(INITIAL_ENTRIES)):
            buffers.entries[line] = INITIAL_ENTRIES[line]
        # A literal 0 would compile each kernel that it is passed to a second time.
        own = occupied = margin = int(np.int64(0))
        key = opening_keys[game]
        results[game] = 0
        for ply in range(CELL_COUNT):
            player = pairings[game, ply & 1]
            if ply < OPENING_LENGTH:
                column = int(np.int64(draw_bits(key, ply) % np.uint64(COLUMN_COUNT)))
            else:
                column = choose_column(
                    tables[player], buffers, own, occupied, depths[player], margin, key
                )
            cell = select_column(get_playable_cells(occupied), column)
            move_count += 1
            if cell & find_winning_cells(own):
                results[game] = -1 if ply & 1 else 1
                break
            own, occupied = play_cell(buffers.entries, own, occupied, cell)
    return move_count
