import asyncio
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from channels.testing import WebsocketCommunicator
from django.db import connection
from django.db.backends.signals import connection_created
from django.test import Client
from limits import RateLimitItemPerHour, parse

from evolution.web.sockets import CLOSE_REJECTED, CLOSE_RETRY, run_in_thread
from games.arena import limits, policies
from games.models import Champion, Match, NetworkCopy, Standing
from games.registry import GAMES
from neuroweb.asgi import application
from tests.support.arena import PASSWORD, choose_legal_direction, create_user, get_bundled_champion
from tests.support.site import TIMEOUT_SECONDS

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.usefixtures("champions")]


class BrowserSocket(WebsocketCommunicator):
    def __init__(self, path, client=None):
        cookies = "; ".join(f"{c.key}={c.value}" for c in (client or Client()).cookies.values())
        headers = {"host": "localhost", "origin": "http://localhost", "cookie": cookies}
        super().__init__(application, path, [(k.encode(), v.encode()) for k, v in headers.items()])
        self.scope["client"] = ["127.0.0.1", 0]

    async def __aenter__(self):
        await self.connect(TIMEOUT_SECONDS)
        self.first_message = await self.receive_message()
        return self

    async def __aexit__(self, *_):
        await self.disconnect(timeout=TIMEOUT_SECONDS)

    async def receive_message(self):
        return await self.receive_json_from(TIMEOUT_SECONDS)

    async def request(self, kind, **fields):
        await self.send_json_to({"type": kind, **fields})
        return await self.receive_message()

    async def receive_close_code(self):
        return (await self.receive_output(TIMEOUT_SECONDS))["code"]


def clear_player_caches():
    policies.get_player.cache_clear()
    policies._get_network.cache_clear()


@pytest.fixture
def path(champions, client):
    return "/ws" + client.post("/play/start/", {"champion": get_bundled_champion("2048").pk}).url


@pytest.fixture
def watch_path(champions):
    return f"/ws/watch/champion/{get_bundled_champion('2048', 'master').pk}/"


async def test_pipelined_moves_are_answered_in_order_and_stored(path, client):
    async with BrowserSocket(path, client) as socket:
        for number, move in enumerate(["left", "left", "up", "right"] * 3, start=1):
            await socket.send_json_to({"type": "move", "number": number, "move": move})
        states = [await socket.receive_message() for _ in range(12)]
    assert [state["number"] for state in states] == list(range(1, 13))
    async with BrowserSocket(path, client) as socket:
        assert socket.first_message["position"] == states[-1]["position"]


async def test_stale_socket_receives_current_state(path, client):
    async with BrowserSocket(path, client) as first, BrowserSocket(path, client) as second:
        move = choose_legal_direction(first.first_message["position"])
        made = await first.request("move", number=1, move=move)
        late = await second.request("move", number=1, move="right")
        assert (late["position"], late["notice"]) == (
            made["position"],
            "This game had moved on elsewhere.",
        )
        assert (await second.request("move", number=2, move="down"))["number"] == 2


async def test_only_the_owner_can_connect(path):
    other = Client()
    await run_in_thread(
        lambda: other.post("/play/start/", {"champion": get_bundled_champion("2048").pk})
    )()
    for stranger in (Client(), other):
        async with BrowserSocket(path, stranger) as socket:
            assert socket.first_message["message"] == "Only its player can move in this game."
            assert await socket.receive_close_code() == CLOSE_REJECTED


async def test_deleted_match_is_reported(path, client):
    async with BrowserSocket(path, client) as socket:
        await run_in_thread(Match.objects.all().delete)()
        answer = await socket.request("move", number=1, move="up")
        assert answer["message"] == "This game no longer exists."


async def test_move_after_deletion_of_match_and_uncached_network_is_refused(path, client):
    def delete_match_and_network():
        for model in (Match, Champion, NetworkCopy):
            model.objects.all().delete()
        clear_player_caches()

    async with BrowserSocket(path, client) as socket:
        await run_in_thread(delete_match_and_network)()
        move = choose_legal_direction(socket.first_message["position"])
        answer = await socket.request("move", number=1, move=move)
    assert answer["message"] == "This game no longer exists."


async def test_search_threads_open_no_database_connection(search_path, client):
    def record_thread(**_):
        thread_names.append(threading.current_thread().name)

    thread_names = []
    connection_created.connect(record_thread)
    async with BrowserSocket(search_path, client) as socket:
        clear_player_caches()
        state = await socket.request("move", number=1, move=3)
    connection_created.disconnect(record_thread)
    assert len(state["position"]["history"]) == 2
    assert not [name for name in thread_names if name.startswith("search")]


async def test_values_are_sent_on_request_and_match_stays_unranked(path, client):
    async with BrowserSocket(path, client) as socket:
        states = [
            socket.first_message,
            await socket.request("sync", hints=True),
            await socket.request("sync"),
        ]
    seen = [(bool(state["values"]), state["ranked"]) for state in states]
    assert seen == [(False, True), (True, False), (False, False)]


async def test_score_in_message_is_rejected(path, client):
    async with BrowserSocket(path, client) as socket:
        assert "score: Extra inputs" in (await socket.request("give_up", score=10**6))["message"]
        assert (await socket.request("give_up"))["result"]["outcome"] == "loss"


if connection.vendor == "sqlite":

    async def test_move_can_be_resent_after_database_lock(path, client, monkeypatch):
        monkeypatch.setitem(connection.settings_dict["OPTIONS"], "timeout", 0.05)
        async with BrowserSocket(path, client) as socket:
            move = choose_legal_direction(socket.first_message["position"])
            with closing(sqlite3.connect(connection.settings_dict["NAME"])) as other:
                other.execute("BEGIN IMMEDIATE")
                assert "database" in (await socket.request("move", number=1, move=move))["message"]
            assert await socket.receive_close_code() == CLOSE_RETRY
        async with BrowserSocket(path, client) as socket:
            assert (await socket.request("move", number=1, move=move))["position"]["player"][
                "moves"
            ] == 1


async def test_watch_socket_plays_requested_moves_at_each_depth(watch_path):
    async with BrowserSocket(watch_path) as socket:
        answers = [await socket.request("more", moves=2, depth=depth) for depth in (1, 2, 3, 4, 5)]
        assert [frame["moves"] for answer in answers for frame in answer["frames"]] == [
            *range(1, 11)
        ]
        assert (
            "depth must be one of [1, 2, 3, 4, 5], got 6"
            in (await socket.request("more", moves=1, depth=6))["message"]
        )
        assert (await socket.request("restart"))["frame"]["moves"] == 0


async def test_spectators_share_a_rate_limit_per_depth(watch_path, monkeypatch):
    monkeypatch.setitem(GAMES["2048"].spectator_move_rates, 2, 5)
    monkeypatch.setattr(limits, "RateLimitItemPerSecond", RateLimitItemPerHour)
    async with BrowserSocket(watch_path) as first, BrowserSocket(watch_path) as second:
        assert len((await first.request("more", moves=5, depth=2))["frames"]) == 5
        assert "all watchers share" in (await second.request("more", moves=1, depth=2))["message"]
        assert len((await second.request("more", moves=1, depth=1))["frames"]) == 1


async def test_watching_unknown_genome_is_rejected():
    async with BrowserSocket("/ws/watch/genome/404/") as socket:
        assert socket.first_message["message"] == "There is no such player to watch."


def change_password(user, client):
    user.set_password("another-password")
    user.save()


def deactivate_user(user, client):
    user.is_active = False
    user.save()


@pytest.mark.parametrize(
    "revoke_access",
    [
        lambda user, client: client.logout(),
        change_password,
        deactivate_user,
        lambda user, client: user.delete(),
    ],
    ids=["sign-out", "password change", "deactivation", "deletion"],
)
@pytest.mark.parametrize(
    "message", [{"kind": "give_up"}, {"kind": "move", "number": 1, "move": "up"}]
)
async def test_open_socket_stops_playing_when_access_is_revoked(client, revoke_access, message):
    def start_as_user():
        client.force_login(user := create_user())
        response = client.post("/play/start/", {"champion": get_bundled_champion("2048").pk})
        return user, f"/ws{response.url}"

    user, path = await run_in_thread(start_as_user)()
    reconnection = BrowserSocket(path, client)
    async with BrowserSocket(path, client) as socket:
        await run_in_thread(revoke_access)(user, client)
        assert "sign-in has changed" in (await socket.request(**message))["message"]
        assert await socket.receive_close_code() == CLOSE_RETRY
    async with reconnection:
        assert await reconnection.receive_close_code() == CLOSE_REJECTED
    assert not await run_in_thread(Match.objects.exclude(attempts=0, outcome="").exists)()
    assert not await run_in_thread(Standing.objects.exists)()


async def test_guest_who_signs_in_continues_only_on_a_new_socket(path, client):
    def sign_in():
        create_user()
        client.post("/account/sign-in/", {"username": "ada", "password": PASSWORD})

    async with BrowserSocket(path, client) as socket:
        await run_in_thread(sign_in)()
        assert (await socket.request("move", number=1, move="up"))["type"] == "error"
        assert await socket.receive_close_code() == CLOSE_RETRY
    async with BrowserSocket(path, client) as socket:
        assert (await socket.request("move", number=1, move="up"))["number"] == 1


async def test_playouts_are_limited_per_address_even_for_new_guests(path, client, monkeypatch):
    def post_start(client, game):
        fields = {"champion": get_bundled_champion(game).pk}
        return client.post("/play/start/", fields, follow=True)

    monkeypatch.setattr(limits, "PLAYOUT_MOVE_LIMIT", parse("20/hour"))
    other = Client()
    other_path = "/ws" + (await run_in_thread(post_start)(other, "2048")).request["PATH_INFO"]
    async with BrowserSocket(path, client) as first, BrowserSocket(other_path, other) as second:
        assert (await first.request("give_up"))["result"]
        assert "Too many games have been ended" in (await second.request("give_up"))["message"]
        assert (await second.request("move", number=1, move="up"))["number"] == 1
    assert "Too many games" in (await run_in_thread(post_start)(Client(), "2048")).text
    assert "match-state" in (await run_in_thread(post_start)(Client(), "tictactoe")).text


async def test_search_in_progress_does_not_delay_another_match(path, client, monkeypatch):
    has_started, may_finish = threading.Event(), threading.Event()

    def choose_action_slowly(player, board, secret):
        has_started.set()
        may_finish.wait(2 * TIMEOUT_SECONDS)
        return 0

    def start_match():
        champion = get_bundled_champion("connect4")
        return client.post("/play/start/", {"champion": champion.pk, "side": "Red"}).url

    monkeypatch.setattr(GAMES["connect4"], "choose_action", choose_action_slowly)
    slow_path = "/ws" + await run_in_thread(start_match)()
    async with BrowserSocket(slow_path, client) as slow, BrowserSocket(path, client) as other:
        await slow.send_json_to({"type": "move", "number": 1, "move": 3})
        try:
            assert await asyncio.to_thread(has_started.wait, TIMEOUT_SECONDS)
            assert (await other.request("move", number=1, move="left"))["number"] == 1
        finally:
            may_finish.set()
        assert (await slow.receive_message())["position"]["history"] == "30"


@pytest.fixture
def search_path(champions, client):
    champion = get_bundled_champion("connect4", "master")
    return "/ws" + client.post("/play/start/", {"champion": champion.pk}).url


async def test_search_occupies_no_thread_that_other_moves_need(
    path, search_path, client, monkeypatch
):
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(1))
    is_released = threading.Event()

    def choose_action(*_):
        is_released.wait(2 * TIMEOUT_SECONDS)
        return 0

    monkeypatch.setattr(GAMES["connect4"], "choose_action", choose_action)
    async with (
        BrowserSocket(search_path, client) as searching,
        BrowserSocket(path, client) as other,
    ):
        await searching.send_json_to({"type": "move", "number": 1, "move": 3})
        try:
            for _ in range(2):
                assert (await other.request("sync"))["number"] == 0
            assert await searching.receive_nothing()
        finally:
            is_released.set()
        assert (await searching.receive_message())["position"]["history"] == "30"
