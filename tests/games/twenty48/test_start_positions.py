import numpy as np
import pytest

from evolution.engine import random
from evolution.engine.network import Network, NetworkBatch, load_network
from evolution.engine.task import GenerationContext
from games.players import create_player
from games.twenty48 import rules
from games.twenty48.afterstate_value import build_lookup_tables
from games.twenty48.bitboard import compute_tile_sum, pack_board
from games.twenty48.presets import PRESETS
from games.twenty48.simulation import create_games
from games.twenty48.start_positions import sample_start_positions
from tests.support.arena import get_bundled_path

[PRESET] = [preset for preset in PRESETS if preset.name == "2048-deep"]


@pytest.fixture(scope="module")
def grandmaster():
    return load_network(get_bundled_path("2048", "grandmaster"))


def unpack_board(bits):
    return tuple(rules.TILES[int(bits) >> 4 * cell & 15] for cell in range(16))


def sample_tile_sums(network, count, max_sum):
    tables = build_lookup_tables(network.compiled)
    positions = sample_start_positions(tables, np.uint64(5), count, max_sum)
    return np.array([sum(unpack_board(position)) for position in positions])


def test_tile_sum_ignores_empty_cells():
    board = (0, 2, 4, 32768, 0, 0, 2, 1024) * 2
    assert compute_tile_sum(pack_board(board)) == sum(board)


def test_tile_sums_rise_evenly_to_the_maximum(grandmaster):
    excess = sample_tile_sums(grandmaster, 16, 16384) - np.arange(0, 16384, 1024)
    assert set(excess) <= {0, 2}


def test_positions_that_a_network_cannot_reach_are_empty_boards():
    sums = sample_tile_sums(load_network(get_bundled_path("2048", "novice")), 128, 32768)
    assert sums[1] >= 256
    assert not sums[64:].any()


def test_fitness_is_the_mean_score_from_the_start_positions(grandmaster):
    settings = PRESET.resolve({"games": 3, "max_start_sum": 15000})
    networks = NetworkBatch.from_networks([grandmaster])

    evaluation = PRESET.task.evaluate(networks, GenerationContext(settings, 7, 3))

    tables, player = build_lookup_tables(grandmaster.compiled), create_player(grandmaster)
    starts = sample_start_positions(tables, random.derive_key(7, "starts", 3), 3, 15000)
    keys = create_games(random.derive_key(7, "fitness", 3), range(3)).keys
    total_score = 0
    for start, key in zip(starts, keys, strict=True):
        board, draw_index = unpack_board(start), 2
        for index in range(1 if start else 2):
            board, _, _ = rules.add_tile(board, random.draw_bits(key, index))
        while rules.legal_actions(board):
            board, points, _ = rules.slide_board(board, player.move(board))
            board, _, _ = rules.add_tile(board, random.draw_bits(key, draw_index))
            total_score, draw_index = total_score + points, draw_index + 1
    assert max(unpack_board(starts[-1])) >= 4096
    assert evaluation.fitness[0] == total_score / 3


def test_network_without_finite_values_is_evaluated(grandmaster):
    links = grandmaster.links.copy()
    links["weight"] *= 1e30
    networks = NetworkBatch.from_networks(
        [Network(grandmaster.signature, grandmaster.nodes, links)]
    )
    settings = PRESET.resolve({"games": 4, "max_start_sum": 32768})
    assert PRESET.task.evaluate(networks, GenerationContext(settings, 1, 1)).fitness[0] > 0


def test_first_samples_around_an_ancestor_keep_most_of_its_strength(grandmaster):
    settings = PRESET.resolve({"population": 8, "games": 40, "sigma": 1})
    context = GenerationContext(settings, 1, 1)
    state = PRESET.algorithm.init(PRESET.task, context, grandmaster)
    _, population = PRESET.algorithm.step(state, PRESET.task, context)
    assert population.fitness[1:].mean() > 65_000
