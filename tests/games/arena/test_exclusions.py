from datetime import timedelta

import pytest
from django.contrib.admin.models import LogEntry
from django.utils import timezone

from games.arena import exclusions, matches, records
from games.models import Champion, Match, Standing
from tests.support.arena import (
    create_user,
    get_bundled_champion,
    play_slides,
    play_to_outcome,
    play_until_closed,
    record_score,
    reload_match,
    start_bundled_match,
)

pytestmark = pytest.mark.usefixtures("champions")

CHANGELIST_URL = "/admin/games/finishedmatch/"


@pytest.fixture
def ada(db):
    return create_user()


def get_rows():
    return sorted(Standing.objects.values_list("period", "score", "match", "rating"))


def assert_exclusion_undoes(close_match):
    """Check that excluding the match of `close_match()` and restoring it are both exact."""
    without = get_rows()
    match = close_match()
    counted = get_rows()
    assert counted != without
    assert [exclusions.exclude_match(match) for _ in range(2)] == [True, False]
    assert get_rows() == without
    assert [exclusions.restore_match(match) for _ in range(2)] == [True, False]
    assert get_rows() == counted


def test_best_scores_of_every_period_are_recomputed(ada):
    record_score(ada, 500, moved_at=timezone.now() - timedelta(days=8))
    assert_exclusion_undoes(lambda: record_score(ada, 100))
    assert_exclusion_undoes(lambda: record_score(ada, 900))


def test_points_are_recomputed(ada):
    for outcome in ("draw", "win"):
        match = start_bundled_match("tictactoe", user=ada)
        assert_exclusion_undoes(lambda: play_to_outcome(match, outcome))  # noqa: B023


def test_rating_is_recomputed(ada, rated_game):
    Champion.objects.filter(game=rated_game.name).update(rating=900, rating_deviation=50)

    def play_win():
        match = start_bundled_match(rated_game.name, "club", user=ada)
        return play_until_closed(match, lambda position: position["count"] % 4)

    for _ in range(2):
        assert_exclusion_undoes(play_win)


def test_champion_record_follows_exclusion_and_user_deletion(ada):
    def get_record():
        return records.get_record(get_bundled_champion("tictactoe"))

    win, _, _ = (
        play_to_outcome(start_bundled_match("tictactoe", user=user), outcome)
        for user, outcome in [(ada, "win"), (ada, "loss"), (None, "win")]
    )
    assert get_record() == {"win": 2, "loss": 1}
    exclusions.exclude_match(win)
    assert get_record() == {"win": 1, "loss": 1}
    ada.delete()
    assert get_record() == {"win": 1}


def test_open_match_cannot_be_excluded(ada):
    assert not exclusions.exclude_match(start_bundled_match("2048", user=ada))


def test_staff_exclude_with_a_reason_and_restore(ada, admin_client, client):
    matches.resign_match(match := play_slides(start_bundled_match("2048", user=ada), 20))
    for term, is_found in {"ADA": True, match.key: True, "bo": False}.items():
        page = admin_client.get(CHANGELIST_URL, {"q": term}).text
        assert (match.get_absolute_url() in page) == is_found
    selection = {"_selected_action": match.pk, "index": 0}
    admin_client.post(
        CHANGELIST_URL, {**selection, "action": "exclude_matches", "reason": "<b>Bot"}
    )
    assert "&lt;b&gt;Bot" in admin_client.get(CHANGELIST_URL, {"status": "excluded"}).text
    assert "Bot" not in client.get(match.get_absolute_url()).text
    client.force_login(ada)
    assert "\\u003Cb\\u003EBot" in client.get(match.get_absolute_url()).text
    assert match.get_absolute_url() in client.get("/leaderboard/?game=2048").text
    assert "Excluded" in client.get("/players/ada/").text
    assert not Standing.objects.exists()

    admin_client.post(CHANGELIST_URL, {**selection, "action": "restore_matches"})
    assert not reload_match(match).is_excluded
    assert (Standing.objects.count(), LogEntry.objects.count()) == (3, 2)


def test_admin_can_delete_a_user_who_has_matches(ada, admin_client):
    record_score(ada, 100)
    admin_client.post(f"/admin/accounts/user/{ada.pk}/delete/", {"post": "yes"})
    assert not Match.objects.exists()
