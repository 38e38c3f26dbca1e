from collections import Counter
from fractions import Fraction
from functools import cache

import pytest

from evolution.engine import InputError
from games.tictactoe import rules, solver
from games.tictactoe.graph import (
    get_canonical_graph,
    get_canonical_indices,
    get_full_graph,
    get_position_indices,
)
from tests.support.tictactoe import NONTERMINAL_BOARDS, get_opponent


def test_game_has_its_known_numbers_of_positions():
    assert len(get_position_indices()) == 5478
    assert get_full_graph().nonterminal_count == len(NONTERMINAL_BOARDS) == 4520
    assert len(get_canonical_graph().mark_counts) == 765
    assert get_canonical_graph().nonterminal_count == 627


def test_game_has_its_known_numbers_of_games():
    @cache
    def count_outcomes(board):
        if rules.is_terminal(board):
            return Counter([rules.get_winner(board)])
        return sum(map(count_outcomes, rules.get_successors(board).values()), Counter())

    assert count_outcomes(rules.EMPTY_BOARD) == {"X": 131_184, "O": 77_904, None: 46_080}


@pytest.mark.parametrize(
    ("side", "random_probability", "max_probability"),
    [
        ("X", Fraction(737, 1260), Fraction(191, 192)),
        ("O", Fraction(363, 1260), Fraction(866, 945)),
    ],
)
def test_known_probabilities_of_beating_a_random_player(side, random_probability, max_probability):
    @cache
    def compute_probability(board, never_loses):
        if rules.is_terminal(board):
            return Fraction(rules.get_winner(board) == side)
        options = rules.get_successors(board).values()
        if never_loses and rules.get_current_player(board) != get_opponent(side):
            return max(
                compute_probability(after, True)
                for after in options
                if solver.compute_minimax_value(after) <= 0
            )
        return sum(compute_probability(after, never_loses) for after in options) / len(options)

    assert compute_probability(rules.EMPTY_BOARD, False) == random_probability
    assert compute_probability(rules.EMPTY_BOARD, True) == max_probability


@pytest.mark.parametrize("graph", [get_full_graph, get_canonical_graph])
def test_every_move_leads_to_a_later_position(graph):
    assert (graph().targets > graph().sources).all()


def test_symmetric_boards_share_one_canonical_position():
    for board, number in get_position_indices().items():
        symmetric_boards = (
            "".join(board[cell] for cell in symmetry) for symmetry in rules.SYMMETRIES
        )
        assert {
            get_canonical_indices()[get_position_indices()[image]] for image in symmetric_boards
        } == {get_canonical_indices()[number]}


def test_line_ends_the_game():
    board = rules.apply_action("XX.OO....", 2)
    assert (board, rules.get_winner(board), rules.find_winning_line(board)) == (
        "XXXOO....",
        "X",
        (0, 1, 2),
    )
    assert rules.legal_actions(board) == []


@pytest.mark.parametrize(
    ("board", "cell", "message"),
    [
        ("X........", 0, "Cell 0 is taken"),
        ("XXXOO....", 5, "over"),
        *(("X........", cell, "from 0 to 8") for cell in (-1, 9, "4", 4.0, True, None)),
    ],
)
def test_illegal_move_is_rejected(board, cell, message):
    with pytest.raises(InputError, match=message):
        rules.apply_action(board, cell)


@pytest.mark.parametrize(
    ("board", "value", "best"),
    [
        (".........", 0, list(range(9))),
        ("X........", 0, [4]),
        ("X...O...X", 0, [1, 3, 5, 7]),
        ("XO.......", 1, [3, 4, 6]),
        ("X.O.O.X.X", -1, [1, 3, 5, 7]),
        # Cell 6 would also force a win, but later.
        ("XO..XO...", 1, [8]),
    ],
)
def test_solver_returns_minimax_value_and_optimal_moves(board, value, best):
    assert (solver.compute_minimax_value(board), solver.get_optimal_actions(board)) == (value, best)
