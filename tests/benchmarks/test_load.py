"""200 subscribers and 50 players on one `serve` while a run evolves, all on loopback.

Ten players play Connect Four against the master, and the others 2048. NEUROWEB_LOAD_SECONDS sets
the duration. The clients share the machine's CPUs with the server.
"""

import asyncio
import json
import os
import time

import numpy as np
import psutil
import pytest
from websockets import ConnectionClosed
from websockets.asyncio.client import connect

from games.players import load_player
from games.registry import GAMES
from games.twenty48.rules import legal_actions
from tests.support.arena import get_bundled_path
from tests.support.http_client import HttpClient
from tests.support.site import Site, wait_until_true

SECONDS = float(os.environ.get("NEUROWEB_LOAD_SECONDS", "300"))
SUBSCRIBER_COUNT = 200
PLAYER_COUNT = 50
CONNECT4_PLAYER_COUNT = 10
MOVES_PER_SECOND = 5
MEMORY_SAMPLE_COUNT = 5

QUEUE_RUN_CODE = """
from evolution.runs.lifecycle import queue_run
queue_run({preset!r}, seed=1, overrides={{"stop_when_solved": False}}, seconds={seconds})
for game, level in [("2048", "club"), ("connect4", "master")]:
    print(Champion.objects.get(game=game, key=level).pk)
"""
COUNT_MOVES_CODE = "print(sum(Match.objects.values_list('attempts', flat=True)))"
READ_SECRETS_CODE = """
import json
print(json.dumps({m.get_absolute_url(): m.secret for m in Match.objects.filter(game="connect4")}))
"""
ALL_ASSESSED_CODE = "print(not Champion.objects.filter(source='bundled', assessment__isnull=True))"


class LoadGenerator:
    def __init__(self, site, champions):
        self.site = site
        self.champions = champions
        self.connect4_player = load_player(get_bundled_path("connect4", "club"), depth=4)
        self.connect4_player.move("")
        # The match's path, the board that the master answered if any, and the reply's seconds.
        self.connect4_replies = []
        self.deadline = None
        self.latencies = []
        self.update_counts = [0] * SUBSCRIBER_COUNT
        self.memory = []

    def connect(self, path, **options):
        address = self.site.url.replace("http", "ws") + path
        defaults = {"origin": self.site.url, "proxy": None, "max_size": None, "ping_interval": None}
        return connect(address, open_timeout=60, max_queue=None, **defaults, **options)

    async def subscribe(self):
        socket = await self.connect("/ws/runs/1/")
        await socket.recv(decode=False)
        return socket

    async def receive_updates(self, index, socket):
        async with socket:
            while time.monotonic() < self.deadline:
                await socket.recv(decode=False)
                self.update_counts[index] += 1

    async def stall_connection(self):
        """Read nothing for SECONDS, and return whether the server closed the connection."""
        async with self.connect("/ws/runs/1/") as socket:
            socket.transport.pause_reading()
            await asyncio.sleep(SECONDS)
            socket.transport.resume_reading()
            try:
                await (await socket.ping())
            except ConnectionClosed:
                return True
            return False

    def start_match(self, index, client):
        is_connect4 = index % (PLAYER_COUNT // CONNECT4_PLAYER_COUNT) == 0
        return client.post("/play/start/", champion=self.champions[is_connect4])

    async def play_matches(self, index, client, match_path):
        await asyncio.sleep(index / PLAYER_COUNT)
        while time.monotonic() < self.deadline:
            async with self.connect(
                f"/ws{match_path}", additional_headers=client.cookie_header
            ) as socket:
                await self.play_match(socket, match_path)
            match_path = await asyncio.to_thread(self.start_match, index, client)

    async def play_match(self, socket, match_path):
        state = json.loads(await socket.recv())
        while not state["result"] and time.monotonic() < self.deadline:
            number = state["number"] + 1
            if (board := state["position"].get("history")) is None:
                move = legal_actions(state["position"]["player"]["board"])[0]
            else:
                move = self.connect4_player.move(board)
            start = time.perf_counter()
            await socket.send(json.dumps({"type": "move", "number": number, "move": move}))
            state = json.loads(await socket.recv())
            seconds = time.perf_counter() - start
            if board is None:
                self.latencies.append(seconds)
            else:
                has_reply = len(state["position"]["history"]) > len(board) + 1
                self.connect4_replies.append((match_path, has_reply and f"{board}{move}", seconds))
            assert state["number"] == number
            await asyncio.sleep(1 / MOVES_PER_SECOND - seconds)

    async def sample_memory(self):
        processes = [psutil.Process(self.site.process.pid), self.site.children()[0]]
        for _ in range(MEMORY_SAMPLE_COUNT):
            await asyncio.sleep(SECONDS / MEMORY_SAMPLE_COUNT)
            self.memory.append([process.memory_info().rss // 2**20 for process in processes])

    async def run(self):
        """Connect all clients, and then apply the load for SECONDS."""
        clients = [HttpClient(self.site) for _ in range(PLAYER_COUNT)]
        match_paths = list(map(self.start_match, range(PLAYER_COUNT), clients))
        subscribers = await asyncio.gather(*(self.subscribe() for _ in range(SUBSCRIBER_COUNT)))
        server = psutil.Process(self.site.process.pid)
        server.cpu_percent()
        self.deadline = time.monotonic() + SECONDS
        self.was_dropped, *_ = await asyncio.gather(
            self.stall_connection(),
            self.sample_memory(),
            *map(self.receive_updates, range(SUBSCRIBER_COUNT), subscribers),
            *map(self.play_matches, range(PLAYER_COUNT), clients, match_paths),
        )
        self.server_cpu = server.cpu_percent()


def subtract_searches(replies, secrets):
    """Return each reply's seconds, less the CPU time of its search when it is repeated here."""
    game = GAMES["connect4"]
    master, remainders = load_player(get_bundled_path(game.name, "master"), game.match_depth), []
    for match_path, board, seconds in replies:
        start = time.thread_time()
        if board:
            game.choose_action(master, board, secrets[match_path])
        remainders.append(seconds - (time.thread_time() - start))
    return remainders


def report_replies(name, seconds):
    """Print the distribution of `seconds`, and return its 95th percentile in milliseconds."""
    median, p95, p99, maximum = 1000 * np.percentile(seconds, [50, 95, 99, 100])
    print(f"{name}, in ms: median {median:.1f}, p95 {p95:.1f}, p99 {p99:.1f}, max {maximum:.0f}")
    return p95


@pytest.mark.parametrize("preset", ["2048", "xor"])
def test_move_latency_under_load(tmp_path, preset):
    with Site(tmp_path, "--no-demo") as site:
        wait_until_true(lambda: site.run_shell(ALL_ASSESSED_CODE) == "True")
        champions = site.run_shell(QUEUE_RUN_CODE.format(preset=preset, seconds=SECONDS + 300))
        wait_until_true(lambda: HttpClient(site).generations(1))
        load = LoadGenerator(site, champions.split())
        asyncio.run(load.run())
        stored_count = int(site.run_shell(COUNT_MOVES_CODE))
        secrets = json.loads(site.run_shell(READ_SECRETS_CODE))

    connect4_latencies = subtract_searches(load.connect4_replies, secrets)
    latencies = load.latencies + connect4_latencies
    site_memory, worker_memory = zip(*load.memory, strict=True)
    print(
        f"\n{preset} evolving, {SUBSCRIBER_COUNT} subscribers, {PLAYER_COUNT} players,"
        f" {SECONDS:g} s"
    )
    print(
        f"moves: {len(latencies):,} answered, {stored_count:,} stored,"
        f" {stored_count / SECONDS:.0f} a second"
    )
    report_replies("2048", load.latencies)
    report_replies("Connect Four", [seconds for *_, seconds in load.connect4_replies])
    report_replies("Connect Four without its search", connect4_latencies)
    p95 = report_replies("all replies without searches", latencies)
    print(f"fewest updates to a subscriber: {min(load.update_counts):,}")
    print(f"the subscriber that stopped reading was dropped: {load.was_dropped}")
    print(f"site: {load.server_cpu:.0f}% of a core")
    print(f"MB over time: site {site_memory}, worker {worker_memory}")
    assert stored_count == len(latencies)
    assert "Traceback" not in site.output
    assert p95 <= 25
