import pytest

from games.agreement import Agreement, find_highest_agreement, find_implausible_pool
from games.base import AgreementRule
from games.players import load_player
from tests.support.arena import get_bundled_path

RULE = AgreementRule("master", depths=(1,), threshold=0.9, min_decision_count=10, window_size=4)


@pytest.mark.parametrize(
    ("marks", "expected"),
    [("", (0, 0)), ("101", (2, 3)), ("1111000", (4, 4)), ("0010111", (3, 4)), ("0001111", (4, 4))],
)
def test_highest_agreement_is_that_of_the_best_window(marks, expected):
    assert find_highest_agreement([mark == "1" for mark in marks], RULE) == expected


@pytest.mark.parametrize(
    ("counts", "pool_size"),
    [
        ([(9, 10), (0, 10)], 1),
        ([(8, 10), (99, 99)], 0),
        ([(9, 9)], 0),
        ([(10, 10), (4, 4), (1, 4), (4, 4)], 2),
        ([(10, 10), (10, 10)], 1),
        ([(4, 4), (3, 3), (5, 5), (0, 9)], 3),
        ([(9, 9), (2, 4)], 0),
    ],
)
def test_games_are_pooled_only_until_they_can_be_judged(counts, pool_size):
    agreements = [Agreement(*each) for each in counts]
    assert find_implausible_pool(agreements, RULE) == agreements[:pool_size]


def test_connect4_decisions_cover_drawn_moves_and_omit_obvious_ones():
    player = load_player(get_bundled_path("connect4", "master"), depth=10)
    for board in ("3342", "32"):
        drawn = {player.draw_move(board, key) for key in range(12)}
        assert sorted(drawn) == player.find_preferred_columns(board)
    win_at_once, forced_block, win_in_three = "010101", "01010", "2636"
    for board in (win_at_once, forced_block, win_in_three):
        assert player.find_preferred_columns(board) == []
