"""The player interface of a 2048 network. Depth 1 is the policy used in training."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from evolution.engine.errors import InputError
from evolution.engine.network import Network
from games.twenty48.bitboard import pack_board
from games.twenty48.expectimax import (
    ExpectimaxContext,
    allocate_transposition_table,
    compute_expectimax_values,
    create_expectimax_context,
)
from games.twenty48.playout import Playout, run_playout
from games.twenty48.rules import CELL_COUNT, DIRECTIONS, MAX_TILE, TILES, Board, legal_actions
from games.twenty48.task import AFTERSTATE_TASK, DEEP_TASK, LANGHOFF_TASK

TASKS = {task.name: task for task in (AFTERSTATE_TASK, DEEP_TASK, LANGHOFF_TASK)}


def _create_context(network: Network) -> ExpectimaxContext:
    return create_expectimax_context(network.compiled, depth=1)


# Lookup tables take 1.3 MB for `2048` and 10 MB for `2048-deep`, so a process keeps only the most
# recently used ones, however many players it has.
_CONTEXT_CACHES = {
    AFTERSTATE_TASK.name: lru_cache(maxsize=64)(_create_context),
    DEEP_TASK.name: lru_cache(maxsize=16)(_create_context),
}


class Twenty48Player:
    """A thread-safe player with a fixed search depth."""

    def __init__(self, network: Network, depth: int = 1) -> None:
        task = TASKS.get(network.signature.task, AFTERSTATE_TASK)
        task.check(network)
        task.check_depth(depth)
        self._network, self._depth = network, int(depth)

    def values(self, board: Sequence[int]) -> dict[str, float]:
        """Return the value of each legal move, made finite. Higher is better."""
        values = self._compute_values(board)
        finite = np.nan_to_num(np.array(list(values.values()), np.float32))
        return dict(zip(values, finite.tolist(), strict=True))

    def move(self, board: Sequence[int]) -> str:
        """Return the legal direction with the highest value."""
        values = self._compute_values(board)
        return max(values, key=values.__getitem__)

    def play_moves(self, board: Board, spawn_bits: list[int]) -> Playout:
        """Return the result of `run_playout`. A network without lookup tables plays no move."""
        context = self._get_context()
        return run_playout(board, spawn_bits, context) if context else Playout(board, 0, [])

    def _get_context(self) -> ExpectimaxContext | None:
        get_context = _CONTEXT_CACHES.get(self._network.signature.task)
        return get_context(self._network)._replace(depth=self._depth) if get_context else None

    def _compute_values(self, board: Sequence[int]) -> dict[str, float]:
        tiles = _validate_board(board)
        moves = legal_actions(tiles)
        if not moves:
            raise InputError(f"board {tiles} is terminal: there is no legal move.")
        if context := self._get_context():
            transpositions = allocate_transposition_table(context.depth)
            values = compute_expectimax_values(pack_board(tiles), context, transpositions)
        else:
            values = self._network(tiles).tolist()
        return {move: values[DIRECTIONS.index(move)] for move in moves}


def _validate_board(board: Sequence[int]) -> list[int]:
    tiles = list(board)
    if len(tiles) != CELL_COUNT:
        raise InputError(f"board must have {CELL_COUNT} tile values, got {len(tiles)}.")
    for tile in tiles:
        if tile not in TILES:
            raise InputError(
                f"tile must be 0 or a power of two from 2 to {MAX_TILE}, got {tile!r}."
            )
    return [int(tile) for tile in tiles]
