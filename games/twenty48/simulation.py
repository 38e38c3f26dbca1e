"""Batched game state, and the kernels that all policies use to advance it."""

from typing import NamedTuple

import numpy as np

from evolution.engine.arrays import IntArray
from evolution.engine.jit import kernel
from evolution.engine.random import draw_bits
from games.twenty48.bitboard import OVERFLOW_MASK, Bits, Boards, spawn_tile

# One for each of the `DIRECTIONS`.
Afterstates = tuple[Bits, Bits, Bits, Bits]
ActionValues = tuple[float, float, float, float]

NO_MOVE = -1
# A game's first two draws place its first two tiles.
INITIAL_TILE_COUNT = 2


class GameBatch(NamedTuple):
    """Arrays of shape (games,). `keys` holds RNG keys and `moves` holds move counts."""

    keys: Boards
    # The afterstate that each game starts from. The empty board starts a new game.
    starts: Boards
    boards: Boards
    scores: IntArray
    moves: IntArray
    # Game indices, with those of the unfinished games first.
    active: IntArray


def create_games(key: Bits, game_indices: range) -> GameBatch:
    """Allocate games whose tile spawns depend only on `key` and the game's index."""
    count = len(game_indices)
    games = GameBatch(*np.zeros((3, count), Bits), *np.empty((3, count), np.int64))
    _derive_game_keys(key, game_indices.start, games)
    return games


@kernel
def _derive_game_keys(key: Bits, first: int, games: GameBatch) -> None:
    for game in range(len(games.keys)):
        games.keys[game] = draw_bits(key, first + game)


@kernel
def reset_games(games: GameBatch) -> int:
    """Reset every game to its initial board, and return the game count."""
    for game in range(len(games.keys)):
        games.boards[game] = games.starts[game]
        games.scores[game] = games.moves[game] = 0
        games.active[game] = game
        for turn in range(1 if games.starts[game] else INITIAL_TILE_COUNT):
            games.boards[game] = spawn_tile(games.boards[game], games.keys[game], turn)
    return len(games.keys)


@kernel
def select_move(board: Bits, afterstates: Afterstates, values: ActionValues) -> int:
    """Return the first legal move with the highest value, or `NO_MOVE` if none is legal.

    A legal move is selected even if its value is NaN.
    """
    best, max_value = NO_MOVE, values[0]
    for move in range(4):
        is_better = (afterstates[move] != board) & ((best == NO_MOVE) | (values[move] > max_value))
        best, max_value = (move if is_better else best), (values[move] if is_better else max_value)
    return best


@kernel
def apply_move(
    games: GameBatch,
    game: int,
    move: int,
    afterstates: Afterstates,
    points: tuple[int, int],
) -> bool:
    """Apply `move`, spawn a tile, and return whether the game continues."""
    if move == NO_MOVE:
        return False
    # Conditional expressions compile without the branches that tuple indexing needs.
    vertical, horizontal = (
        (afterstates[1] if move & 1 else afterstates[0]),
        (afterstates[3] if move & 1 else afterstates[2]),
    )
    board, reward = (horizontal if move & 2 else vertical), (points[1] if move & 2 else points[0])
    games.boards[game] = spawn_tile(board, games.keys[game], INITIAL_TILE_COUNT + games.moves[game])
    games.scores[game] += reward & ~OVERFLOW_MASK
    games.moves[game] += 1
    return not reward & OVERFLOW_MASK


@kernel
def write_totals(games: GameBatch, totals: IntArray) -> None:
    """Write (total points, total moves) of `games` to `totals`."""
    totals[0] = totals[1] = 0
    for game in range(len(games.scores)):
        totals[0] += games.scores[game]
        totals[1] += games.moves[game]
