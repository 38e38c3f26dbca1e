import copy
import json

import pytest

from evolution.engine.errors import InputError
from games.arena import matches
from games.arena.opponents import Opponent
from games.models import Match
from games.web.serializers import serialize_match
from tests.support.arena import (
    GUEST,
    choose_legal_direction,
    choose_optimal_cell,
    get_bundled_champion,
    play_action,
    play_slides,
    play_until_closed,
    reload_match,
    set_board,
    start_bundled_match,
)

pytestmark = pytest.mark.usefixtures("champions")


def test_repeated_move_is_applied_once():
    match = play_slides(start_bundled_match("2048"))
    with pytest.raises(matches.StaleMoveError):
        matches.play_move(match, 1, choose_legal_direction(match.position))
    assert reload_match(match).position["player"]["moves"] == 1


def test_out_of_order_move_is_rejected():
    match = start_bundled_match("2048")
    with pytest.raises(matches.StaleMoveError):
        matches.play_move(match, 2, choose_legal_direction(match.position))


def test_stale_copy_cannot_overwrite_a_move():
    first = start_bundled_match("2048")
    second = reload_match(first)
    play_slides(first)
    with pytest.raises(matches.StaleMoveError):
        play_slides(second)
    assert reload_match(first).position == first.position


def test_illegal_move_only_increments_attempts():
    match = set_board(start_bundled_match("2048"), [2])
    before = copy.deepcopy(match.position)
    assert play_action(match, "left") == "Nothing can slide left."
    assert (
        reload_match(match).attempts,
        reload_match(match).actions,
        reload_match(match).position,
    ) == (1, [], before)


def test_occupied_cell_is_rejected():
    match = start_bundled_match("tictactoe", side="O")
    assert "taken" in play_action(match, match.position["history"][0])


@pytest.mark.parametrize(("game", "action"), [("2048", 0), ("tictactoe", 9), ("tictactoe", "up")])
def test_unknown_action_error_lists_the_actions(game, action):
    with pytest.raises(InputError, match="A move is one of"):
        play_action(start_bundled_match(game), action)


def test_closed_match_rejects_moves_and_resignation():
    match = play_slides(start_bundled_match("2048"))
    matches.resign_match(match)
    with pytest.raises(matches.StaleMoveError):
        play_slides(match)
    with pytest.raises(matches.StaleMoveError):
        matches.resign_match(match)


@pytest.mark.parametrize(
    ("game", "side", "choose"),
    [
        ("2048", "", choose_legal_direction),
        ("tictactoe", "X", choose_optimal_cell),
        ("tictactoe", "O", choose_optimal_cell),
    ],
)
def test_replay_reproduces_final_position(game, side, choose):
    match = reload_match(play_until_closed(start_bundled_match(game, side=side), choose))
    assert list(matches.replay_match(match))[-1] == match.position


def test_replay_of_resigned_match_includes_opponents_remaining_moves():
    match = play_slides(start_bundled_match("2048"), 3)
    matches.resign_match(match)
    positions = list(matches.replay_match(reload_match(match)))
    assert positions[-1] == match.position
    assert len(positions) == 1 + match.position["opponent"]["moves"] > 20


def test_play_move_uses_one_query(django_assert_num_queries):
    match = play_slides(start_bundled_match("2048"), 5)
    with django_assert_num_queries(1):
        play_slides(match)


def test_secret_is_unique_and_not_serialized():
    first = play_slides(start_bundled_match("2048"))
    second = start_bundled_match("2048")
    assert first.secret != second.secret
    assert len(bytes.fromhex(first.secret)) == 16
    assert first.secret not in json.dumps(serialize_match(first))


def test_revealing_values_makes_match_unranked():
    match = start_bundled_match("tictactoe")
    assert match.ranked
    assert sorted(matches.reveal_action_values(match)) == list(range(9))
    assert not reload_match(match).ranked


def test_start_match_is_idempotent_until_first_move():
    assert start_bundled_match("2048") == start_bundled_match("2048")


def test_unknown_side_is_rejected():
    with pytest.raises(InputError, match="no side 'Z'"):
        matches.start_match(GUEST, Opponent.from_champion(get_bundled_champion("tictactoe")), "Z")


def test_open_matches_are_limited():
    opened = [play_slides(start_bundled_match("2048")) for _ in range(matches.MAX_OPEN_MATCHES)]
    with pytest.raises(InputError, match="20 games open"):
        start_bundled_match("tictactoe")
    matches.resign_match(opened[0])
    assert not start_bundled_match("tictactoe").is_closed


def test_unplayed_matches_are_deleted_at_the_limit(monkeypatch):
    monkeypatch.setattr(matches, "MAX_OPEN_MATCHES", 2)
    played = play_slides(start_bundled_match("2048"))
    start_bundled_match("2048", "club")
    newest = start_bundled_match("tictactoe")
    assert set(Match.objects.all()) == {played, newest}
