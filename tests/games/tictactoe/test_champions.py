import json
import shlex

import pytest
from django.core.management import call_command

from evolution.engine import load_network
from games.players import load_player
from games.tictactoe import rules, solver
from games.tictactoe.baselines import BASELINES
from tests.support.tictactoe import (
    AFTERSTATE_PRESET,
    NONTERMINAL_BOARDS,
    count_winners,
    enumerate_games,
    find_winning_cells,
    get_champion_path,
    get_opponent,
)


def load_policy(level):
    return load_player(get_champion_path(level)).move


def collect_visited_positions(move):
    return {
        board
        for side in "XO"
        for game in enumerate_games(move, side)
        for board in game[:-1]
        if rules.get_current_player(board) == side
    }


def play_opposite_corners(move):
    """The last board when X takes two opposite corners, and then only wins or blocks."""
    board, plan = rules.EMPTY_BOARD, [0, 8]
    while not rules.is_terminal(board):
        urgent = find_winning_cells(board, "X") or find_winning_cells(board, "O")
        free = rules.legal_actions(board)
        cell = next(cell for cell in urgent + plan + free if cell in free)
        board = rules.apply_action(
            board, cell if rules.get_current_player(board) == "X" else move(board)
        )
    return board


@pytest.mark.parametrize("level", ["novice", "club", "master"])
def test_champion_takes_every_win_that_a_game_offers(level):
    move = load_policy(level)
    for board in collect_visited_positions(move):
        if wins := find_winning_cells(board, rules.get_current_player(board)):
            assert move(board) in wins


def test_novice_loses_to_a_simple_fork():
    move = load_policy("novice")
    board = rules.EMPTY_BOARD
    for corner in (0, 8):
        board = rules.apply_action(board, corner)
        board = rules.apply_action(board, move(board))
    (forced,) = find_winning_cells(board, "O")
    assert len(find_winning_cells(rules.apply_action(board, forced), "X")) == 2
    assert rules.get_winner(play_opposite_corners(move)) == "X"


def test_novice_can_be_beaten_on_either_side():
    assert count_winners(load_policy("novice"), "X")["O"] > 0
    assert count_winners(load_policy("novice"), "O")["X"] > 0


def test_club_player_blocks_every_threat():
    move = load_policy("club")
    for board in collect_visited_positions(move):
        side = rules.get_current_player(board)
        if urgent := find_winning_cells(board, side) or find_winning_cells(
            board, get_opponent(side)
        ):
            assert move(board) in urgent


def test_club_player_defends_the_simple_fork_but_can_be_beaten():
    assert rules.get_winner(play_opposite_corners(load_policy("club"))) != "X"
    assert count_winners(load_policy("club"), "O")["X"] > 0


def test_master_plays_an_optimal_move_in_every_position():
    move = load_policy("master")
    assert [
        board
        for board in NONTERMINAL_BOARDS
        if move(board) not in solver.get_optimal_actions(board)
    ] == []


def test_master_loses_no_game():
    assert (
        count_winners(load_policy("master"), "X")["O"]
        == count_winners(load_policy("master"), "O")["X"]
        == 0
    )


def test_champions_and_references_are_ordered_by_test_score():
    novice, club, master = (
        AFTERSTATE_PRESET.task.assess(load_network(get_champion_path(level))).score
        for level in ("novice", "club", "master")
    )
    random, simple = (assess().score for assess in BASELINES.values())
    assert random < novice < simple < club < master == 100


@pytest.mark.django_db(transaction=True)
def test_command_in_the_novices_file_reproduces_the_network(tmp_path):
    shipped = json.loads(get_champion_path("novice").read_text())
    _, *arguments = shlex.split(shipped["origin"]["command"])
    call_command(*arguments, "--save", tmp_path / "again.json")
    assert json.loads((tmp_path / "again.json").read_text()) == shipped
