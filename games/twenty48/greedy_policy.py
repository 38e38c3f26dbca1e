"""The greedy policy over afterstate values (depth 1). This loop dominates a run's CPU time."""

from typing import NamedTuple

import numpy as np

from evolution.engine.arrays import Float32Array, Float64Array, IntArray
from evolution.engine.jit import inlined, kernel
from evolution.engine.network import CompiledNetworks
from games.twenty48.afterstate_value import (
    LookupTableBuffers,
    LookupTables,
    compute_afterstate_value,
    compute_afterstate_values,
    extend_lookup_tables,
)
from games.twenty48.behavior import Probes
from games.twenty48.bitboard import Bits, Boards, SlideTable, compute_afterstates, compute_tile_sum
from games.twenty48.n_tuples import RANK_COUNT
from games.twenty48.side_codes import SIDE_TUPLE_COUNT
from games.twenty48.simulation import GameBatch, apply_move, reset_games, select_move, write_totals

INITIAL_RANK_COUNT = 8
# Interleaved games let the CPU overlap their table lookups. Too many overflow its cache.
INTERLEAVED_GAME_COUNT = 12


class TurnBuffers(NamedTuple):
    """Scratch arrays for one turn of the interleaved games."""

    # Four for each game.
    afterstates: Boards
    values: Float64Array
    codes: Boards
    # Shape (games, 2): the points of a vertical and of a horizontal move.
    points: IntArray


def allocate_turn_buffers() -> TurnBuffers:
    """Return the buffers for one call of `play_games` at a time."""
    move_count = 4 * INTERLEAVED_GAME_COUNT
    return TurnBuffers(
        np.empty(move_count, Bits),
        np.empty(move_count),
        np.empty((SIDE_TUPLE_COUNT, move_count), Bits),
        np.empty((INTERLEAVED_GAME_COUNT, 2), np.int64),
    )


@kernel
def play_games(
    compiled: CompiledNetworks,
    tables: LookupTables,
    buffers: LookupTableBuffers,
    turn: TurnBuffers,
    slide_table: SlideTable,
    games: GameBatch,
    totals: IntArray,
    probes: Probes,
    probe_values: Float32Array,
) -> None:
    """Play `games` with each network, and fill `totals` (networks, 2) with points and moves.

    `probe_values` (networks, probes) gets the values of `probes`, from the same tables.
    """
    initial_rank_count = max(INITIAL_RANK_COUNT, probes.rank_count)
    for start in games.starts:
        while compute_tile_sum(start) >> initial_rank_count and initial_rank_count < RANK_COUNT:
            initial_rank_count += 1
    for network_index in range(len(totals)):
        rank_count = initial_rank_count
        extend_lookup_tables(compiled, network_index, tables, buffers, 0, rank_count)
        for index, board in enumerate(probes.boards):
            probe_values[network_index, index] = compute_afterstate_value(board, tables)
        game_count = reset_games(games)
        active_count = next_game = min(game_count, INTERLEAVED_GAME_COUNT)
        while active_count:
            max_points = _slide_boards(games, active_count, slide_table, turn)
            # A merged tile never exceeds the move's points, so higher ranks are filled lazily.
            while max_points >> rank_count and rank_count < RANK_COUNT:
                extend_lookup_tables(
                    compiled, network_index, tables, buffers, rank_count, rank_count + 1
                )
                rank_count += 1
            compute_afterstate_values(
                turn.afterstates, 4 * active_count, tables, turn.codes, turn.values
            )
            next_active_count = 0
            for index in range(active_count):
                game = games.active[index]
                if _apply_best_move(games, game, turn, index):
                    games.active[next_active_count] = game
                    next_active_count += 1
                elif next_game < game_count:
                    games.active[next_active_count] = next_game
                    next_active_count += 1
                    next_game += 1
            active_count = next_active_count
        write_totals(games, totals[network_index])


@inlined
def _slide_boards(
    games: GameBatch, active_count: int, slide_table: SlideTable, turn: TurnBuffers
) -> int:
    """Store the active games' afterstates and points, and return the most points of any move."""
    boards, max_points = turn.afterstates, 0
    for index in range(active_count):
        afterstates, points = compute_afterstates(games.boards[games.active[index]], slide_table)
        first = 4 * index
        boards[first], boards[first + 1], boards[first + 2], boards[first + 3] = afterstates
        turn.points[index, 0], turn.points[index, 1] = points
        max_points = max(max_points, points[0], points[1])
    return max_points


@inlined
def _apply_best_move(games: GameBatch, game: int, turn: TurnBuffers, index: int) -> bool:
    """Play the best move of the turn's game `index`, and return whether the game continues."""
    boards, values, first = turn.afterstates, turn.values, 4 * index
    afterstates = boards[first], boards[first + 1], boards[first + 2], boards[first + 3]
    action_values = values[first], values[first + 1], values[first + 2], values[first + 3]
    move = select_move(games.boards[game], afterstates, action_values)
    points = turn.points[index, 0], turn.points[index, 1]
    return apply_move(games, game, move, afterstates, points)
