"""Line sliding and tile spawning, shared by the rules and the bitboard kernels.

A tile is stored as its rank: log2 of its value, or 0 for an empty cell.
"""

from typing import NamedTuple

import numpy as np

from evolution.engine.arrays import IntArray
from evolution.engine.jit import kernel

SIDE = 4
FOUR_PROBABILITY = 0.1
FOUR_THRESHOLD = int(2**32 * FOUR_PROBABILITY)


class LineSlideResult(NamedTuple):
    """`ranks` and `destinations` have shape (lines, 4), and `points` has shape (lines,)."""

    ranks: IntArray
    points: IntArray
    # The index in its line that each tile moved to.
    destinations: IntArray


def slide_lines(lines: IntArray) -> LineSlideResult:
    """Slide each row of `lines` toward index 0. A tile merges at most once per move."""
    rows = np.arange(len(lines))
    ranks, destinations = np.zeros_like(lines), np.zeros_like(lines)
    filled_count, points, mergeable_rank = np.zeros((3, len(lines)), np.int64)
    for index in range(SIDE):
        rank = lines[:, index]
        present = rank > 0
        merges = present & (rank == mergeable_rank)
        destinations[:, index] = filled_count - merges
        ranks[rows[present], destinations[present, index]] = (rank + merges)[present]
        points += merges * (2 << rank)
        filled_count += present & ~merges
        mergeable_rank = np.where(present, rank * ~merges, mergeable_rank)
    return LineSlideResult(ranks, points, destinations)


@kernel
def sample_tile_spawn(empty_count: int, random_bits: np.uint64) -> tuple[int, int]:
    """Return (index among the empty cells, rank) of a new tile, from 64 random bits."""
    low, high = (
        np.int64(random_bits & np.uint64(0xFFFFFFFF)),
        np.int64(random_bits >> np.uint64(32)),
    )
    return int(high * empty_count >> 32), 2 if low < FOUR_THRESHOLD else 1
