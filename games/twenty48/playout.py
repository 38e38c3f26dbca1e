"""Plays a network's moves on given tile spawns in one kernel call, without their animations."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evolution.engine.arrays import IntArray, RecordArray
from evolution.engine.jit import kernel
from games.twenty48.bitboard import (
    OVERFLOW_MASK,
    Bits,
    compute_afterstates,
    pack_board,
    place_tile,
    unpack_board,
)
from games.twenty48.expectimax import (
    ExpectimaxContext,
    allocate_transposition_table,
    compute_expectimax_values,
)
from games.twenty48.rules import Board
from games.twenty48.simulation import select_move


class Playout(NamedTuple):
    """The board after some moves, their points, and their indices in `DIRECTIONS`."""

    board: Board
    points: int
    action_indices: list[int]


def run_playout(board: Board, spawn_bits: list[int], context: ExpectimaxContext) -> Playout:
    """Play a move for each of `spawn_bits`, but stop before the move that ends the game.

    `board` must have a legal move.
    """
    actions = np.empty(len(spawn_bits), np.int64)
    transpositions = allocate_transposition_table(context.depth)
    bitboard, points, move_count = _play_moves(
        pack_board(board), np.array(spawn_bits, Bits), context, transpositions, actions
    )
    return Playout(unpack_board(bitboard), points, actions[:move_count].tolist())


@kernel
def _play_moves(
    board: Bits,
    spawn_bits: NDArray[np.uint64],
    context: ExpectimaxContext,
    transpositions: RecordArray,
    actions: IntArray,
) -> tuple[Bits, int, int]:
    """Write the moves to `actions`, and return (board, points, move count)."""
    total_points = 0
    afterstates, points = compute_afterstates(board, context.slide_table)
    for index in range(len(spawn_bits)):
        values = compute_expectimax_values(board, context, transpositions)
        move = select_move(board, afterstates, values)
        next_board, reward = place_tile(afterstates[move], spawn_bits[index]), points[move // 2]
        afterstates, points = compute_afterstates(next_board, context.slide_table)
        is_terminal = afterstates == (next_board, next_board, next_board, next_board)
        if is_terminal or reward & OVERFLOW_MASK:
            return board, total_points, index
        board, actions[index] = next_board, move
        total_points += reward
    return board, total_points, len(spawn_bits)
