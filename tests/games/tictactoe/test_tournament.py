from itertools import permutations

import numpy as np
import pytest

from evolution.engine import random
from evolution.engine.network import NetworkBatch
from evolution.engine.task import serial_map
from games.tictactoe import rules, solver, tournament
from games.tictactoe.graph import get_full_graph, get_position_indices
from games.tictactoe.player import create_player
from tests.support.tictactoe import LANGHOFF_PRESET, evolve_networks, make_constant_network

KEY = random.derive_key(7, "a test")
POINTS = {"X": (10, 0), "O": (0, 10), None: (1, 5)}


def select_optimal_move(board):
    first_move, free = (
        get_full_graph().starts[get_position_indices()[board]],
        rules.legal_actions(board),
    )
    return max(
        solver.get_optimal_actions(board),
        key=lambda c: random.draw_bits(KEY, first_move + free.index(c)),
    )


def play_reference_tournament(networks):
    players = [*(create_player(network).move for network in networks), select_optimal_move]
    points, moves = [0] * len(players), 0
    for x, o in permutations(range(len(players)), 2):
        board = rules.EMPTY_BOARD
        while not rules.is_terminal(board):
            board = rules.apply_action(
                board, players[x if rules.get_current_player(board) == "X" else o](board)
            )
            moves += 1
        points[x] += POINTS[rules.get_winner(board)][0]
        points[o] += POINTS[rules.get_winner(board)][1]
    return points[:-1], moves


def add_random_networks(networks, count):
    """Add random networks, so that one ply has more distinct positions than `LANES`."""
    preferences = np.random.default_rng(0).random((count, 9))
    return NetworkBatch.from_networks(
        [*networks, *(make_constant_network(LANGHOFF_PRESET, biases) for biases in preferences)]
    )


@pytest.mark.parametrize(("extra_count", "group_size"), [(0, 400), (0, 4), (60, 400)])
def test_fitness_is_the_points_from_playing_each_game_in_turn(extra_count, group_size, monkeypatch):
    monkeypatch.setattr(tournament, "GROUP_SIZE", group_size)
    networks = add_random_networks(evolve_networks(LANGHOFF_PRESET, 9), extra_count)
    evaluation = tournament.play_tournament(networks, KEY, serial_map)
    assert (evaluation.fitness.tolist(), evaluation.moves) == play_reference_tournament(networks)


def test_optimal_player_varies_its_play_and_never_loses():
    alone = evolve_networks(LANGHOFF_PRESET, 1)
    keys = [random.derive_key(seed, "a test") for seed in range(40)]
    results = [tournament.play_tournament(alone, key, serial_map) for key in keys]
    assert {result.fitness[0] for result in results} <= {0, 1, 5, 6}
    assert len({result.moves for result in results}) > 1


def test_large_population_plays_in_groups_of_bounded_size():
    sizes = []

    def recording_map(function, pairings):
        sizes.extend(len(pairing.x_networks) * len(pairing.o_networks) for pairing in pairings)
        return serial_map(function, pairings)

    tournament.play_tournament(
        evolve_networks(LANGHOFF_PRESET, 5).take(np.arange(1000) % 5), KEY, recording_map
    )
    assert sum(sizes) == 1000**2
    assert max(sizes) == tournament.GROUP_SIZE**2


def test_preset_has_the_published_settings():
    published = {
        "population": 50,
        "target_species": 8,
        "initial_connections": 0.25,
        "initial_hidden": 0,
        "add_node": 0.2,
        "add_connection": 0.1,
        "delete_node": 0.02,
        "delete_connection": 0.01,
        "mutate_weight": 0.6,
        "max_stagnation": 0,
        "fitness": "tournament",
        "refine_after": 0,
    }
    assert LANGHOFF_PRESET.settings.model_dump(include=set(published)) == published
