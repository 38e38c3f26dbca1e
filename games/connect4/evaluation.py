"""The evaluation function: the sum of a network's values for each line of four and for the threats.

The network is run once on every possible input, and the search reads the resulting table.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from evolution.engine.arrays import Float32Array, IntArray
from evolution.engine.jit import kernel
from evolution.engine.network import NetworkBatch, NetworkSignature
from games.connect4.bitboard import count_cells, find_winning_cells
from games.connect4.lines import LINE_ENTRY_COUNT, LINE_INPUTS, Int32Array, encode_line_states
from games.connect4.threats import THREAT_INPUTS, THREAT_SUMMARIES, get_threat_index

SIGNATURE = NetworkSignature("connect4", LINE_INPUTS + THREAT_INPUTS, ("line", "threats"))

TABLE_SIZE = LINE_ENTRY_COUNT + len(THREAT_SUMMARIES)
# The mean magnitude to which line values are scaled, since a network's own scale is arbitrary.
LINE_UNIT = 1000
# A board has one threat summary and dozens of lines, so the summary's output has more weight.
THREAT_WEIGHT = 3
MAX_ENTRY_VALUE = 1000 * LINE_UNIT


class TableEncoding(NamedTuple):
    """Maps rows of network inputs to the entries of a table."""

    # Shape (rows, inputs): the distinct line states, then THREAT_SUMMARIES.
    inputs: Float32Array
    # Shape (LINE_ENTRY_COUNT,), as `encode_line_states` returns them.
    row_indices: IntArray
    signs: Int32Array


@cache
def get_table_encoding() -> TableEncoding:
    """Return every row of inputs. A row has zeros for the inputs of the other kind."""
    line_rows, row_indices, signs = encode_line_states()
    inputs = np.zeros((len(line_rows) + len(THREAT_SUMMARIES), len(SIGNATURE.inputs)), np.float32)
    inputs[: len(line_rows), : len(LINE_INPUTS)] = line_rows
    inputs[len(line_rows) :, len(LINE_INPUTS) :] = THREAT_SUMMARIES
    return TableEncoding(inputs, np.array(row_indices), np.array(signs, np.int32))


def compute_tables(networks: NetworkBatch) -> Int32Array:
    """Return the values for the first player, in shape (networks, TABLE_SIZE)."""
    inputs, row_indices, signs = get_table_encoding()
    outputs = np.nan_to_num(networks.predict(inputs)).astype(np.float64)
    line_rows, threat_rows = np.split(outputs, [-len(THREAT_SUMMARIES)], axis=1)
    magnitudes = np.abs(line_rows[:, :, 0]).mean(axis=1, keepdims=True)
    scales = LINE_UNIT / np.where(magnitudes, magnitudes, 1)
    # A board without threats is the zero point, so that an even position is worth a draw.
    threat_outputs = THREAT_WEIGHT * (threat_rows[:, :, 1] - threat_rows[:, :1, 1])
    line_values, threat_values = (
        np.rint(scales * values).clip(-MAX_ENTRY_VALUE, MAX_ENTRY_VALUE).astype(np.int32)
        for values in (line_rows[:, :, 0], threat_outputs)
    )
    return np.hstack([line_values.take(row_indices, axis=1) * signs, threat_values])


def create_constant_table() -> Int32Array:
    """Return the table that gives every board the value 0."""
    return np.zeros(TABLE_SIZE, np.int32)


@kernel
def evaluate_threats(table: Int32Array, mover: int, occupied: int) -> int:
    """Return the threats' value for the player who moved last, whose discs are `mover`."""
    own = find_winning_cells(mover) & ~occupied
    opposing = find_winning_cells(mover ^ occupied) & ~occupied
    if count_cells(occupied) & 1:
        return int(table[LINE_ENTRY_COUNT + get_threat_index(own, opposing)])
    return -int(table[LINE_ENTRY_COUNT + get_threat_index(opposing, own)])
