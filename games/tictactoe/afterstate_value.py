"""Afterstate values: the sum of a network's outputs over a board's eight symmetries.

Only canonical positions are evaluated, so symmetric boards get bit-identical values.
"""

from functools import cache

import numpy as np

from evolution.engine.arrays import Float32Array
from evolution.engine.jit import kernel
from evolution.engine.jit.primitives import LANES, load, splat, store
from evolution.engine.network import CompiledNetworks, allocate_activations, forward_network
from games.tictactoe.graph import get_canonical_graph
from games.tictactoe.rules import CELL_COUNT, SYMMETRIES


def compute_afterstate_values(compiled: CompiledNetworks, network_count: int) -> Float32Array:
    """Return shape (networks, canonical positions), for the side that has just moved."""
    inputs = _get_symmetric_inputs()
    afterstate_values = np.empty((network_count, len(inputs), LANES), np.float32)
    _sum_outputs(compiled, allocate_activations(compiled), inputs, afterstate_values)
    return afterstate_values.reshape(network_count, -1)[:, : len(get_canonical_graph().mark_counts)]


@cache
def _get_symmetric_inputs() -> Float32Array:
    """Return the network inputs, of shape (blocks, symmetries, CELLS, LANES)."""
    boards = 0 - get_canonical_graph().inputs
    blocks = np.pad(boards, ((0, -len(boards) % LANES), (0, 0))).reshape(-1, LANES, CELL_COUNT)
    return np.ascontiguousarray(blocks[:, :, SYMMETRIES].transpose(0, 2, 3, 1))


@kernel
def _sum_outputs(
    compiled: CompiledNetworks,
    activations: Float32Array,
    inputs: Float32Array,
    afterstate_values: Float32Array,
) -> None:
    for network_index in range(len(afterstate_values)):
        for block in range(len(inputs)):
            total = splat(0)
            for symmetry in range(inputs.shape[1]):
                for cell in range(CELL_COUNT):
                    store(activations, cell, load(inputs[block, symmetry], cell))
                forward_network(compiled, network_index, activations)
                total = total + load(activations, CELL_COUNT)
            store(afterstate_values[network_index], block, total)
