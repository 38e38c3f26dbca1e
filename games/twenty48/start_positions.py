"""Start positions for fitness games, from all stages of a network's own play.

Few games from an empty board reach the late stages, so selection barely acts on them.
"""

import numpy as np

from evolution.engine.jit import kernel
from evolution.engine.random import draw_bits
from games.twenty48.afterstate_value import LookupTables, select_best_afterstates
from games.twenty48.bitboard import (
    Bits,
    Boards,
    SlideTable,
    compute_tile_sum,
    get_slide_table,
    spawn_tile,
)

# A network that cannot reach `max_sum` stops trying after this many turns.
MAX_TURNS = 40_000
# A lost game continues from a position at most this fraction of `max_sum` earlier.
MAX_ROLLBACK_FRACTION = 1 / 6


def sample_start_positions(tables: LookupTables, key: Bits, count: int, max_sum: int) -> Boards:
    """Return afterstates whose tile sums rise evenly from 0 to below `max_sum`.

    A position is the empty board if the network did not reach its tile sum.
    """
    positions = np.zeros(count, Bits)
    if max_sum:
        _record_positions(tables, get_slide_table(), key, max_sum, positions)
    return positions


@kernel
def _record_positions(
    tables: LookupTables, slide_table: SlideTable, key: Bits, max_sum: int, positions: Boards
) -> None:
    """Play one game greedily, and roll it back to a recorded position whenever it is lost."""
    count, afterstate = 1, Bits(0)
    rollback_limit = Bits(1 + len(positions) * MAX_ROLLBACK_FRACTION)
    for turn in range(MAX_TURNS):
        if count == len(positions):
            break
        board = spawn_tile(afterstate, key, 2 * turn)
        afterstate, _ = select_best_afterstates(board, tables, slide_table)
        if not afterstate:
            count = max(count - int(np.int64(draw_bits(key, 2 * turn + 1) % rollback_limit)) - 1, 1)
            afterstate = positions[count - 1]
        elif compute_tile_sum(afterstate) * len(positions) >= count * max_sum:
            positions[count] = afterstate
            count += 1
