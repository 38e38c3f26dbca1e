import pytest
from django.test import Client
from limits import parse

from evolution.models import Run
from evolution.runs import lifecycle
from games.arena import limits, matches, registration
from games.base import format_percent
from games.models import Champion, Match
from games.web.views import match as match_views
from games.web.views import watch as watch_views
from tests.support.arena import (
    create_user,
    get_bundled_champion,
    make_game_run,
    play_action,
    play_slides,
    play_to_outcome,
    record_score,
    set_board,
    start_bundled_match,
)

pytestmark = pytest.mark.usefixtures("champions")


def post_start(client, **fields):
    return client.post("/play/start/", fields, follow=True)


def start_via_form(client, game):
    return post_start(client, champion=get_bundled_champion(game).pk).context["match"]


def get_suggested_levels(client):
    return [card["suggested"].key for card in client.get("/play/").context["cards"]]


def test_suggested_champion_advances_after_a_win(client):
    assert get_suggested_levels(client) == ["novice", "novice", "novice"]
    play_to_outcome(start_via_form(client, "tictactoe"), "win")
    assert get_suggested_levels(client) == ["novice", "novice", "club"]


def test_strength_is_described_after_evaluation(client):
    assert "still being measured" in client.get("/play/").text
    registration.evaluate_pending_champions()
    text = client.get("/play/").text
    assert "Cannot be beaten" in text
    assert "Scores about" in text


@pytest.mark.parametrize(
    ("fraction", "text"), [(0, "0%"), (0.001, "1%"), (0.999, "99%"), (1, "100%")]
)
def test_format_percent_never_rounds_to_zero_or_hundred(fraction, text):
    assert format_percent(fraction) == text


def test_hidden_champion_is_not_listed_or_playable(client):
    registration.evaluate_pending_champions()
    Champion.objects.filter(key="club").update(hidden=True)
    club = get_bundled_champion("2048", "club")
    assert "Club" not in client.get("/play/").text + client.get("/leaderboard/").text
    assert "not there to be played" in post_start(client, champion=club.pk).text
    assert client.get(f"/play/watch/champion/{club.pk}/").status_code == 404


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({}, "Choose an opponent"),
        ({"genome": 404}, "no longer exists"),
        ({"champion": "x"}, "no longer exists"),
        ({"champion": 10**30}, "no longer exists"),
        ({"rematch": "\0"}, "Null characters"),
    ],
)
def test_invalid_start_shows_its_cause(client, fields, message):
    assert message in post_start(client, **fields).text


def test_new_guests_are_rate_limited_and_existing_guests_are_not(client, monkeypatch):
    monkeypatch.setattr(limits, "NEW_GUEST_LIMIT", parse("1/hour"))
    start_via_form(client, "2048")
    assert (
        "Too many new guests" in post_start(Client(), champion=get_bundled_champion("2048").pk).text
    )
    assert start_via_form(client, "tictactoe").game == "tictactoe"


def test_open_match_hides_state_from_others_and_has_no_replay(client):
    match = play_slides(start_via_form(client, "2048"))
    url = match.get_absolute_url()
    assert match.secret not in client.get(url).text
    assert "match-state" not in Client().get(url).text
    assert client.get(f"{url}replay/").status_code == 404


def test_anyone_can_replay_closed_match(client):
    match = play_to_outcome(start_bundled_match("tictactoe", user=create_user()), "win")
    url = match.get_absolute_url()
    assert client.get(url).context["state"]["result"]["headline"] == "ada won"
    position = {}
    for frame in client.get(f"{url}replay/").json()["frames"]:
        position |= frame
    assert position == match.position


def test_match_against_live_run_shows_chart(client):
    run = make_game_run("2048")
    assert f'data-live-fitness="{run.pk}"' in post_start(client, genome=run.champion_id).text
    lifecycle.stop_run(run)
    assert "data-live-fitness" not in post_start(client, genome=run.champion_id).text


def test_stages_returns_four_frames_of_one_game(client):
    url = f"/play/watch/genome/{make_game_run('2048').champion_id}/stages/"
    assert [board["is_terminal"] for board in client.get(url).json()["boards"]] == [False] * 3 + [
        True
    ]


def test_sign_in_transfers_guest_matches(client):
    closed = play_slides(set_board(start_via_form(client, "2048"), [2], score=640))
    matches.resign_match(closed)
    play_to_outcome(start_via_form(client, "tictactoe"), "win")
    still_open = play_slides(start_via_form(client, "2048"))
    ada = create_user()
    client.post("/account/sign-in/", {"username": "ada", "password": "a-test-password"})
    assert Match.objects.filter(user=ada, guest="").count() == 3
    assert dict(ada.standings.filter(period="all").values_list("game", "score")) == {
        "2048": 640,
        "tictactoe": 3,
    }
    assert client.get(still_open.get_absolute_url()).context["is_own"]


def test_own_standing_is_appended_from_another_page(client, django_assert_max_num_queries):
    for number in range(25):
        record_score(last := create_user(f"p{number}"), 1000 - number, outcome="win")
    client.force_login(last)
    with django_assert_max_num_queries(18):
        response = client.get("/leaderboard/")
    assert [rank for rank, *_ in response.context["people"]] == [*range(1, 21), 25]
    assert response.text.count('class="marked"') == 1
    assert response.text.count("<td>Novice</td>") == 21


def test_memoized_rows_follow_the_visitor_and_the_data(client):
    record_score(ada := create_user("ada"), 1234, outcome="win")
    client.force_login(ada)
    assert "(you)" in client.get("/leaderboard/").text
    client.logout()
    assert "(you)" not in client.get("/leaderboard/").text
    record_score(ada, 5678, outcome="win")
    Champion.objects.filter(key="novice").update(name="Renamed")
    text = client.get("/leaderboard/").text
    assert ">5,678</a>" in text
    assert "<td>Renamed</td>" in text


@pytest.mark.parametrize("query", ["game=chess", "period=year"])
def test_unknown_leaderboard_is_not_found(client, query):
    assert client.get(f"/leaderboard/?{query}").status_code == 404


def test_profile_shows_open_matches_only_to_their_player(client):
    ada = create_user()
    play_to_outcome(start_bundled_match("tictactoe", user=ada), "win")
    play_slides(start_bundled_match("2048", user=ada))
    response = client.get("/players/ADA/")
    assert len(response.context["page"]) == 1
    assert "3 points" in response.text
    client.force_login(ada)
    assert len(client.get("/players/ada/").context["page"]) == 2


def test_hidden_username_is_not_rendered(client):
    match = play_to_outcome(
        start_bundled_match("tictactoe", user=create_user("rudeword", hidden=True)), "win"
    )
    assert client.get("/players/rudeword/").status_code == 404
    for url in ("/", "/leaderboard/?game=tictactoe", match.get_absolute_url()):
        assert "rudeword" not in client.get(url).text


def test_champion_name_is_escaped(client):
    registration.evaluate_pending_champions()
    Champion.objects.update(name='"><b id=x>')
    match, master = start_via_form(client, "2048"), get_bundled_champion("2048", "master")
    watch = f"/play/watch/champion/{master.pk}/"
    for url in ("/", "/play/", "/leaderboard/", match.get_absolute_url(), watch):
        text = client.get(url).text
        assert "&lt;b id=x&gt;" in text
        assert "<b id=x>" not in text


def test_unranked_win_does_not_mark_champion_as_beaten(client):
    match = start_via_form(client, "tictactoe")
    matches.reveal_action_values(match)
    play_to_outcome(match, "win")
    assert "Beaten" not in client.get("/play/").text
    play_to_outcome(start_via_form(client, "tictactoe"), "win")
    assert "Beaten" in client.get("/play/").text


def test_ranked_match_that_can_earn_no_points_says_so(client):
    novice = get_bundled_champion("tictactoe")
    assert "No points" not in post_start(client, champion=novice.pk).text
    won = play_to_outcome(start_via_form(client, "tictactoe"), "win")
    assert "No points" not in client.get(won.get_absolute_url()).text
    assert "No points: you already have" in post_start(client, champion=novice.pk).text
    assert "No points" not in post_start(client, champion=novice.pk, side="O").text
    lifecycle.stop_run(run := make_game_run("tictactoe"))
    assert "No points: only the champions" in post_start(client, genome=run.champion_id).text


def test_match_against_extended_run_shows_chart(client):
    lifecycle.stop_run(run := make_game_run("tictactoe"))
    earlier = post_start(client, genome=run.champion_id).context["match"]
    play_action(earlier, 4)
    Run.objects.filter(pk=run.pk).update(status="running")
    response = post_start(client, genome=run.champion_id)
    assert response.context["match"].ranked
    for text in (response.text, client.get(earlier.get_absolute_url()).text):
        assert f'data-live-fitness="{run.pk}"' in text


def test_play_button_is_rendered_by_the_server(client):
    run = make_game_run("tictactoe")
    for url in (run.get_absolute_url(), run.champion.get_absolute_url()):
        assert f'name="genome" value="{run.champion_id}"' in client.get(url).text


def test_stages_are_cached_by_network_and_rate_limited_on_a_miss(client, monkeypatch):
    monkeypatch.setattr(watch_views.SAMPLE_GAME_LIMIT, "rate", parse("1/hour"))
    novice, club = (get_bundled_champion("2048", level).pk for level in ("novice", "club"))
    urls = [
        f"/play/watch/champion/{pk}/stages/?n={n}" for n, pk in enumerate([novice, novice, club])
    ]
    assert [client.get(url).status_code for url in urls] == [200, 200, 429]


def test_replays_that_bypass_the_cache_are_rate_limited(client, monkeypatch):
    monkeypatch.setattr(match_views.REPLAY_LIMIT, "rate", parse("1/hour"))
    url = play_to_outcome(start_bundled_match("tictactoe"), "win").get_absolute_url()
    statuses = [client.get(f"{url}replay/{query}").status_code for query in ("", "", "?n=1")]
    assert statuses == [200, 200, 429]
