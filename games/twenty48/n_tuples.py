"""The afterstate network's inputs: hand-designed features of an n-tuple of four cells.

A board has 17 n-tuples: 8 lines and 9 blocks of 2×2. The network has one output per tuple type. The
afterstate value is the sum over the n-tuples, each averaged over its symmetries.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evolution.engine.arrays import Float32Array, IntArray
from evolution.engine.jit.primitives import LANES
from evolution.engine.network import NetworkSignature
from games.twenty48.bitboard import MAX_RANK, SHIFTS, enumerate_lines

# Cells a, b, c, d run along a line, or round a block from its outermost cell.
CELLS = "abcd"
PAIRS = ("ab", "bc", "cd", "da")
DIAGONALS = ("ac", "bd")
TUPLE_TYPES = ("outer line", "inner line", "corner block", "edge block", "centre block")
OUTER_LINE, INNER_LINE, CORNER_BLOCK, EDGE_BLOCK, CENTRE_BLOCK = range(5)
TUPLE_TYPE_COUNT = len(TUPLE_TYPES)
RANK_COUNT = MAX_RANK + 1
TABLE_SIZE = RANK_COUNT**4

_ROTATIONS = ("abcd", "bcda", "cdab", "dabc")
# Per tuple type: the cell permutations that are equivalent under the board's symmetries.
_SYMMETRIES = (
    ("abcd", "dcba"),
    ("abcd", "dcba"),
    ("abcd", "adcb"),
    ("abcd", "badc"),
    (*_ROTATIONS, *(rotation[::-1] for rotation in _ROTATIONS)),
)


def compute_features(ranks: IntArray) -> dict[str, NDArray[np.generic]]:
    """Return each input by name for `ranks` (tuples, 4), scaled to the order of 1."""
    cell = dict(zip(CELLS, ranks.T, strict=True))
    difference = {pair: cell[pair[0]] - cell[pair[1]] for pair in PAIRS + DIAGONALS}
    both_occupied = {pair: (cell[pair[0]] > 0) & (cell[pair[1]] > 0) for pair in PAIRS + DIAGONALS}
    return {
        **{f"rank {x}": (cell[x] - 4) / 4 for x in CELLS},
        **{f"rank² {x}": (cell[x] / 8) ** 2 for x in CELLS},
        **{f"tile {x}": 2.0 ** cell[x] / 1024 for x in CELLS},
        **{f"empty {x}": cell[x] == 0 for x in CELLS},
        **{f"gap {pair}": abs(difference[pair]) / 4 for pair in PAIRS},
        **{f"tile gap {pair}": both_occupied[pair] * abs(difference[pair]) / 4 for pair in PAIRS},
        **{
            f"one apart {pair}": both_occupied[pair] & (abs(difference[pair]) == 1)
            for pair in PAIRS
        },
        **{f"order {pair}": both_occupied[pair] * np.sign(difference[pair]) for pair in PAIRS},
        **{
            f"equal {pair}": both_occupied[pair] & (difference[pair] == 0)
            for pair in PAIRS + DIAGONALS
        },
    }


SIGNATURE = NetworkSignature(
    "2048", tuple(compute_features(np.zeros((0, 4), np.int64))), TUPLE_TYPES
)
FEATURE_COUNT = len(SIGNATURE.inputs)


class NTupleConfigurations(NamedTuple):
    """All 65,536 rank combinations, sorted by maximum rank so that tables can be filled lazily."""

    # Each configuration's 16-bit code.
    codes: NDArray[np.uint16]
    # Shape (forward passes, inputs, LANES).
    inputs: Float32Array
    # Shape (configurations, 16): the index of each permutation in `_SYMMETRIES`, type by type.
    symmetry_indices: NDArray[np.uint16]


@cache
def get_configurations() -> NTupleConfigurations:
    """Return the cached configurations with their network inputs."""
    codes = enumerate_lines().max(axis=1).argsort(kind="stable")
    configurations, index_by_code = enumerate_lines()[codes], codes.argsort()
    inputs = np.array(list(compute_features(configurations).values()), np.float32)
    symmetry_indices = [
        index_by_code[_encode_permuted(configurations, tuple_type, symmetry)]
        for tuple_type, symmetries in enumerate(_SYMMETRIES)
        for symmetry in symmetries
    ]
    return NTupleConfigurations(
        codes.astype(np.uint16),
        np.ascontiguousarray(inputs.reshape(len(inputs), -1, LANES).swapaxes(0, 1)),
        np.array(symmetry_indices, np.uint16).T.copy(),
    )


def _encode_permuted(configurations: IntArray, tuple_type: int, symmetry: str) -> IntArray:
    """Return the codes after `symmetry`. A block is stored row-major: a, b, d, c."""
    stored = CELLS if tuple_type in (OUTER_LINE, INNER_LINE) else "abdc"
    ranks = configurations[:, [stored.index(cell) for cell in symmetry]]
    return np.asarray((ranks << SHIFTS).sum(axis=1))
