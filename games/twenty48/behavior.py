"""A network's behavior: how strongly it prefers one move to another, in sampled positions.

The evolution strategy uses behaviors only to shape its mutations. They are no part of fitness.
"""

from typing import NamedTuple

import numpy as np

from evolution.engine.arrays import Float32Array
from evolution.engine.jit import kernel
from evolution.engine.random import draw_bits
from games.twenty48.afterstate_value import LookupTables, select_best_afterstates
from games.twenty48.bitboard import (
    Bits,
    Boards,
    SlideTable,
    get_max_ranks,
    get_slide_table,
    spawn_tile,
)

DECISION_COUNT = 512
TURNS_PER_DECISION = 23
# The root mean square change of the relative preferences that has the length 1.
BEHAVIOR_UNIT = 0.02


class Probes(NamedTuple):
    """Afterstates for every network of a generation to evaluate."""

    boards: Boards
    # Exceeds the rank of every tile on `boards`.
    rank_count: int


NO_PROBES = Probes(np.empty(0, Bits), 0)


def sample_probes(tables: LookupTables, key: Bits, starts: Boards) -> Probes:
    """Return pairs of the best and the second best afterstate, from games begun at `starts`."""
    boards = np.empty(2 * DECISION_COUNT, Bits)
    _sample_decisions(tables, get_slide_table(), key, starts, boards)
    return Probes(boards, int(get_max_ranks(boards).max()) + 1)


def compute_behaviors(probe_values: Float32Array) -> Float32Array:
    """Return each network's preferences, relative to those of network 0.

    Close decisions get more weight, because a small change reverses them.
    """
    preferences = probe_values[:, ::2] - probe_values[:, 1::2]
    margins = np.abs(preferences[0])
    scales = (margins + np.median(margins)) * BEHAVIOR_UNIT * DECISION_COUNT**0.5
    behaviors = np.zeros_like(preferences)
    np.divide(preferences, scales, out=behaviors, where=scales > 0)
    return behaviors


@kernel
def _sample_decisions(
    tables: LookupTables, slide_table: SlideTable, key: Bits, starts: Boards, boards: Boards
) -> None:
    """Play greedily, game after game, until `boards` is full."""
    count = turn = 0
    afterstate = Bits(0)
    while count < len(boards):
        turn += 1
        if not afterstate:
            afterstate = starts[draw_bits(~key, turn) % Bits(len(starts))]
        board = spawn_tile(afterstate, key, turn)
        afterstate, runner_up = select_best_afterstates(board, tables, slide_table)
        if runner_up and turn % TURNS_PER_DECISION == 0:
            boards[count], boards[count + 1] = afterstate, runner_up
            count += 2
