"""Expectimax search over afterstate values. Depth 1 is the afterstate value itself.

A terminal board's value is the root's value minus `TERMINAL_PENALTY_STDS` standard deviations of
an n-tuple's value. Every branch is searched to the full depth, because an evolved value ranks the
boards of one turn and is not comparable between turns. Above `MAX_EXACT_DEPTH` there are fewer
branches.
"""

from typing import NamedTuple

import numpy as np

from evolution.engine.arrays import RecordArray
from evolution.engine.jit import kernel
from evolution.engine.network import CompiledNetworks
from games.twenty48.afterstate_value import (
    LookupTables,
    build_lookup_tables,
    compute_afterstate_value,
    compute_tuple_value_std,
)
from games.twenty48.bitboard import (
    Bits,
    SlideTable,
    compute_afterstates,
    get_empty_mask,
    get_slide_table,
)
from games.twenty48.lines import FOUR_PROBABILITY
from games.twenty48.simulation import (
    ActionValues,
    Afterstates,
    GameBatch,
    apply_move,
    reset_games,
    select_move,
)

MAX_DEPTH = 5
TERMINAL_PENALTY_STDS = 30
# Above this depth, a branch has at most one new tile of 4, and then only tiles of 2. After the
# first move it follows only the `BEAM_WIDTH` moves that the network values most.
MAX_EXACT_DEPTH = 3
BEAM_WIDTH = 2
# Divided by the search depth, the share of a `2048-deep` afterstate's own value in its search
# value. A search that values only its leaves postpones merges, since it can reach them later.
DEEP_OWN_VALUE_WEIGHT = 0.5
# With a larger penalty, a deep search breaks up its large tiles to avoid a small risk of losing.
DEEP_TERMINAL_PENALTY_STDS = 4

TRANSPOSITION = np.dtype([("board", "u8"), ("value", "f8"), ("depth", "i4"), ("four_count", "i4")])
# 2 ** 64 divided by the golden ratio, for Fibonacci hashing.
HASH_MULTIPLIER = Bits(0x9E3779B97F4A7C15)


class ExpectimaxContext(NamedTuple):
    """The tables and parameters that are constant during a search."""

    tables: LookupTables
    slide_table: SlideTable
    depth: int
    terminal_penalty: float
    own_value_weight: float


def create_expectimax_context(compiled: CompiledNetworks, depth: int) -> ExpectimaxContext:
    """Build the search context of network 0 of `compiled`."""
    tables = build_lookup_tables(compiled)
    if tables.ndim == 1:
        penalty_stds, weight = TERMINAL_PENALTY_STDS, 0.0
    else:
        penalty_stds, weight = DEEP_TERMINAL_PENALTY_STDS, DEEP_OWN_VALUE_WEIGHT
    penalty = penalty_stds * compute_tuple_value_std(tables)
    return ExpectimaxContext(tables, get_slide_table(), depth, penalty, weight)


def allocate_transposition_table(depth: int) -> RecordArray:
    """Return the scratch table of one search at a time. Its size is a power of two."""
    return np.empty(8**depth, TRANSPOSITION)


@kernel
def compute_expectimax_values(
    board: Bits, context: ExpectimaxContext, transpositions: RecordArray
) -> ActionValues:
    """Return a value per direction. The values of illegal moves are unspecified."""
    for index in range(len(transpositions)):
        transpositions[index]["depth"] = 0
    afterstates, _ = compute_afterstates(board, context.slide_table)
    return (
        _evaluate_move(board, afterstates[0], context, transpositions),
        _evaluate_move(board, afterstates[1], context, transpositions),
        _evaluate_move(board, afterstates[2], context, transpositions),
        _evaluate_move(board, afterstates[3], context, transpositions),
    )


@kernel
def _evaluate_move(
    board: Bits, afterstate: Bits, context: ExpectimaxContext, transpositions: RecordArray
) -> float:
    # `own_value` is float64, as in the recursive call: a second signature crashes Numba's cache.
    own_value = np.float64(compute_afterstate_value(afterstate, context.tables))
    if context.depth == 1 or afterstate == board:
        return own_value
    terminal_value = compute_afterstate_value(board, context.tables) - context.terminal_penalty
    four_count = context.depth if context.depth <= MAX_EXACT_DEPTH else 1
    return _evaluate_chance_node(
        afterstate, own_value, context.depth, four_count, terminal_value, context, transpositions
    )


@kernel
def _evaluate_chance_node(
    board: Bits,
    own_value: float,
    depth: int,
    four_count: int,
    terminal_value: float,
    context: ExpectimaxContext,
    transpositions: RecordArray,
) -> float:
    """Return the search value of the afterstate `board`, with up to `four_count` tiles of 4."""
    hashed = np.int64((board ^ board >> Bits(32)) * HASH_MULTIPLIER >> Bits(40))
    entry = transpositions[hashed & (len(transpositions) - 1)]
    if entry["depth"] == depth and entry["board"] == board and entry["four_count"] == four_count:
        return float(entry["value"])

    four_probability = FOUR_PROBABILITY if four_count else 0.0
    total, empty_count, empty = 0.0, 0, get_empty_mask(board)
    while empty:
        cell = empty & ~(empty - Bits(1))
        empty ^= cell
        empty_count += 1
        for rank in range(1, 3 if four_count else 2):
            spawned_board, best = board | cell * Bits(rank), -np.inf
            remaining_count = four_count - (rank - 1)
            afterstates, _ = compute_afterstates(spawned_board, context.slide_table)
            values = _evaluate_afterstates(spawned_board, afterstates, context.tables)
            if depth == 2:
                best = max(best, values[0], values[1], values[2], values[3])
            else:
                for move in range(4):
                    if _is_searched(values[move], values, context.depth):
                        value = _evaluate_chance_node(
                            afterstates[move],
                            values[move],
                            depth - 1,
                            remaining_count,
                            terminal_value,
                            context,
                            transpositions,
                        )
                        best = max(best, value)
            probability = four_probability if rank == 2 else 1 - four_probability
            total += probability * (terminal_value if best == -np.inf else best)

    result = total / empty_count
    if context.own_value_weight > 0:
        result += context.own_value_weight / context.depth * (own_value - result)
    entry["board"], entry["depth"], entry["four_count"] = board, depth, four_count
    entry["value"] = result
    return result


@kernel
def _evaluate_afterstates(
    board: Bits, afterstates: Afterstates, tables: LookupTables
) -> ActionValues:
    """Return the network's value of each afterstate of `board`, or -inf for an illegal move."""
    up, down, left, right = afterstates
    return (
        -np.inf if up == board else compute_afterstate_value(up, tables),
        -np.inf if down == board else compute_afterstate_value(down, tables),
        -np.inf if left == board else compute_afterstate_value(left, tables),
        -np.inf if right == board else compute_afterstate_value(right, tables),
    )


@kernel
def _is_searched(value: float, values: ActionValues, search_depth: int) -> bool:
    """Return whether the move with `value` is legal, and within the beam if there is one."""
    better_count = 0
    for other in values:
        better_count += other > value
    return value != -np.inf and (search_depth <= MAX_EXACT_DEPTH or better_count < BEAM_WIDTH)


@kernel
def play_expectimax_games(
    context: ExpectimaxContext, transpositions: RecordArray, games: GameBatch
) -> None:
    """Reset `games` and play each to the end with the expectimax policy."""
    for game in range(reset_games(games)):
        is_active = True
        while is_active:
            board = games.boards[game]
            afterstates, points = compute_afterstates(board, context.slide_table)
            values = compute_expectimax_values(board, context, transpositions)
            move = select_move(board, afterstates, values)
            is_active = apply_move(games, game, move, afterstates, points)
