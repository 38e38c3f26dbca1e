import pytest

from evolution.engine.evolution import Evolution
from evolution.runs.registry import get_preset
from games.arena.matches import get_last_position
from games.base import MatchContext
from games.players import create_player, load_player
from games.registry import GAMES
from games.twenty48.game import PLAYOUT_BATCH_SIZE
from games.twenty48.rules import DIRECTIONS, MAX_TILE
from tests.support.arena import get_bundled_path

GAME = GAMES["2048"]


def assert_playout_matches_rules(player, seed, board=None):
    """Assert that skipping follows the rules' own moves. Return (skipped count, final frame)."""
    context = MatchContext(f"{seed:032x}", "", player)
    start = next(GAME.start_match(context))
    if board:
        start = {**start, "opponent": {**start["opponent"], "board": board}}
    expected = [start, *GAME.play_remaining_moves(context, start)]

    position, actions = GAME.skip_remaining_moves(context, start, lambda: player)

    expected_moves = [player.move(each["opponent"]["board"]) for each in expected[: len(actions)]]
    assert [DIRECTIONS[index] for index in actions] == expected_moves
    assert get_last_position(GAME.play_remaining_moves(context, position)) == expected[-1]
    return len(actions), expected[-1]["opponent"]


@pytest.mark.parametrize(("level", "depth"), [("club", 1), ("novice", 2), ("grandmaster", 1)])
def test_skips_all_but_the_last_move(level, depth):
    player = load_player(get_bundled_path("2048", level), depth)
    skipped_counts, frames = zip(
        *(assert_playout_matches_rules(player, seed) for seed in range(3)), strict=True
    )
    assert list(skipped_counts) == [frame["moves"] - 1 for frame in frames]
    assert max(skipped_counts) > PLAYOUT_BATCH_SIZE


def test_stops_before_the_move_that_makes_the_largest_tile():
    board = [32768, 32768, 4, 2, 2, 4, 8, 16, 4, 8, 16, 32, 8, 16, 32, 64]
    skipped_count, frame = assert_playout_matches_rules(
        load_player(get_bundled_path("2048", "club")), 0, board
    )
    assert (skipped_count, max(frame["board"])) == (0, MAX_TILE)


def test_network_without_lookup_tables_skips_nothing():
    preset = get_preset("2048-langhoff")
    champion = Evolution(preset, preset.resolve({}), seed=1).advance().champion
    player = create_player(champion.individual.network, 1)
    assert assert_playout_matches_rules(player, 0)[0] == 0
