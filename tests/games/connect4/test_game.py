import pytest

from games.arena import matches
from games.base import Outcome
from games.connect4 import rules
from games.connect4.game import create_position
from games.models import Match
from games.players import load_player
from games.registry import get_game
from tests.support.arena import (
    get_bundled_path,
    play_action,
    play_until_closed,
    reload_match,
    start_bundled_match,
)
from tests.support.connect4 import play_game

GAME = get_game("connect4")


@pytest.mark.parametrize("side", GAME.sides)
def test_match_is_played_to_the_end_and_replayed(champions, side):
    match = start_bundled_match("connect4", "club", side)
    play_until_closed(match, lambda position: GAME.legal_actions(position)[0])
    match = reload_match(match)
    history = match.position["history"]
    assert match.outcome == Outcome.LOSS
    assert list(matches.replay_match(match)) == [
        create_position(history[:length]) for length in range(len(history) + 1)
    ]


def test_move_into_a_full_column_is_refused(champions):
    match = start_bundled_match("connect4", side="Red")
    Match.objects.update(position=create_position("333333"))
    match = reload_match(match)
    assert play_action(match, 3) == "That column is full."
    assert reload_match(match).position["history"] == "333333"
    assert list(matches.reveal_action_values(match)) == [0, 1, 2, 4, 5, 6]


@pytest.mark.parametrize("level", GAME.bundled_levels)
def test_games_against_a_deterministic_player_vary_by_secret(level):
    player = load_player(get_bundled_path("connect4", level), GAME.get_match_depth(level))
    challenger = load_player(get_bundled_path("connect4", "master"), 4)

    def play_with_secret(number):
        secret = f"{number:032x}"
        return play_game((challenger.move, lambda m: GAME.choose_action(player, m, secret)))[0]

    games = [play_with_secret(number) for number in range(10)]
    assert len(set(games)) >= 8
    assert play_with_secret(0) == games[0]


def test_preview_is_a_legal_game_that_ends_with_a_line():
    rules.validate_nonterminal(GAME.preview["history"][:-1])
    assert len(GAME.preview["line"]) == 4
