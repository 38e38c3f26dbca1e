from collections import Counter

import pytest

from games.arena import matches
from games.players import load_player
from games.registry import GAMES
from games.web.serializers import serialize_match
from tests.support.arena import (
    get_bundled_path,
    play_action,
    play_slides,
    play_until_closed,
    set_board,
    start_bundled_match,
)

pytestmark = pytest.mark.usefixtures("champions")


def test_opponent_moves_only_after_legal_move():
    match = play_slides(start_bundled_match("2048"), 4)
    assert match.position["opponent"]["moves"] == 4
    play_action(set_board(match, [2]), "up")
    assert match.position["opponent"]["moves"] == 4


def test_identical_actions_give_identical_boards_and_a_draw():
    same_network = load_player(get_bundled_path("2048", "novice"))
    match = play_until_closed(
        start_bundled_match("2048"), lambda position: same_network.move(position["player"]["board"])
    )
    assert match.position["player"] == match.position["opponent"]
    assert match.outcome == "draw"


def test_opponent_plays_remaining_moves_after_resignation():
    match = play_slides(start_bundled_match("2048"), 2)
    matches.resign_match(match)
    assert match.position["opponent"]["is_terminal"]
    assert (match.outcome, match.score) == ("loss", match.position["player"]["score"])


def test_winning_tile_keeps_match_open_and_changes_headline():
    match = set_board(start_bundled_match("2048", "master"), [1024, 1024], score=-2048)
    play_action(match, "left")
    assert not play_slides(match).is_closed
    matches.resign_match(match)
    assert (
        serialize_match(match)["result"]["headline"]
        == "You made 2048 and won the game, but not the race"
    )


def test_last_tile_ends_match_and_is_scored():
    match = set_board(start_bundled_match("2048"), [32768, 32768], score=900_000)
    play_action(match, "left")
    assert (match.outcome, match.score) == ("win", 900_000 + 65_536)


def test_paths_map_every_tile_to_its_cell():
    match = set_board(start_bundled_match("2048"), [2, 2, 0, 4])
    play_action(match, "left")
    frame = match.position["player"]
    assert sorted(frame["paths"]) == [[0, 0], [1, 0], [3, 1]]
    assert [cell for cell, tile in enumerate(frame["board"]) if tile] == [
        0,
        1,
        frame["spawned_cell"],
    ]


def test_spawned_tiles_have_expected_distribution():
    boards = [GAMES["2048"].start_watched_game(f"{secret:032x}")["board"] for secret in range(2000)]
    tiles = Counter(tile for board in boards for tile in board if tile)
    cells = Counter(cell for board in boards for cell, tile in enumerate(board) if tile)
    assert tiles[4] / tiles.total() == pytest.approx(0.1, abs=0.02)
    assert list(cells.values()) == pytest.approx([250] * 16, abs=60)
