import pytest
from django.db.models import F

from games.arena import registration
from games.models import Champion
from tests.support.arena import (
    create_user,
    get_bundled_champion,
    play_to_outcome,
    record_score,
    start_bundled_match,
)


@pytest.fixture(autouse=True)
def champions(db):
    registration.register_bundled_champions()
    Champion.objects.update(strength=F("pk"))


def test_every_listed_game_has_a_leaderboard(get_json):
    games = get_json(get_json("/api/")["leaderboards"])["items"]
    assert {game["scoring"] for game in games} == {"best_score", "points", "rating"}
    for game in games:
        assert get_json(game["url"]).items() >= game.items()


def test_people_have_the_pages_ranks_without_hidden_names(client, get_json):
    for name, score in {"ada": 10, "bob": 30, "rude": 40, "cy": 20}.items():
        record_score(create_user(name, hidden=name == "rude"), score)
    first = get_json("/api/leaderboards/2048/?limit=2&period=today")["people"]
    items = first["items"] + get_json(first["next"])["people"]["items"]
    assert [(item["rank"], item["name"], item["score"]) for item in items] == [
        (1, "bob", 30),
        (2, "cy", 20),
        (3, "ada", 10),
    ]
    assert items[0]["page"] == "/players/bob/"
    rows = client.get("/leaderboard/?game=2048&period=today").context["people"]
    assert [item["name"] for item in items] == [row[1].user.username for row in rows]


def test_champions_have_the_pages_ranks_and_their_own_results(get_json):
    Champion.objects.filter(key="club").update(hidden=True)
    Champion.objects.filter(key="master").update(
        rating=1500, rating_deviation=20, assessment={"strength": 9, "summary": "Strong"}
    )
    play_to_outcome(start_bundled_match("tictactoe", user=create_user()), "win")
    items = get_json("/api/leaderboards/tictactoe/")["champions"]["items"]
    by_name = {item["name"]: item for item in items}
    assert "Club" not in by_name
    assert (items[0]["id"], items[0]["rank"]) == (get_bundled_champion("tictactoe", "master").pk, 1)
    assert (items[0]["rating"], items[0]["rating_margin"]) == (1500, 40)
    assert items[0]["assessment"]["summary"] == "Strong"
    assert by_name["Novice"]["record"] == {"wins": 0, "draws": 0, "losses": 1}


def test_query_count_is_independent_of_row_count(get_json, django_assert_max_num_queries):
    for index in range(10):
        record_score(create_user(f"user{index}"), 1 + index)
    with django_assert_max_num_queries(8):
        assert get_json("/api/leaderboards/2048/")["people"]["count"] == 10


def test_unknown_game_and_period_are_named(get_json):
    assert "tictactoe, got 'chess'" in get_json("/api/leaderboards/chess/", 404)["detail"]
    detail = get_json("/api/leaderboards/tictactoe/?period=week", 400)["detail"]
    assert detail == "period: Input should be one of all, got 'week'."
