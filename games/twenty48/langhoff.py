"""The policy of Langhoff's network (§6.2): 16 tile values in, one value per move out.

His softmax is monotonic, so the argmax over legal moves uses the raw outputs.
"""

import numpy as np

from evolution.engine.arrays import Float32Array, IntArray
from evolution.engine.jit import kernel
from evolution.engine.jit.primitives import LANES
from evolution.engine.network import (
    CompiledNetworks,
    NetworkSignature,
    forward_network,
)
from games.twenty48.bitboard import MAX_RANK, Bits, SlideTable, compute_afterstates
from games.twenty48.lines import SIDE
from games.twenty48.rules import CELL_COUNT, DIRECTIONS, TILES
from games.twenty48.simulation import GameBatch, apply_move, reset_games, select_move, write_totals

SIGNATURE = NetworkSignature(
    "2048-langhoff",
    tuple(f"row {cell // SIDE + 1}, column {cell % SIDE + 1}" for cell in range(CELL_COUNT)),
    DIRECTIONS,
)
TILE_INPUTS = np.array(TILES, np.float32)


@kernel
def play_games(
    compiled: CompiledNetworks,
    activations: Float32Array,
    table: SlideTable,
    games: GameBatch,
    totals: IntArray,
) -> None:
    """Play `games` with each network, one game per lane, and fill `totals` (networks, 2)."""
    for network_index in range(len(totals)):
        active_count = reset_games(games)
        while active_count:
            next_active_count = 0
            for first in range(0, active_count, LANES):
                group = games.active[first : min(first + LANES, active_count)]
                for lane in range(len(group)):
                    board = games.boards[group[lane]]
                    for cell in range(CELL_COUNT):
                        activations[cell, lane] = TILE_INPUTS[
                            board >> Bits(4 * cell) & Bits(MAX_RANK)
                        ]
                forward_network(compiled, network_index, activations)
                for lane in range(len(group)):
                    game, outputs = group[lane], activations[CELL_COUNT:, lane]
                    afterstates, points = compute_afterstates(games.boards[game], table)
                    move = select_move(
                        games.boards[game],
                        afterstates,
                        (outputs[0], outputs[1], outputs[2], outputs[3]),
                    )
                    games.active[next_active_count] = game
                    next_active_count += apply_move(games, game, move, afterstates, points)
            active_count = next_active_count
        write_totals(games, totals[network_index])
