"""Langhoff's fitness (§5.1): a double round robin that includes an optimal player.

All games advance one ply at a time, so a network evaluates its distinct positions in one batch.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evolution.engine.arrays import Float32Array, Float64Array
from evolution.engine.jit import kernel
from evolution.engine.jit.primitives import LANES
from evolution.engine.network import (
    CompiledNetworks,
    NetworkBatch,
    allocate_activations,
    forward_network,
)
from evolution.engine.random import draw_bits
from evolution.engine.task import Evaluation, MapFunction
from games.tictactoe.graph import ROOT, GameGraph, get_full_graph
from games.tictactoe.policy import select_move
from games.tictactoe.rules import CELL_COUNT

WIN_POINTS, X_DRAW_POINTS, O_DRAW_POINTS = 10, 1, 5
# Larger populations are split into groups, which bounds memory and cancellation latency.
GROUP_SIZE = 400
UNCACHED = -1

PositionArray = NDArray[np.int16]


class GroupPairing(NamedTuple):
    """Two groups, possibly the same, in which every X network plays every O network."""

    x_networks: NetworkBatch
    o_networks: NetworkBatch
    is_same_group: bool


def play_tournament(
    networks: NetworkBatch, key: np.uint64, map_function: MapFunction
) -> Evaluation:
    """Return each network's points. `key` seeds the optimal player's tie-breaking."""
    groups = networks.split(GROUP_SIZE)
    fitness, move_count = np.zeros(len(networks)), 0
    group_fitness = [
        fitness[first : first + GROUP_SIZE] for first in range(0, len(fitness), GROUP_SIZE)
    ]
    for x_networks, x_fitness in zip(groups, group_fitness, strict=True):
        pairings = [
            GroupPairing(x_networks, o_networks, x_networks is o_networks) for o_networks in groups
        ]
        results = map_function(partial(_play_pairing, key), pairings)
        for o_fitness, (x_points, o_points, pairing_move_count) in zip(
            group_fitness, results, strict=True
        ):
            x_fitness += x_points
            o_fitness += o_points
            move_count += pairing_move_count
    return Evaluation(fitness, move_count)


def _play_pairing(key: np.uint64, pairing: GroupPairing) -> tuple[Float64Array, Float64Array, int]:
    graph, (x_networks, o_networks, is_same_group) = get_full_graph(), pairing
    x_compiled = x_networks.compile()
    o_compiled = x_compiled if is_same_group else o_networks.compile()
    activations = max(allocate_activations(x_compiled), allocate_activations(o_compiled), key=len)
    # Each game's position. The last row and the last column are the optimal player's.
    games = np.full((len(x_networks) + 1, len(o_networks) + 1), ROOT, np.int16)
    successors = np.arange(len(graph.mark_counts), dtype=np.int16)
    successors[: graph.nonterminal_count] = UNCACHED
    pending = np.empty(max(games.shape), np.int16)
    for ply in range(CELL_COUNT):
        _play_ply(
            graph,
            o_compiled if ply % 2 else x_compiled,
            activations,
            games,
            successors,
            pending,
            key,
        )
        games = games.T.copy()
    x_points, o_points = np.zeros(len(x_networks) + 1), np.zeros(len(o_networks) + 1)
    move_count = _add_points(graph, games.T, is_same_group, x_points, o_points)
    return x_points[:-1], o_points[:-1], move_count


@kernel
def _play_ply(
    graph: GameGraph,
    compiled: CompiledNetworks,
    activations: Float32Array,
    games: PositionArray,
    successors: PositionArray,
    pending: PositionArray,
    key: np.uint64,
) -> None:
    """Advance all games by one move of their row's player.

    `successors` caches that player's moves, and maps a terminal position to itself.
    """
    for player in range(len(games)):
        row, count = games[player], 0
        for game in range(len(row)):
            pending[count] = position = row[game]
            count += successors[position] == UNCACHED
            successors[position] = position
        if player < len(games) - 1:
            _select_network_moves(
                graph,
                compiled,
                player,
                activations,
                pending[:count],
                successors,
            )
        else:
            _select_optimal_moves(graph, key, pending[:count], successors)
        for game in range(len(row)):
            row[game] = successors[row[game]]
        for position in pending[:count]:
            successors[position] = UNCACHED


@kernel
def _select_network_moves(
    graph: GameGraph,
    compiled: CompiledNetworks,
    network_index: int,
    activations: Float32Array,
    pending: PositionArray,
    successors: PositionArray,
) -> None:
    for first in range(0, len(pending), LANES):
        batch = pending[first : first + LANES]
        for lane in range(len(batch)):
            for cell in range(CELL_COUNT):
                activations[cell, lane] = graph.inputs[batch[lane], cell]
        forward_network(compiled, network_index, activations)
        for lane in range(len(batch)):
            move = select_move(graph, batch[lane], activations[CELL_COUNT:, lane], graph.cells)
            successors[batch[lane]] = graph.targets[move]


@kernel
def _select_optimal_moves(
    graph: GameGraph, key: np.uint64, pending: PositionArray, successors: PositionArray
) -> None:
    for position in pending:
        max_random_value = np.uint64(0)
        for move in range(graph.starts[position], graph.starts[position + 1]):
            if graph.is_optimal[move] and draw_bits(key, move) >= max_random_value:
                max_random_value, successors[position] = draw_bits(key, move), graph.targets[move]


@kernel
def _add_points(
    graph: GameGraph,
    games: PositionArray,
    is_same_group: bool,
    x_points: Float64Array,
    o_points: Float64Array,
) -> int:
    """Add each game's result to `x_points` and `o_points`, and return the total move count."""
    # A network plays the optimal player only in its own group's pairing, and never plays itself.
    excluded_count, move_count = int(not is_same_group), 0
    for x in range(len(x_points) - excluded_count):
        for o in range(len(o_points) - excluded_count):
            if x != o or not is_same_group:
                mark_counts, won = graph.mark_counts[games[x, o]], int(graph.is_won[games[x, o]])
                x_points[x] += won * WIN_POINTS * (mark_counts & 1) + (1 - won) * X_DRAW_POINTS
                o_points[o] += won * WIN_POINTS * (~mark_counts & 1) + (1 - won) * O_DRAW_POINTS
                move_count += mark_counts
    return move_count
