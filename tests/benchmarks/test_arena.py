"""Latency of moves and leaderboards. BENCHMARK_GAMES and BENCHMARK_MOVES set the sample sizes."""

import json
import os
import time

import numpy as np
import pytest

from games.arena import champion_ratings, maintenance, user_ratings
from games.models import Champion
from games.players import load_player
from games.registry import GAMES
from tests.support.arena import choose_optimal_cell, get_bundled_champion, get_bundled_path
from tests.support.http_client import HttpClient
from tests.support.load_fixtures import fill_leaderboards
from tests.support.site import Site, wait_until_true
from tests.support.timing import time_call

MATCH_COUNT = int(os.environ.get("BENCHMARK_GAMES", "100000"))
MOVE_COUNT = int(os.environ.get("BENCHMARK_MOVES", "2000"))
PAGE_SAMPLE_COUNT = 40
# Keeps the client within the socket's message rate limit.
MOVE_INTERVAL_SECONDS = 0.011


def report_latency(name, seconds):
    """Print the distribution of `seconds`, and return its median in milliseconds."""
    median, p95, maximum = 1000 * np.percentile(seconds, [50, 95, 100])
    print(f"\n{name}: median {median:.1f} ms, p95 {p95:.1f} ms, max {maximum:.1f} ms", end="")
    print(f" ({len(seconds):,} samples)", end="")
    return median


class MasterMatchClient(HttpClient):
    """A guest who plays a game's bundled master."""

    def __init__(self, site, game):
        super().__init__(site)
        wait_until_true(lambda: "being measured" not in self.get("/play/"))
        self.champion_id = site.run_shell(
            f"print(Champion.objects.get(game={game!r}, key='master').pk)"
        )

    def open_match_socket(self):
        return self.socket(f"/ws{self.post('/play/start/', champion=self.champion_id)}")


def exchange_message(socket, **message):
    socket.send(json.dumps(message))
    return json.loads(socket.recv())


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Site(tmp_path_factory.mktemp("site"), "--no-demo") as site:
        yield site


@pytest.mark.parametrize("game", ["2048", "tictactoe"])
def test_move_latency(site, game):
    client, seconds = MasterMatchClient(site, game), []
    player = load_player(get_bundled_path("2048", "master"))

    def choose_action(position):
        if game == "2048":
            return player.move(position["player"]["board"])
        return choose_optimal_cell(position)

    while len(seconds) < MOVE_COUNT:
        with client.open_match_socket() as socket:
            state = json.loads(socket.recv())
            while not state["result"] and len(seconds) < MOVE_COUNT:
                move = {"number": state["number"] + 1, "move": choose_action(state["position"])}
                state, elapsed = time_call(exchange_message, socket, type="move", **move)
                assert (state["number"], state["refusal"]) == (move["number"], "")
                seconds.append(elapsed)
                time.sleep(MOVE_INTERVAL_SECONDS)
    assert report_latency(f"A move in {game}", seconds) < 10


def test_resignation_latency_includes_the_opponents_remaining_moves(site):
    client, seconds = MasterMatchClient(site, "2048"), []
    for _ in range(MOVE_COUNT // 100):
        with client.open_match_socket() as socket:
            socket.recv()
            state, elapsed = time_call(exchange_message, socket, type="give_up")
            assert state["position"]["opponent"]["is_terminal"]
            seconds.append(elapsed)
    assert report_latency("A resignation in 2048", seconds) < 1000


def measure_pages(client, user, description):
    """Print the latency of each page, and return the leaderboards' samples in seconds."""
    client.force_login(user)
    queries = [
        "2048",
        "2048&period=today",
        "2048&page=999999",
        "tictactoe",
        "connect4&champions=99",
    ]
    urls = [
        *(f"/leaderboard/?game={query}" for query in queries),
        f"/players/{user}/",
        "/play/",
        "/",
    ]
    leaderboard_seconds = []
    for url in urls:
        assert client.get(url).status_code == 200
        seconds = [time_call(client.get, url)[1] for _ in range(PAGE_SAMPLE_COUNT)]
        assert report_latency(f"{url} over {description}", seconds) < 250
        leaderboard_seconds += seconds if url.startswith("/leaderboard/") else []
    report_latency(f"All leaderboards over {description}", leaderboard_seconds)
    return leaderboard_seconds


def test_leaderboard_latency(db, client):
    seconds = measure_pages(client, fill_leaderboards(MATCH_COUNT), f"{MATCH_COUNT:,} matches")
    assert np.percentile(seconds, 95) <= 0.03


def test_ten_times_the_usual_size(db, client):
    user = fill_leaderboards(10 * MATCH_COUNT, user_count=3000, champion_count=3000)
    measure_pages(client, user, f"{10 * MATCH_COUNT:,} matches, 3,000 users and 3,000 champions")
    game = GAMES["connect4"]

    def rate_one_pairing():
        Champion.objects.create(game=game.name, network=get_bundled_champion(game.name).network)
        assert champion_ratings.advance_ratings(game)

    for name, step in {
        "An idle refresh of people's ratings": user_ratings.refresh_stale_standings,
        "An idle round of agreement checks": maintenance.run_agreement_round,
        "An idle round of rating games": maintenance.run_rating_round,
        "One person's rating": lambda: user_ratings.update_standing(user.pk, game.name),
        "A new champion's pairing, with the fit": rate_one_pairing,
    }.items():
        assert report_latency(name, [time_call(step)[1] for _ in range(3)]) < 3000
