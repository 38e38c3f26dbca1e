"""Afterstate values from lookup tables that cache a network's outputs for each n-tuple.

The tables of a `2048` network have one dimension, and those of a `2048-deep` network two. Numba
resolves `tables.ndim` at compile time, so the policies and the search serve both at no cost.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evolution.engine.arrays import Float32Array, Float64Array, allocate_aligned
from evolution.engine.jit import kernel
from evolution.engine.jit.primitives import LANES
from evolution.engine.network import CompiledNetworks, allocate_activations
from games.twenty48 import additive_value, deep_value
from games.twenty48.additive_value import compute_additive_value, fill_value_tables
from games.twenty48.bitboard import Bits, Boards, SlideTable, compute_afterstates
from games.twenty48.deep_value import compute_deep_value, compute_deep_values, fill_channel_tables
from games.twenty48.n_tuples import (
    RANK_COUNT,
    TABLE_SIZE,
    TUPLE_TYPE_COUNT,
    NTupleConfigurations,
    get_configurations,
)
from games.twenty48.rules import RANKS, WINNING_TILE

# float32 for `2048`, and int16 for `2048-deep`.
LookupTables = NDArray[Any]


class LookupTableBuffers(NamedTuple):
    """The scratch arrays for filling lookup tables."""

    configurations: NTupleConfigurations
    activations: Float32Array
    # The outputs of a `2048` network, in rows of `LANES`.
    outputs: Float32Array


def allocate_tables(compiled: CompiledNetworks) -> tuple[LookupTables, LookupTableBuffers]:
    """Return unfilled tables, and buffers that fit every network of `compiled`."""
    if compiled.input_count == deep_value.INPUT_COUNT:
        tables = allocate_aligned(deep_value.TABLE_SHAPE, np.int16)
    else:
        tables = allocate_aligned(additive_value.TABLE_SHAPE)
    outputs = np.empty(additive_value.TABLE_SHAPE, np.float32).reshape(-1, LANES)
    return tables, LookupTableBuffers(get_configurations(), allocate_activations(compiled), outputs)


def build_lookup_tables(compiled: CompiledNetworks) -> LookupTables:
    """Return the complete tables of network 0 of `compiled`."""
    tables, buffers = allocate_tables(compiled)
    extend_lookup_tables(compiled, 0, tables, buffers, 0, RANK_COUNT)
    return tables


def compute_tuple_value_std(tables: LookupTables) -> float:
    """Return the standard deviation of an n-tuple's value over tiles up to 2048, averaged by type.

    For a `2048-deep` network that value leaves out the rectifier.
    """
    codes = get_configurations().codes[: (RANKS[WINNING_TILE] + 1) ** 4]
    with np.errstate(all="ignore"):
        if tables.ndim == 1:
            values = tables.reshape(TUPLE_TYPE_COUNT, TABLE_SIZE)[:, codes]
        else:
            entries = tables[: deep_value.WEIGHT_ROW].reshape(TUPLE_TYPE_COUNT, TABLE_SIZE, 2, -1)
            weights = tables[deep_value.WEIGHT_ROW] / deep_value.VALUE_SCALE
            values = (entries[:, codes] @ weights).sum(axis=2)
        return float(values.std(axis=1, dtype=float).mean())


@kernel
def extend_lookup_tables(
    compiled: CompiledNetworks,
    network_index: int,
    tables: LookupTables,
    buffers: LookupTableBuffers,
    filled_rank_count: int,
    target_rank_count: int,
) -> None:
    """Extend the tables from ranks < `filled_rank_count` to ranks < `target_rank_count`."""
    configurations, activations, outputs = buffers
    first, stop = filled_rank_count**4, target_rank_count**4
    if tables.ndim == 1:
        fill_value_tables(
            compiled, network_index, configurations, activations, outputs, tables, first, stop
        )
    else:
        fill_channel_tables(
            compiled, network_index, configurations, activations, tables, first, stop
        )


@kernel
def compute_afterstate_value(board: Bits, tables: LookupTables) -> float:
    """Return the network's value of `board`. Higher is better."""
    if tables.ndim == 1:
        return compute_additive_value(board, tables)
    return compute_deep_value(board, tables)


@kernel
def select_best_afterstates(
    board: Bits, tables: LookupTables, slide_table: SlideTable
) -> tuple[Bits, Bits]:
    """Return the afterstates of the best and the second best legal move, or 0 for a missing one."""
    best = second = Bits(0)
    best_value = second_value = -np.inf
    for afterstate in compute_afterstates(board, slide_table)[0]:
        if afterstate == board:
            continue
        value = compute_afterstate_value(afterstate, tables)
        if value > best_value:
            second, second_value = best, best_value
            best, best_value = afterstate, value
        elif value > second_value:
            second, second_value = afterstate, value
    return best, second


@kernel
def compute_afterstate_values(
    boards: Boards, count: int, tables: LookupTables, codes: Boards, values: Float64Array
) -> None:
    """Fill `values` for the first `count` boards, faster than one by one. `codes` is scratch."""
    if tables.ndim == 1:
        for index in range(count):
            values[index] = compute_additive_value(boards[index], tables)
    else:
        compute_deep_values(boards, count, tables, codes, values)
