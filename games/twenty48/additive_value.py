"""The afterstate value of a `2048` network: the sum of one table entry for each n-tuple."""

import numpy as np

from evolution.engine.arrays import Float32Array
from evolution.engine.jit import kernel
from evolution.engine.jit.primitives import LANES, load, store
from evolution.engine.network import CompiledNetworks, forward_network
from games.twenty48.bitboard import Bits, get_line, swap_bits, transpose_board
from games.twenty48.n_tuples import (
    CENTRE_BLOCK,
    CORNER_BLOCK,
    EDGE_BLOCK,
    FEATURE_COUNT,
    INNER_LINE,
    OUTER_LINE,
    TABLE_SIZE,
    TUPLE_TYPE_COUNT,
    NTupleConfigurations,
)

# One table of `TABLE_SIZE` entries per tuple type, concatenated.
TABLE_SHAPE = (TUPLE_TYPE_COUNT * TABLE_SIZE,)


@kernel
def fill_value_tables(
    compiled: CompiledNetworks,
    network_index: int,
    configurations: NTupleConfigurations,
    activations: Float32Array,
    outputs: Float32Array,
    tables: Float32Array,
    first: int,
    stop: int,
) -> None:
    """Fill the entries of the configurations `first` to `stop`, averaged over their symmetries.

    `outputs` keeps the network's outputs for all configurations before `stop`.
    """
    codes, inputs, symmetry_indices = configurations
    for batch in range(first // LANES, (stop + LANES - 1) // LANES):
        for row in range(FEATURE_COUNT):
            store(activations, row, load(inputs[batch], row))
        forward_network(compiled, network_index, activations)
        for tuple_type in range(TUPLE_TYPE_COUNT):
            store(
                outputs,
                tuple_type * (TABLE_SIZE // LANES) + batch,
                load(activations, FEATURE_COUNT + tuple_type),
            )

    for index in range(first, stop):
        for tuple_type in range(TUPLE_TYPE_COUNT):
            count = 8 if tuple_type == CENTRE_BLOCK else 2
            total = np.float32(0)
            for symmetry in range(2 * tuple_type, 2 * tuple_type + count):
                total += outputs.flat[
                    Bits(tuple_type * TABLE_SIZE) + symmetry_indices[Bits(index), symmetry]
                ]
            tables[Bits(tuple_type * TABLE_SIZE) + codes[Bits(index)]] = total / np.float32(count)


@kernel
def compute_additive_value(board: Bits, tables: Float32Array) -> float:
    """Return the sum of the table entries of the 17 n-tuples of `board`."""
    transposed = transpose_board(board)
    # A block's code concatenates one byte from each of two rows, the outer row first.
    left, right = (
        _extract_blocks(board),
        _extract_blocks(swap_bits(board, 0x0F000F000F000F00, 4) >> Bits(8)),
    )
    middle, transposed_middle = (
        _extract_blocks(board >> Bits(4)),
        _extract_blocks(transposed >> Bits(4)),
    )
    return float(
        (_sum_line_values(board, tables) + _sum_line_values(transposed, tables))
        + (
            _sum_outer_tuples(left, CORNER_BLOCK, tables)
            + _sum_outer_tuples(right, CORNER_BLOCK, tables)
        )
        + (
            _sum_outer_tuples(middle, EDGE_BLOCK, tables)
            + _sum_outer_tuples(transposed_middle, EDGE_BLOCK, tables)
        )
        + _look_up_value(tables, CENTRE_BLOCK, get_line(middle, 1))
    )


@kernel
def _extract_blocks(board: Bits) -> Bits:
    """Pack the top, middle and vertically flipped bottom block of the first two columns."""
    cells = board & Bits(0x00FF00FF00FF00FF)
    return (
        (cells | cells >> Bits(8)) & Bits(0xFFFFFFFF)
        | cells & Bits(0xFF << 48)
        | cells >> Bits(32) << Bits(56)
    )


@kernel
def _sum_outer_tuples(blocks: Bits, tuple_type: int, tables: Float32Array) -> np.float32:
    return _look_up_value(tables, tuple_type, get_line(blocks, 0)) + _look_up_value(
        tables, tuple_type, get_line(blocks, 3)
    )


@kernel
def _sum_line_values(board: Bits, tables: Float32Array) -> np.float32:
    inner = _look_up_value(tables, INNER_LINE, get_line(board, 1)) + _look_up_value(
        tables, INNER_LINE, get_line(board, 2)
    )
    return _sum_outer_tuples(board, OUTER_LINE, tables) + inner


@kernel
def _look_up_value(tables: Float32Array, tuple_type: int, code: Bits) -> np.float32:
    return np.float32(tables[Bits(tuple_type * TABLE_SIZE) + code])
