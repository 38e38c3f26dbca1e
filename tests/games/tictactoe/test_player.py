import json

import numpy as np
import pytest

from evolution.engine import InputError
from games.tictactoe import rules
from games.tictactoe.player import create_player
from tests.evolution.engine.support import make_network as probe_network
from tests.support.tictactoe import (
    AFTERSTATE_PRESET,
    LANGHOFF_PRESET,
    NONTERMINAL_BOARDS,
    encode_board,
    evolve_networks,
    make_constant_network,
)

BOARDS = NONTERMINAL_BOARDS[::23]


def test_moves_value_is_the_sum_over_the_afterstate_symmetries():
    network = evolve_networks(AFTERSTATE_PRESET, 1)[0]
    player = create_player(network)
    for board in BOARDS:
        expected = {}
        for cell, after in rules.get_successors(board).items():
            symmetric_boards = np.array(encode_board(after, rules.get_current_player(board)))[
                list(rules.SYMMETRIES),
            ]
            expected[cell] = network(symmetric_boards).sum()
        assert player.values(board) == pytest.approx(expected, abs=1e-4)


def test_values_are_invariant_under_board_symmetries():
    player = create_player(evolve_networks(AFTERSTATE_PRESET, 1)[0])
    for board in BOARDS:
        for symmetry in rules.SYMMETRIES:
            turned = player.values("".join(board[cell] for cell in symmetry))
            assert {symmetry[cell]: value for cell, value in turned.items()} == player.values(board)


def test_langhoffs_network_has_an_output_for_each_cell():
    network = evolve_networks(LANGHOFF_PRESET, 1)[0]
    player = create_player(network)
    for board in BOARDS:
        outputs = network(encode_board(board, rules.get_current_player(board)))
        assert player.values(board) == {cell: outputs[cell] for cell in rules.legal_actions(board)}


@pytest.mark.parametrize(
    "preset", [AFTERSTATE_PRESET, LANGHOFF_PRESET], ids=lambda preset: preset.name
)
def test_move_is_the_first_of_the_highest_valued(preset):
    player = create_player(evolve_networks(preset, 1)[0])
    for board in NONTERMINAL_BOARDS:
        values = player.values(board)
        assert player.move(board) == max(values, key=values.get)


def test_outputs_that_are_not_finite_still_give_legal_moves_and_json():
    player = create_player(
        make_constant_network(LANGHOFF_PRESET, [np.nan, -np.inf, -5, np.inf, *[np.nan] * 5])
    )
    assert [player.move(board) for board in (".........", "...X.....", "XOXO.....")] == [3, 2, 4]
    values = json.loads(json.dumps(player.values("........."), allow_nan=False))
    assert values["0"] == values["1"] < values["2"] < values["3"]


@pytest.mark.parametrize(
    ("board", "message"),
    [
        *((board, "nine characters") for board in ("X.O", "x.o......", "." * 10, None, ["."] * 9)),
        *((board, "is unreachable") for board in ("O........", "XX.......", "XXXOOO...")),
        *((board, "is over") for board in ("XXXOO....", "XOXXOOOXX")),
    ],
)
def test_invalid_or_terminal_board_is_rejected(board, message):
    player = create_player(make_constant_network(AFTERSTATE_PRESET, [0]))
    for method in (player.move, player.values):
        with pytest.raises(InputError, match=message):
            method(board)


def test_network_for_another_task_is_rejected():
    with pytest.raises(InputError, match="for the task 'probe'"):
        create_player(probe_network([]))
