from datetime import UTC, datetime, timedelta

import pytest
from django.utils import timezone

from games.arena import leaderboards, matches, records, scoring
from games.models import Match, Standing
from games.registry import GAMES
from tests.support.arena import (
    create_user,
    find_actions_to_outcome,
    get_bundled_champion,
    play_action,
    play_slides,
    play_to_outcome,
    record_score,
    set_board,
    start_bundled_match,
)

pytestmark = pytest.mark.usefixtures("champions")


def get_scores(game, period="all"):
    return [(row.user.username, row.score) for row in leaderboards.get_standings(game, period)]


def play_tictactoe(user, level, outcome, side="X"):
    return play_to_outcome(start_bundled_match("tictactoe", level, side, user), outcome)


def test_best_score_lists_each_user_once():
    ada, bo = create_user("ada"), create_user("bo")
    best = [record_score(ada, score) for score in (300, 900, 500)][1]
    record_score(bo, 700)
    assert get_scores("2048") == [("ada", 900), ("bo", 700)]
    assert leaderboards.get_standings("2048")[0].match == best


def test_old_score_counts_only_for_all_time():
    ada = create_user()
    record_score(ada, 900, moved_at=timezone.now() - timedelta(days=8))
    record_score(ada, 100)
    assert [get_scores("2048", period)[0][1] for period in ("all", "week", "today")] == [
        900,
        100,
        100,
    ]


def test_week_key_follows_iso_calendar():
    days = [datetime(2026, 12, 28, tzinfo=UTC) + timedelta(days) for days in (0, 6, 7)]
    assert [leaderboards.get_period_keys(day)["week"] for day in days] == [
        "2026-W53",
        "2026-W53",
        "2027-W01",
    ]


def test_hint_in_another_tab_prevents_scoring():
    match = play_slides(
        set_board(start_bundled_match("2048", user=create_user()), [2, 2], score=500)
    )
    matches.reveal_action_values(Match.objects.get(pk=match.pk))
    matches.resign_match(match)
    assert get_scores("2048") == []


def test_hidden_users_have_no_row_or_rank():
    record_score(create_user("rude", hidden=True), 900)
    record_score(create_user("ada"), 100)
    people = leaderboards.get_standings("2048")
    assert get_scores("2048") == [("ada", 100)]
    assert leaderboards.get_rank(people[0], people) == 1


def test_get_rank_matches_sort_order_with_ties():
    now = timezone.now()
    for number, (score, age) in enumerate([(5, 0), (5, 0), (5, 1), (9, 0), (1, 2)]):
        record_score(create_user(f"p{number}"), score, moved_at=now - timedelta(seconds=age))
    people = leaderboards.get_standings("2048")
    assert [leaderboards.get_rank(row, people) for row in people] == [1, 2, 3, 4, 5]


def test_repeated_win_earns_no_points():
    ada = create_user()
    for _ in range(3):
        play_tictactoe(ada, "novice", "win")
    assert Standing.objects.values_list("score", "match_count").get() == (3, 1)


def test_win_replaces_draw():
    ada = create_user()
    play_tictactoe(ada, "novice", "draw")
    assert get_scores("tictactoe") == [("ada", 1)]
    play_tictactoe(ada, "novice", "win")
    assert get_scores("tictactoe") == [("ada", 3)]


def test_optimal_results_earn_max_points():
    ada = create_user()
    for level in ("novice", "club", "master"):
        for side in "XO":
            match = start_bundled_match("tictactoe", level, side, ada)
            play_to_outcome(match, "win" if find_actions_to_outcome(match, "win") else "draw")
    assert (
        get_scores("tictactoe")
        == [("ada", scoring.get_strategy(GAMES["tictactoe"]).max_points)]
        == [("ada", 18)]
    )


def test_tie_is_broken_by_match_count_including_open_matches():
    slow, quick = create_user("slow"), create_user("quick")
    play_action(start_bundled_match("tictactoe", user=slow), 1)
    play_tictactoe(slow, "master", "draw")
    play_tictactoe(quick, "master", "draw")
    play_tictactoe(quick, "master", "loss")
    assert get_scores("tictactoe") == [("quick", 3), ("slow", 3)]


def test_only_bundled_champions_give_points():
    champion = get_bundled_champion("tictactoe")
    champion.source = "upload"
    champion.save()
    play_tictactoe(create_user(), "novice", "win")
    assert get_scores("tictactoe") == []


def test_champion_record_counts_only_ranked_matches():
    play_tictactoe(None, "novice", "win")
    play_tictactoe(None, "novice", "loss")
    hinted = start_bundled_match("tictactoe")
    matches.reveal_action_values(hinted)
    play_to_outcome(hinted, "win")
    novice = get_bundled_champion("tictactoe")
    assert records.get_record(novice) == {"win": 1, "loss": 1}


def test_deleting_user_deletes_matches_and_standings():
    ada = create_user()
    record_score(ada, 100)
    ada.delete()
    assert (Match.objects.count(), Standing.objects.count()) == (0, 0)
