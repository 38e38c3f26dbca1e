"""The rules. A board is 16 tile values in row-major order, with 0 for an empty cell."""

from collections.abc import Sequence
from functools import cache, lru_cache
from operator import itemgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evolution.engine.errors import InputError
from games.twenty48.lines import SIDE, sample_tile_spawn, slide_lines

Board = tuple[int, ...]

CELL_COUNT = SIDE * SIDE
EMPTY_BOARD: Board = (0,) * CELL_COUNT
WINNING_TILE = 2048
# Creating this tile ends the game, because a bitboard stores each rank in four bits.
MAX_TILE = 65536
TILES = (0, *(2**rank for rank in range(1, MAX_TILE.bit_length())))
RANKS = {tile: rank for rank, tile in enumerate(TILES)}

_GRID = np.arange(CELL_COUNT).reshape(SIDE, SIDE)
# For each direction, the cells of each line, starting at the wall that tiles slide toward.
LINES: dict[str, list[list[int]]] = {
    "up": _GRID.T.tolist(),
    "down": _GRID.T[:, ::-1].tolist(),
    "left": _GRID.tolist(),
    "right": _GRID[:, ::-1].tolist(),
}
DIRECTIONS = tuple(LINES)
_LINE_GETTERS = {move: [itemgetter(*cells) for cells in lines] for move, lines in LINES.items()}


class SlideResult(NamedTuple):
    """The afterstate of a move, the points gained, and the tile movements."""

    board: Board
    gained: int
    # (from, to) for every tile, also for those that stay.
    paths: list[tuple[int, int]]


def slide_board(board: Sequence[int], direction: str) -> SlideResult:
    """Slide `board` without spawning a tile. The move is legal if the board changes."""
    if direction not in DIRECTIONS:
        raise InputError(f"direction must be one of {', '.join(DIRECTIONS)}, got {direction!r}.")
    afterstate, gained, paths = list(board), 0, []
    for cells, get_line in zip(LINES[direction], _LINE_GETTERS[direction], strict=True):
        tiles, points, destinations = _slide_line(get_line(board))
        gained += points
        for cell, tile, index in zip(cells, tiles, destinations, strict=True):
            afterstate[cell] = tile
            if board[cell]:
                paths.append((cell, cells[index]))
    return SlideResult(tuple(afterstate), gained, paths)


def legal_actions(board: Sequence[int]) -> list[str]:
    """Return the directions that change `board`, or none if it contains `MAX_TILE`."""
    if MAX_TILE in board:
        return []
    return [
        direction
        for direction, getters in _LINE_GETTERS.items()
        if any((tiles := get_line(board)) != _slide_line(tiles)[0] for get_line in getters)
    ]


def is_terminal(board: Sequence[int]) -> bool:
    """Return whether no legal move remains."""
    # Some tile can always slide into an empty cell.
    return MAX_TILE in board or (all(board) and not legal_actions(board))


def add_tile(board: Sequence[int], draw: int) -> tuple[Board, int, int]:
    """Return (new board, cell, tile value) of a spawn. `draw` is 64 random bits."""
    empty = [cell for cell, tile in enumerate(board) if not tile]
    empty_index, rank = sample_tile_spawn(len(empty), np.uint64(draw))
    cell = empty[empty_index]
    return (*board[:cell], TILES[rank], *board[cell + 1 :]), cell, TILES[rank]


@lru_cache(maxsize=2**15)
def _slide_line(tiles: tuple[int, ...]) -> tuple[tuple[int, ...], int, list[int]]:
    row = _get_line_table()[tuple(RANKS[tile] for tile in tiles)].tolist()
    return tuple(TILES[rank] for rank in row[:SIDE]), row[SIDE], row[SIDE + 1 :]


@cache
def _get_line_table() -> NDArray[np.int32]:
    """Return, by a line's four ranks, its slid ranks, its points and its tiles' destinations.

    Sliding one line at a time would cost dozens of NumPy calls for each new line of a game.
    """
    shape = (len(TILES),) * SIDE
    lines = np.indices(shape).reshape(SIDE, -1).T
    return np.column_stack(slide_lines(lines)).astype(np.int32).reshape(*shape, -1)
