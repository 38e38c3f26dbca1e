import pytest
from django.db.models import F
from django.utils import timezone

from games.arena import leaderboards, matches, user_ratings
from games.arena.visitors import GUEST_TOKEN_KEY, transfer_guest_matches
from games.base import RulesError
from games.models import Champion, Match, Standing
from games.web.serializers import serialize_match
from tests.support.arena import (
    GUEST,
    create_user,
    get_bundled_champion,
    play_action,
    play_until_closed,
    reload_match,
    start_bundled_match,
)

GAME = "rated-subtraction"


@pytest.fixture(autouse=True)
def rated_champions(rated_game):
    for level, rating in {"novice": 700, "club": 1300, "master": 1900}.items():
        set_rating(level, rating)


@pytest.fixture
def ada(db):
    return create_user()


def set_rating(level, rating):
    fields = {"rating": rating, "rating_deviation": 60, "rated_at": timezone.now()}
    Champion.objects.filter(game=GAME, key=level).update(**fields)


def start_match(user, level="club"):
    return start_bundled_match(GAME, level, user=user)


def play_win(match):
    return play_until_closed(match, lambda position: position["count"] % 4)


def play_results(user, level, results):
    """Win a match for each "W" in `results`, and resign one for each "L"."""
    for result in results:
        match = start_match(user, level)
        play_win(match) if result == "W" else matches.resign_match(match)
    return match


def get_rating(user):
    return Standing.objects.get(user=user).rating


def get_expected_rating(results):
    play_results(user := create_user(f"reference-{results}"), "club", results)
    return get_rating(user)


def test_repeated_wins_against_one_opponent_earn_nothing(ada):
    play_results(ada, "novice", "W" * 10)
    rating = get_rating(ada)
    play_results(ada, "novice", "W" * 5)
    assert get_rating(ada) == rating < 1300
    play_results(create_user("bob"), "club", "WLWLWL")
    assert [each.user.username for each in leaderboards.get_standings(GAME)] == ["bob", "ada"]


def test_strong_player_gains_next_to_nothing_from_a_weak_opponent(ada):
    play_results(ada, "master", "WL" * 4)
    rating = get_rating(ada)
    play_results(ada, "novice", "W" * 10)
    assert 0 <= get_rating(ada) - rating <= 5


def test_user_with_few_wins_does_not_rank_first(ada):
    play_results(ada, "club", "WL" * 5)
    play_results(new_user := create_user("new_user"), "master", "W")
    assert get_rating(new_user) > get_rating(ada)
    assert [each.user for each in leaderboards.get_standings(GAME)] == [ada, new_user]


def test_open_match_is_a_loss_once_another_closes(ada):
    play_action(abandoned := start_match(ada), 2)
    play_results(ada, "club", "W")
    assert get_rating(ada) == get_expected_rating("LW")
    play_win(abandoned)
    assert get_rating(ada) == get_expected_rating("WW")


def test_idle_match_is_a_loss_after_the_timeout(ada):
    play_action(start_match(ada), 1)
    start_match(ada, "master")
    user_ratings.refresh_stale_standings()
    assert not Standing.objects.exists()
    Match.objects.update(moved_at=F("moved_at") - user_ratings.IDLE_TIMEOUT)
    user_ratings.refresh_stale_standings()
    assert get_rating(ada) == get_expected_rating("L")


def test_hints_after_a_move_are_a_loss_even_if_the_match_is_won(ada):
    other_tab = reload_match(match := start_match(ada))
    play_action(match, 2)
    matches.reveal_action_values(other_tab)
    assert get_rating(ada) == (expected := get_expected_rating("L"))
    assert play_win(match).outcome == "win"
    matches.reveal_action_values(start_match(ada))
    assert get_rating(ada) == expected


def test_hints_before_the_first_move_only_unrank_the_match(ada):
    matches.reveal_action_values(match := start_match(ada))
    play_action(match, 1)
    matches.reveal_action_values(match)
    matches.resign_match(match)
    user_ratings.refresh_stale_standings()
    assert not Standing.objects.exists()


def test_matches_started_as_a_guest_are_never_rated(ada):
    play_results(None, "master", "W")
    play_action(winning := start_match(None), 2)
    transfer_guest_matches(ada.pk, {GUEST_TOKEN_KEY: GUEST.guest})
    play_win(reload_match(winning))
    user_ratings.refresh_stale_standings()
    assert ada.matches.filter(outcome="win").count() == 2
    assert not Standing.objects.exists()


def test_rating_follows_the_opponents_current_rating(ada, django_assert_num_queries):
    set_rating("club", None)
    play_results(ada, "club", "WL")
    assert not Standing.objects.exists()
    ratings = []
    for opponent_rating in (800, 1300):
        set_rating("club", opponent_rating)
        user_ratings.refresh_stale_standings()
        ratings.append(get_rating(ada))
    assert ratings == [pytest.approx(800, abs=2), get_expected_rating("WL")]
    with django_assert_num_queries(4):
        user_ratings.refresh_stale_standings()


def test_losses_remain_after_their_opponent_is_deleted(ada):
    play_results(ada, "club", "LL")
    rating = get_rating(ada)
    get_bundled_champion(GAME, "club").delete()
    user_ratings.update_standing(ada.pk, GAME)
    assert get_rating(ada) == rating


def test_rules_error_cancels_the_match_without_a_loss(ada, rated_game):
    def raise_rules_error(position, action):
        raise RulesError("The rules failed.")

    play_action(match := start_match(ada), 1)
    rated_game.apply_action = raise_rules_error
    with pytest.raises(RulesError):
        play_action(match, 1)
    matches.resign_match(match)
    match = reload_match(match)
    assert (match.attempts, match.ranked, match.rated) == (2, False, False)
    assert not Standing.objects.exists()


def test_match_under_replaced_rules_closes_without_a_loss(ada, rated_game, client):
    play_action(match := start_match(ada), 1)
    rated_game.can_continue = lambda position: False
    rated_game.get_stored_frames = lambda position: [position]
    assert client.get(match.get_absolute_url()).status_code == 200
    match = reload_match(match)
    assert (match.outcome, match.ranked, match.rated) == ("draw", False, False)
    assert list(matches.replay_match(match)) == [match.position]


@pytest.mark.parametrize("is_guest", [False, True])
def test_result_offers_the_opponent_nearest_the_rating(ada, is_guest):
    def get_nearest_opponent(level, results):
        match = play_results(None if is_guest else ada, level, results)
        return serialize_match(match)["result"]["nearest_opponent"]

    assert get_nearest_opponent("club", "L")["label"] == "Novice (depth 3, rated 700)"
    assert get_nearest_opponent("club", "WW")["id"] == get_bundled_champion(GAME, "club").pk


def test_pages_show_ratings(ada, client):
    client.force_login(ada)
    match = play_results(ada, "club", "W")
    rating = f"{get_rating(ada):,}"
    for url, expected_texts in {
        "/": [rating, "1,900"],
        "/play/": ["Rated 1,300 ±120.", "depth&nbsp;11"],
        f"/leaderboard/?game={GAME}": [rating, "1,900", "±120"],
        "/players/ada/": [rating, "Rating from 1 game"],
        match.get_absolute_url(): [f"Your rating is {rating}", "searches to depth 11"],
    }.items():
        page = client.get(url).text
        assert [text for text in expected_texts if text not in page] == [], url
