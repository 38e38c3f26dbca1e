import json

import pytest

from games.tictactoe import rules, solver
from games.tictactoe.baselines import BASELINES
from games.tictactoe.player import create_player
from tests.support.tictactoe import (
    AFTERSTATE_PRESET,
    LANGHOFF_PRESET,
    NONTERMINAL_BOARDS,
    compute_win_probability,
    count_winners,
    evolve_networks,
    find_winning_cells,
    get_opponent,
    make_constant_network,
)


@pytest.mark.parametrize(
    ("preset", "network"),
    [
        pytest.param(
            AFTERSTATE_PRESET, lambda: evolve_networks(AFTERSTATE_PRESET, 1)[0], id="rating boards"
        ),
        pytest.param(
            LANGHOFF_PRESET, lambda: evolve_networks(LANGHOFF_PRESET, 1)[0], id="scoring cells"
        ),
        pytest.param(
            AFTERSTATE_PRESET,
            lambda: make_constant_network(AFTERSTATE_PRESET, [1]),
            id="nothing but ties",
        ),
    ],
)
def test_metrics_match_exhaustive_play(preset, network):
    network = network()
    move = create_player(network).move
    as_x, as_o = count_winners(move, "X"), count_winners(move, "O")
    lost, games = as_x["O"] + as_o["X"], as_x.total() + as_o.total()
    chances = [compute_win_probability(lambda board: [move(board)], side) for side in "XO"]

    assessment = preset.task.assess(network)

    assert assessment.metrics == {
        "games_lost": lost,
        "games_possible": games,
        "wrong_positions": sum(
            move(board) not in solver.get_optimal_actions(board) for board in NONTERMINAL_BOARDS
        ),
        "beats_random": pytest.approx(sum(chances) / 2),
    }
    assert assessment.score == pytest.approx(100 * (games - lost) / games)
    assert lost > 0
    assert not assessment.solved


def test_random_reference_has_the_known_metrics():
    metrics = BASELINES["Random"]().metrics
    assert metrics["games_possible"] == 2 * 255_168
    assert metrics["games_lost"] == 131_184 + 77_904
    assert metrics["beats_random"] == pytest.approx((737 + 363) / 1260 / 2)


def test_simple_reference_wins_or_else_blocks():
    def list_moves(board):
        side = rules.get_current_player(board)
        forced_cells = find_winning_cells(board, side) or find_winning_cells(
            board, get_opponent(side)
        )
        return forced_cells or rules.legal_actions(board)

    chances = [compute_win_probability(list_moves, side) for side in "XO"]
    assert BASELINES["Win or block"]().metrics["beats_random"] == pytest.approx(sum(chances) / 2)


@pytest.mark.parametrize(
    "preset", [AFTERSTATE_PRESET, LANGHOFF_PRESET], ids=lambda preset: preset.name
)
def test_visualization_data_contains_the_players_own_values_and_moves(preset):
    network = evolve_networks(preset, 1)[0]
    player = create_player(network)
    boards = json.loads(json.dumps(preset.task.get_visualization_data(network)))["boards"]
    assert len(boards) == 6
    for shown in boards:
        values = {cell: value for cell, value in enumerate(shown["values"]) if value is not None}
        assert values == player.values(shown["board"])
        assert shown["move"] == player.move(shown["board"])
