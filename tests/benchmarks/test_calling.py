"""Calling a network from Python, against `activate` on the same network in neat-python.

Each library gets its inputs in its native type, and neither caches results.
"""

import time
import timeit

import numpy as np
import pytest
from neat.activations import sigmoid_activation
from neat.aggregations import sum_aggregation
from neat.nn import FeedForwardNetwork

from evolution.engine.layered import build_layered_network, count_parameters, replace_parameters
from evolution.engine.network import NetworkSignature
from games.players import load_player
from tests.support.arena import get_bundled_path

# neat-python's sigmoid has this steepness built in.
STEEPNESS = 5
BATCH_SIZE = 1000


def build_equivalent_networks(inputs, widths, outputs):
    template = build_layered_network(
        NetworkSignature("timed", ("in",) * inputs, ("out",) * outputs), widths
    )
    template.nodes["steepness"] = STEEPNESS
    network = replace_parameters(
        template, np.random.default_rng(0).normal(0, 0.3, count_parameters(template))
    )
    neurons = []
    for node in np.roll(network.nodes, -outputs):
        links = network.links[network.links["target"] == node["id"]][["source", "weight"]].tolist()
        functions = sigmoid_activation, sum_aggregation
        neurons.append((int(node["id"]), *functions, float(node["bias"]), 1.0, links))
    node_ids = list(range(inputs)), list(range(inputs, inputs + outputs))
    return network, FeedForwardNetwork(*node_ids, neurons)


def measure_microseconds(call, call_count):
    """Return the best CPU time per call. Wall time under load would penalize the longer call."""
    seconds = timeit.repeat(call, timer=time.process_time, number=call_count, repeat=15)
    return min(seconds) / call_count * 1e6


@pytest.mark.parametrize("shape", [(2, [], 1), (2, [2], 1), (8, [6], 4), (24, [32], 4)], ids=str)
def test_call_time_against_activate(shape):
    network, peer_network = build_equivalent_networks(*shape)
    batch = np.random.default_rng(1).random((BATCH_SIZE, shape[0]))
    rows = batch.tolist()
    assert network(batch) == pytest.approx(np.array([*map(peer_network.activate, rows)]), abs=1e-5)

    row = rows[0]
    workloads = {
        "one input": (lambda: network(row), lambda: peer_network.activate(row), 500),
        f"{BATCH_SIZE} inputs": (
            lambda: network(batch),
            lambda: [*map(peer_network.activate, rows)],
            1,
        ),
    }
    for workload, (our_call, peer_call, call_count) in workloads.items():
        our_time, peer_time = (
            measure_microseconds(our_call, call_count),
            measure_microseconds(peer_call, call_count),
        )
        print(
            f"\n{network.link_count} links, {workload}: {our_time:.2f} µs against"
            f" {peer_time:.2f} µs, {peer_time / our_time:.1f}× as fast",
            end="",
        )
        # A single call to the smallest network takes about as long in both libraries.
        assert our_time < 1.5 * peer_time


@pytest.mark.parametrize(
    ("game", "depth", "board"),
    [
        ("tictactoe", 1, "X.O......"),
        *(("2048", n, [2, 4, 8, 16, 0, 2, 4, 8] * 2) for n in (1, 2, 3)),
    ],
)
def test_player_load_and_move_time(game, depth, board):
    def load_and_move():
        player = load_player(get_bundled_path(game, "master"), depth)
        return player, player.move(board)

    player, action = load_and_move()
    load_ms, move_us = (
        measure_microseconds(load_and_move, 1) / 1000,
        measure_microseconds(lambda: player.move(board), 20),
    )
    print(f"\n{game}, depth {depth}: loading {load_ms:.1f} ms, a move {move_us:.0f} µs", end="")
    assert action in player.values(board)
