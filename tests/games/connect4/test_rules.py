"""Both forms of the rules, against OpenSpiel's."""

import random

import pytest

from games.connect4 import bitboard, rules
from games.registry import get_game
from tests.support.connect4 import create_openspiel_state

GAME = get_game("connect4")


def test_there_are_69_distinct_lines():
    assert len(set(map(frozenset, rules.LINES))) == len(rules.LINES) == 69


@pytest.mark.parametrize(
    ("game_count", "min_result_count"), [(300, 2), pytest.param(10_000, 3, marks=pytest.mark.slow)]
)
def test_rules_agree_with_openspiel_in_random_games(game_count, min_result_count):
    generator, results = random.Random(game_count), set()
    for _ in range(game_count):
        state, position, own, occupied = create_openspiel_state(""), GAME.new_initial_state(), 0, 0
        while not state.is_terminal():
            playable = bitboard.get_playable_cells(occupied)
            cells = [bitboard.select_column(playable, column) for column in rules.COLUMNS]
            assert GAME.legal_actions(position) == state.legal_actions()
            assert [column for column, cell in enumerate(cells) if cell] == state.legal_actions()
            assert GAME.current_player(position) == state.current_player()

            column = generator.choice(state.legal_actions())
            state.apply_action(column)
            position = GAME.apply_action(position, column)
            assert bool(cells[column] & bitboard.find_winning_cells(own)) == any(state.returns())
            own, occupied = own ^ occupied, occupied | cells[column]
        assert GAME.is_terminal(position)
        assert GAME.legal_actions(position) == []
        assert list(GAME.returns(position)) == state.returns()
        results.add(GAME.returns(position))
    # The third result is a draw, which is rare in random play.
    assert len(results) >= min_result_count


def test_winning_cells_include_every_completed_line():
    assert rules.find_winning_cells("00113344") == []
    assert rules.find_winning_cells("001133442") == [(column, 0) for column in range(5)]
