import pytest
from limits import parse

from games.base import RulesError
from games.models import Champion
from games.tictactoe import rules
from games.web.views import duel
from tests.support.arena import get_bundled_champion

pytestmark = pytest.mark.usefixtures("champions")


@pytest.fixture(autouse=True)
def empty_cache():
    duel.cache.clear()


def get_duel(client, game="tictactoe", first="master", second="novice", **query):
    pks = {
        "first": get_bundled_champion(game, first).pk,
        "second": get_bundled_champion(game, second).pk,
    }
    return client.get("/play/duel/", {"game": game, **pks, "seed": 1, **query})


def test_address_determines_a_whole_game(client):
    response = client.get("/play/duel/?game=tictactoe", follow=True)
    played = response.context["duel"]
    assert played["frames"][0]["board"] == rules.EMPTY_BOARD
    assert rules.is_terminal(played["frames"][-1]["board"])
    duel.cache.clear()
    assert client.get(response.redirect_chain[0][0]).context["duel"] == played
    boards = {
        get_duel(client, seed=seed).context["duel"]["frames"][-1]["board"] for seed in range(6)
    }
    assert len(boards) > 3


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [("master", "novice", "Master won as First"), ("novice", "master", "Master won as Second")],
)
def test_page_names_the_winner_and_the_depths(client, rated_game, first, second, expected):
    page = get_duel(client, rated_game.name, first, second).text
    assert expected in page
    assert "Novice (depth 3)" in page


def test_invalid_query_is_not_found(client):
    Champion.objects.filter(key="club").update(hidden=True)
    other_game = get_bundled_champion("2048")
    reference = Champion.objects.filter(game="tictactoe", network=None).first()
    queries = ["game=2048", "game=chess", "seed=-1", "first=x", f"first={10**30}"]
    queries += [f"game=tictactoe&first={each.pk}" for each in (other_game, reference)]
    assert {client.get(f"/play/duel/?{query}").status_code for query in queries} == {404}
    assert get_duel(client, first="club").status_code == 404


def test_only_uncached_games_count_toward_the_rate_limit(client, monkeypatch):
    monkeypatch.setattr(duel.DUEL_LIMIT, "rate", parse("2 per hour"))
    statuses = [get_duel(client, seed=seed).status_code for seed in (1, 1, 2, 3, 1)]
    assert statuses == [200, 200, 200, 429, 200]


def test_busy_game_is_rejected_without_blocking_other_games(client, rated_game, monkeypatch):
    monkeypatch.setattr(duel, "LOCK_TIMEOUT_SECONDS", 0)
    with duel._locks["tictactoe"]:
        assert get_duel(client).status_code == 429
        assert get_duel(client, rated_game.name).status_code == 200


def test_rules_error_is_shown(client, rated_game):
    def raise_rules_error(position):
        raise RulesError("<b>legal_actions</b> failed.")

    rated_game.legal_actions = raise_rules_error
    response = get_duel(client, rated_game.name)
    assert response.status_code == 409
    assert "&lt;b&gt;legal_actions&lt;/b&gt; failed." in response.text


def test_game_without_champions_says_how_to_get_one(client):
    Champion.objects.update(hidden=True)
    assert "Start a run" in client.get("/play/duel/").text
