"""The afterstate value of a `2048-deep` network, which has two layers.

The first layer maps an n-tuple to `CHANNEL_COUNT` numbers for each tuple type. For each of the
board's 8 symmetries, the channels of the five n-tuples along its top side are added, and all
but the first are rectified. The second layer weights each channel's total over the symmetries.

The tables hold 16-bit fixed-point numbers, because a move's time is mostly cache misses.
"""

import numpy as np

from evolution.engine.arrays import Float32Array, Float64Array, Int16Array
from evolution.engine.jit import inlined, kernel
from evolution.engine.jit.primitives import (
    LANES,
    SHORT_VECTOR_SIZE,
    Lanes,
    ShortVector,
    convert_to_float,
    convert_to_int16,
    floor,
    load,
    load_column,
    load_int16,
    maximum,
    minimum,
    splat,
    store,
    store_int16,
    sum_elements,
)
from evolution.engine.network import CompiledNetworks, NetworkSignature, forward_network
from games.twenty48 import n_tuples
from games.twenty48.bitboard import Bits, Boards, get_line
from games.twenty48.n_tuples import (
    CENTRE_BLOCK,
    CORNER_BLOCK,
    EDGE_BLOCK,
    FEATURE_COUNT,
    INNER_LINE,
    OUTER_LINE,
    TABLE_SIZE,
    TUPLE_TYPE_COUNT,
    TUPLE_TYPES,
    NTupleConfigurations,
)
from games.twenty48.side_codes import SideCodes, encode_sides

CHANNEL_COUNT = SHORT_VECTOR_SIZE
_CHANNELS = range(1, CHANNEL_COUNT + 1)
SIGNATURE = NetworkSignature(
    "2048-deep",
    (*n_tuples.SIGNATURE.inputs, *(f"channel {channel}" for channel in _CHANNELS)),
    (*(f"{name} {channel}" for name in TUPLE_TYPES for channel in _CHANNELS), "value"),
)
INPUT_COUNT = len(SIGNATURE.inputs)
# Rows of the network's activations.
CENTRE_ROW = INPUT_COUNT + CENTRE_BLOCK * CHANNEL_COUNT
VALUE_ROW = INPUT_COUNT + len(SIGNATURE.outputs) - 1

# An entry is two rows: the n-tuple's channels, and those of its mirror image.
# The last two rows hold the second layer's weights, and the lower bound of each channel's sum.
WEIGHT_ROW = 2 * TUPLE_TYPE_COUNT * TABLE_SIZE
BOUND_ROW = WEIGHT_ROW + 1
TABLE_SHAPE = (BOUND_ROW + 1, CHANNEL_COUNT)
# The centre block occurs in all 8 symmetries, and every other n-tuple in 2.
CENTRE_SCALE = 2 / 8
# The fixed-point representation of 1, in a channel and in a weight.
CHANNEL_SCALE, WEIGHT_SCALE = 4, 128
VALUE_SCALE = CHANNEL_SCALE * WEIGHT_SCALE
# The sum of one entry of each type cannot overflow.
MAX_ENTRY = (2**15 - 1) // TUPLE_TYPE_COUNT


@kernel
def fill_channel_tables(
    compiled: CompiledNetworks,
    network_index: int,
    configurations: NTupleConfigurations,
    activations: Float32Array,
    tables: Int16Array,
    first: int,
    stop: int,
) -> None:
    """Fill the second layer's weights, and the entries of the configurations `first` to `stop`."""
    _fill_weights(compiled, network_index, activations, tables)
    codes, inputs, symmetry_indices = configurations
    for batch in range(first // LANES, (stop + LANES - 1) // LANES):
        for row in range(FEATURE_COUNT):
            store(activations, row, load(inputs[batch], row))
        forward_network(compiled, network_index, activations)
        for row in range(INPUT_COUNT, VALUE_ROW):
            scale = CHANNEL_SCALE * (CENTRE_SCALE if row >= CENTRE_ROW else 1)
            store(activations, row, _quantize_lanes(load(activations, row) * scale))
        for lane in range(LANES):
            index = Bits(batch * LANES + lane)
            # Every block is mirrored as an edge block is.
            line_code, block_code = (
                Bits(codes[symmetry_indices[index, 2 * OUTER_LINE]]),
                Bits(codes[symmetry_indices[index, 2 * EDGE_BLOCK]]),
            )
            mirrored_line_code, mirrored_block_code = (
                Bits(codes[symmetry_indices[index, 2 * OUTER_LINE + 1]]),
                Bits(codes[symmetry_indices[index, 2 * EDGE_BLOCK + 1]]),
            )
            for tuple_type in range(TUPLE_TYPE_COUNT):
                first_row = INPUT_COUNT + tuple_type * CHANNEL_COUNT
                channels = convert_to_int16(load_column(activations, first_row, lane))
                is_line = tuple_type <= INNER_LINE
                code = line_code if is_line else block_code
                mirrored_code = mirrored_line_code if is_line else mirrored_block_code
                store_int16(tables, _get_row(tuple_type, code), channels)
                store_int16(tables, _get_row(tuple_type, mirrored_code) + 1, channels)


@inlined
def _quantize_lanes(lanes: Lanes) -> Lanes:
    """Round to the nearest integer from -`MAX_ENTRY` to `MAX_ENTRY`."""
    return minimum(maximum(floor(lanes + 0.5), -MAX_ENTRY), MAX_ENTRY)


@kernel
def _fill_weights(
    compiled: CompiledNetworks, network_index: int, activations: Float32Array, tables: Int16Array
) -> None:
    """Store the change of the "value" output when each channel input alone goes from 0 to 1."""
    for row in range(INPUT_COUNT):
        store(activations, row, splat(0))
    for channel in range(CHANNEL_COUNT):
        activations[FEATURE_COUNT + channel, channel] = 1
    forward_network(compiled, network_index, activations)
    changes = load(activations, VALUE_ROW) - activations[VALUE_ROW, CHANNEL_COUNT]
    store(activations, VALUE_ROW, _quantize_lanes(changes * WEIGHT_SCALE))
    for channel in range(CHANNEL_COUNT):
        weight = activations[VALUE_ROW, channel]
        tables[WEIGHT_ROW, channel] = 0 if np.isnan(weight) else weight
        tables[BOUND_ROW, channel] = 0 if channel else -(2**15)
        activations[FEATURE_COUNT + channel, channel] = 0


@kernel
def compute_deep_value(board: Bits, tables: Int16Array) -> float:
    """Return the second layer's weighted sum of the channels' totals."""
    return _evaluate_codes(encode_sides(board), tables)


@kernel
def compute_deep_values(
    boards: Boards, count: int, tables: Int16Array, codes: Boards, values: Float64Array
) -> None:
    """Fill `values` for the first `count` boards. `codes` is scratch, of shape (6, boards).

    Encoding has a loop of its own, which the compiler vectorizes.
    """
    for i in range(count):
        codes[0, i], codes[1, i], codes[2, i], codes[3, i], codes[4, i], codes[5, i] = encode_sides(
            boards[i]
        )
    for i in range(count):
        values[i] = _evaluate_codes(
            (codes[0, i], codes[1, i], codes[2, i], codes[3, i], codes[4, i], codes[5, i]), tables
        )


@inlined
def _evaluate_codes(codes: SideCodes, tables: Int16Array) -> float:
    totals = (_pool_side(codes, 0, tables) + _pool_side(codes, 1, tables)) + (
        _pool_side(codes, 2, tables) + _pool_side(codes, 3, tables)
    )
    weights = convert_to_float(load_int16(tables, WEIGHT_ROW))
    return float(sum_elements(totals * weights)) / VALUE_SCALE


@inlined
def _pool_side(codes: SideCodes, side: int, tables: Int16Array) -> ShortVector:
    """Return the rectified channel sums of one side of the board, plus those of its mirror."""
    outer = _get_row(OUTER_LINE, get_line(codes[0], side))
    inner = _get_row(INNER_LINE, get_line(codes[1], side))
    edge = _get_row(EDGE_BLOCK, get_line(codes[2], side))
    centre = _get_row(CENTRE_BLOCK, get_line(codes[3], side))
    first_corner = _get_row(CORNER_BLOCK, get_line(codes[4], side))
    second_corner = _get_row(CORNER_BLOCK, get_line(codes[5], side))
    sums = (
        (load_int16(tables, outer) + load_int16(tables, inner))
        + (load_int16(tables, edge) + load_int16(tables, centre))
        + load_int16(tables, first_corner)
    )
    mirror_sums = (
        (load_int16(tables, outer + 1) + load_int16(tables, inner + 1))
        + (load_int16(tables, edge + 1) + load_int16(tables, centre + 1))
        + load_int16(tables, second_corner + 1)
    )
    bounds = load_int16(tables, BOUND_ROW)
    return convert_to_float(maximum(sums, bounds)) + convert_to_float(maximum(mirror_sums, bounds))


@kernel
def _get_row(tuple_type: int, code: Bits) -> int:
    return int(2 * (tuple_type * TABLE_SIZE + np.int64(code)))
