from dataclasses import replace

import pytest

from games.arena import (
    agreement_check,
    exclusions,
    leaderboards,
    maintenance,
    matches,
    registration,
)
from games.arena.visitors import GUEST_TOKEN_KEY, transfer_guest_matches
from games.models import Champion, Match
from games.players import load_player
from games.registry import GAMES
from games.web.serializers import serialize_match
from tests.support.arena import (
    GUEST,
    choose_legal_direction,
    create_user,
    get_bundled_champion,
    get_bundled_path,
    load_bundled_document,
    play_action,
    play_slides,
    play_until_closed,
    reload_match,
    start_bundled_match,
)

pytestmark = pytest.mark.usefixtures("champions")

SECRET = "12" * 16


@pytest.fixture
def ada(db):
    return create_user()


def start_seeded_match(game, user):
    match = start_bundled_match(game, user=user)
    match.secret = SECRET
    context, _ = matches.create_live_context(match)
    match.position = matches.get_last_position(match.get_game().start_match(context))
    match.save()
    return match


def play_scripted_slides(match, move_count, level="master", depth=1):
    player = load_player(get_bundled_path("2048", level), depth)
    for _ in range(move_count):
        play_action(match, player.move(match.position["player"]["board"]))
    return match


def play_2048(user, move_count=110, **options):
    matches.resign_match(
        match := play_scripted_slides(start_seeded_match("2048", user), move_count, **options)
    )
    return match


def play_connect4(user, level, depth):
    player = load_player(get_bundled_path("connect4", level), depth)
    match = start_seeded_match("connect4", user)
    return play_until_closed(match, lambda position: player.move(position["history"]))


def run_checks():
    while maintenance.run_agreement_round():
        pass


def get_listed_matches(game):
    return [standing.match for standing in leaderboards.get_standings(game)]


@pytest.mark.parametrize("depth", [1, 2])
def test_script_is_excluded_and_told_why(ada, depth):
    matches.resign_match(own := play_slides(start_seeded_match("2048", ada), 20))
    scripted = play_2048(ada, depth=depth)
    assert get_listed_matches("2048") == [scripted]
    assert serialize_match(scripted)["result"]["is_check_pending"]
    run_checks()
    assert get_listed_matches("2048") == [own]
    result = serialize_match(scripted := reload_match(scripted))["result"]
    assert f"“Master” at depth {depth}" in result["exclusion"]
    assert (result["standing"], result["is_check_pending"]) == ("", False)
    assert "Master" not in serialize_match(scripted, is_own=False)["result"]["exclusion"]


def test_weaker_players_remain(ada):
    club_match = play_2048(ada, level="club")
    play_until_closed(start_seeded_match("2048", create_user("bo")), choose_legal_direction)
    run_checks()
    assert club_match in get_listed_matches("2048")
    assert list(Match.objects.values_list("is_checked", "exclusion_reason")) == [(True, "")] * 2


def test_short_games_are_excluded_once_their_pool_can_be_judged(ada):
    first = play_2048(ada, 60)
    run_checks()
    assert get_listed_matches("2048") == [first]
    play_2048(ada, 60)
    run_checks()
    assert get_listed_matches("2048") == []
    assert "In 2 games" in reload_match(first).exclusion_reason


def test_restored_game_is_not_excluded_again(ada):
    first, second = play_2048(ada, 60), play_2048(ada, 60)
    run_checks()
    assert exclusions.restore_match(second)
    third = play_2048(ada, 60)
    run_checks()
    assert [reload_match(each).is_excluded for each in (first, second, third)] == [
        True,
        False,
        True,
    ]


def test_guest_game_is_checked_after_signing_in(ada):
    play_2048(None)
    assert not maintenance.run_agreement_round()
    transfer_guest_matches(ada.pk, {GUEST_TOKEN_KEY: GUEST.guest})
    assert len(get_listed_matches("2048")) == 1
    run_checks()
    assert get_listed_matches("2048") == []


def test_connect4_script_loses_its_rating_and_a_weaker_player_keeps_it(ada):
    Champion.objects.filter(game="connect4").update(rating=900, rating_deviation=50)
    for _ in range(4):
        play_connect4(ada, "master", 10)
    weaker = play_connect4(create_user("bo"), "club", 2)
    assert len(get_listed_matches("connect4")) == 2
    run_checks()
    assert get_listed_matches("connect4") == [weaker]


def test_unreplayable_match_blocks_no_other(ada, caplog):
    scripted, broken = play_2048(ada), play_2048(create_user("bo"), 5)
    Match.objects.filter(pk=broken.pk).update(opponent_actions=[])
    run_checks()
    assert f"match {broken.key} failed" in caplog.text
    assert [reload_match(each).is_excluded for each in (scripted, broken)] == [True, False]


def test_strong_champions_are_later_levels_and_leaders(monkeypatch):
    game = GAMES["2048"]
    monkeypatch.setattr(game, "bundled_levels", ("novice", "club", "master"))
    for level, strength in {"novice": 10, "club": 20, "master": 30}.items():
        Champion.objects.filter(pk=get_bundled_champion("2048", level).pk).update(strength=strength)
    for strength in (15, 25):
        document = load_bundled_document("2048", "club")
        document["neurons"][0]["bias"] = strength
        upload = registration.register_upload(f"Upload {strength}", document, featured=False)
        Champion.objects.filter(pk=upload.pk).update(strength=strength)

    def get_names(min_level):
        rule = replace(game.agreement_rule, min_level=min_level)
        return [each.name for each in agreement_check.get_strong_champions(game, rule)]

    assert get_names("master") == ["Master", "Upload 25"]
    assert get_names("club") == ["Club", "Master", "Upload 25", "Upload 15"]
