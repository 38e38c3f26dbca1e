"""64-bit boards for kernels. Cell i stores its rank in bits 4·i to 4·i + 3."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from evolution.engine.arrays import IntArray
from evolution.engine.jit import kernel
from evolution.engine.jit.primitives import popcount
from evolution.engine.random import draw_bits
from games.twenty48.lines import SIDE, sample_tile_spawn, slide_lines
from games.twenty48.rules import CELL_COUNT, RANKS, TILES, Board

Bits = np.uint64
Boards = NDArray[np.uint64]
# Indexed by a line's 16 bits: the line slid left, the line slid right, and the points.
SlideTable = NDArray[np.uint64]

MAX_RANK = 15
SHIFTS = 4 * np.arange(SIDE)
# Points are multiples of four, so their two low bits can flag a merge that creates 65536.
OVERFLOW_MASK = 3
CELL_LOW_BITS = Bits(0x1111111111111111)
LINE_MASK = Bits(0xFFFF)


def pack_board(board: Sequence[int]) -> Bits:
    """Return the bitboard of 16 tile values."""
    return Bits(sum(RANKS[tile] << 4 * cell for cell, tile in enumerate(board)))


def unpack_board(board: Bits) -> Board:
    """Return the 16 tile values of a bitboard."""
    return tuple(TILES[int(board) >> 4 * cell & MAX_RANK] for cell in range(CELL_COUNT))


def get_max_ranks(boards: Boards) -> Boards:
    """Return the rank of each board's largest tile."""
    ranks = boards[:, None] >> 4 * np.arange(CELL_COUNT, dtype=Bits) & MAX_RANK
    return np.asarray(ranks.max(axis=1))


def enumerate_lines() -> IntArray:
    """Return the ranks of every 16-bit line, of shape (65536, 4)."""
    return np.arange(2**16)[:, None] >> SHIFTS & MAX_RANK


@cache
def get_slide_table() -> SlideTable:
    """Return the cached slide table, of shape (65536,)."""
    left, right = slide_lines(enumerate_lines()), slide_lines(enumerate_lines()[:, ::-1])
    points = left.points + (left.ranks.max(axis=1) > MAX_RANK)
    to_left, to_right = (
        (ranks.clip(max=MAX_RANK) << SHIFTS).sum(axis=1)
        for ranks in (left.ranks, right.ranks[:, ::-1])
    )
    return np.asarray(to_left | to_right << 16 | points << 32, np.uint64)


@kernel
def get_line(board: Bits, index: int) -> Bits:
    """Return the 16 bits of row `index`."""
    return board >> Bits(16 * index) & LINE_MASK


@kernel
def swap_bits(board: Bits, mask: int, shift: int) -> Bits:
    """Exchange the bits in `mask` with those `shift` bits higher."""
    differing = (board ^ board >> Bits(shift)) & Bits(mask)
    return board ^ differing ^ differing << Bits(shift)


@kernel
def transpose_board(board: Bits) -> Bits:
    """Return `board` with rows and columns exchanged."""
    return swap_bits(swap_bits(board, 0x0000F0F00000F0F0, 12), 0x00000000FF00FF00, 24)


@kernel
def slide_rows(board: Bits, table: SlideTable) -> tuple[Bits, Bits, int]:
    """Return (board slid left, board slid right, points); both directions score the same."""
    left = right = points = Bits(0)
    for row in range(SIDE):
        entry = table[get_line(board, row)]
        left |= (entry & LINE_MASK) << Bits(16 * row)
        right |= (entry >> Bits(16) & LINE_MASK) << Bits(16 * row)
        points += entry >> Bits(32)
    return left, right, int(np.int64(points))


@kernel
def compute_afterstates(
    board: Bits, table: SlideTable
) -> tuple[tuple[Bits, Bits, Bits, Bits], tuple[int, int]]:
    """Return (afterstates in `DIRECTIONS` order, (vertical points, horizontal points))."""
    up, down, vertical = slide_rows(transpose_board(board), table)
    left, right, horizontal = slide_rows(board, table)
    return (transpose_board(up), transpose_board(down), left, right), (vertical, horizontal)


@kernel
def get_empty_mask(board: Bits) -> Bits:
    """Return a mask with the lowest bit of each empty cell set."""
    board |= board >> Bits(2)
    return ~(board | board >> Bits(1)) & CELL_LOW_BITS


@kernel
def compute_tile_sum(board: Bits) -> int:
    """Return the sum of the tile values."""
    total = 0
    for cell in range(CELL_COUNT):
        rank = int(np.int64(board >> Bits(4 * cell) & Bits(MAX_RANK)))
        total += 1 << rank if rank else 0
    return total


@kernel
def spawn_tile(board: Bits, game_key: Bits, draw_index: int) -> Bits:
    """Add the random tile that `game_key` and `draw_index` determine."""
    return place_tile(board, draw_bits(game_key, draw_index))


@kernel
def place_tile(board: Bits, random_bits: Bits) -> Bits:
    """Add the tile that 64 random bits determine."""
    empty = get_empty_mask(board)
    empty_index, rank = sample_tile_spawn(int(np.int64(popcount(empty))), random_bits)
    # The product is a prefix sum: each cell holds the number of empty cells before it.
    spawn_mask = empty & get_empty_mask(
        (empty << Bits(4)) * CELL_LOW_BITS ^ Bits(empty_index) * CELL_LOW_BITS
    )
    return board | spawn_mask * Bits(rank)
