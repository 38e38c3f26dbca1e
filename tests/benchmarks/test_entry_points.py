"""Latency of commands, pages, socket messages and admin actions, by database size."""

import json
import re
from itertools import count

import pytest

from evolution.runs.registry import get_presets
from tests.support.evolving import run_evolve_command
from tests.support.http_client import HttpClient
from tests.support.site import ADMIN_NAME, ADMIN_PASSWORD, Site, wait_until_true
from tests.support.timing import measure_seconds

REPEAT_COUNT = 5
WIDE_OVERRIDES = {"initial_hidden": 300, "max_neurons": 300, "max_links": 10_000}
DEEP_OVERRIDES = {"hidden_layers": "50,50,50,50"}
# Runs 1 to 3 are evolved, and the others are fixtures. Run 4 is the longest.
EVOLVED_RUNS = [
    ["tictactoe"],
    ["2048", "--generations", 10],
    [
        "xor",
        "--generations",
        5,
        *(f"--set={name}={value}" for name, value in WIDE_OVERRIDES.items()),
    ],
]
FIXTURE_CODE = {
    "small": "fill_runs([100] * 11); fill_leaderboards(20)",
    "large": "fill_runs([100_000] + [904] * 996); fill_leaderboards(100_000)",
}
RUN_ADMIN_PATH = "/admin/evolution/run/"


def time_action(action, repeat_count=REPEAT_COUNT):
    return measure_seconds(action, repeat_count)


def time_commands(site):
    backup_paths = (site.data_directory / f"copy-{number}" for number in count())
    for line in [
        "--help",
        "evolve --help",
        "evolve xor --seed 1",
        "assess games/champions/tictactoe-master.json",
        "assess games/champions/2048-master.json",
        "export 4",
    ]:
        yield f"`{line}`", time_action(lambda line=line: site.run(*line.split()))
    yield "`backup`", time_action(lambda: site.run("backup", next(backup_paths)), 1)
    yield "`serve`, until it responds", time_action(lambda: HttpClient(site.start()).get("/"), 1)


def time_pages(client):
    genome_path = re.search(r"/genomes/\d+/", client.get("/runs/3/champion/5/"))[0]
    query = "&".join(f"run={run}" for run in range(4, 14))
    for name, path in {
        "home": "/",
        "play": "/play/",
        "leaderboard": "/leaderboard/",
        "profile": "/players/p1/",
        "run list": "/runs/",
        "run list, searched and sorted": "/runs/?q=xor&sort=strongest&page=20",
        "run page": "/runs/4/",
        "the points of 50,000 generations": "/runs/4/points.json?first=1&last=50000",
        "its CSV": "/runs/4/generations.csv",
        "species list": "/runs/1/species/",
        "a species": "/runs/1/species/1/",
        "comparison of ten runs": f"/runs/compare/?{query}",
        "genome page, 300 neurons": genome_path,
        "its SVG": f"{genome_path}diagram.svg",
        "its JSON": f"{genome_path}network.json",
    }.items():
        yield name, time_action(lambda path=path: client.get(path))


def exchange_message(socket, **message):
    socket.send(json.dumps(message))
    response = json.loads(socket.recv())
    assert response["type"] != "error"
    return response


def time_sockets(client):
    def read_history():
        with client.socket("/ws/runs/4/") as socket:
            assert json.loads(socket.recv())["points"]

    yield "socket: a run's history", time_action(read_history)
    champion_id = client.site.run_shell('print(Champion.objects.get(game="2048", key="master").pk)')
    yield "starting a game", time_action(lambda: client.post("/play/start/", champion=champion_id))
    match_path, numbers = client.post("/play/start/", champion=champion_id), count(1)
    with client.socket(f"/ws{match_path}") as socket:

        def send_move():
            number = next(numbers)
            exchange_message(
                socket, type="move", number=number, move=["left", "up", "right"][number % 3]
            )

        socket.recv()
        yield "socket: a move", time_action(send_move)
        yield (
            "socket: hints",
            time_action(lambda: exchange_message(socket, type="sync", hints=True)),
        )
        yield (
            "socket: resigning against the master",
            time_action(lambda: exchange_message(socket, type="give_up"), 1),
        )
    yield "that game's replay", time_action(lambda: client.get(f"{match_path}replay/"))
    with client.socket(f"/ws/watch/champion/{champion_id}/") as socket:
        socket.recv()
        request = {"type": "more", "moves": 20, "depth": 3}
        yield (
            "socket: 20 watched moves at depth 3",
            time_action(lambda: exchange_message(socket, **request), 3),
        )


def time_admin(client):
    yield "signing in", time_action(lambda: client.sign_in(ADMIN_NAME, ADMIN_PASSWORD), 1)
    for name, path in {
        "runs": RUN_ADMIN_PATH,
        "a run": f"{RUN_ADMIN_PATH}4/change/",
        "a preset's form": f"{RUN_ADMIN_PATH}add/?preset=2048",
        "champions": "/admin/games/champion/",
        "users": "/admin/accounts/user/",
    }.items():
        yield f"admin: {name}", time_action(lambda path=path: client.get(path))
    yield "admin: Start", time_action(lambda: client.post(f"{RUN_ADMIN_PATH}add/", preset="2048"))
    control = (
        client.post(f"{RUN_ADMIN_PATH}add/", preset="2048").replace("/runs/", RUN_ADMIN_PATH)
        + "control/"
    )
    for action in ("pause", "resume", "stop", "extend"):
        path = f"{control}{action}/"
        yield f"admin: {action}", time_action(lambda path=path: client.post(path, seconds=900), 1)
    yield (
        "admin: deleting run 4",
        time_action(lambda: client.post(f"{RUN_ADMIN_PATH}4/delete/", post="yes"), 1),
    )


def time_all_entry_points(directory, fixture_code):
    site = Site(directory, "--no-demo", "--no-worker")
    for run in EVOLVED_RUNS:
        site.run("evolve", *run, "--seed", 1)
    site.run_shell(f"from tests.support.load_fixtures import *; {fixture_code}")
    try:
        rows, client = dict(time_commands(site)), HttpClient(site)
        wait_until_true(lambda: "being measured" not in client.get("/play/"))
        return rows | dict([*time_pages(client), *time_sockets(client), *time_admin(client)])
    finally:
        if site.process:
            site.stop()


def test_command_page_socket_and_admin_latency(tmp_path):
    small, large = (
        time_all_entry_points(tmp_path / name, code) for name, code in FIXTURE_CODE.items()
    )
    print("\n| milliseconds for | small database | large database |\n|---|--:|--:|")
    for name in small:
        print(f"| {name} | {1000 * small[name]:,.0f} | {1000 * large[name]:,.0f} |")
    assert large["`--help`"] < 0.5
    assert large["`evolve xor --seed 1`"] < 2


def get_extreme_overrides(preset):
    """Return each column's overrides, or None where the algorithm lacks the settings."""
    fields = type(preset.settings).model_fields
    if "initial_hidden" not in fields:
        small_population = {"population": 7} if "population" in fields else None
        return [{}, small_population, None, DEEP_OVERRIDES if "hidden_layers" in fields else None]
    signature = preset.task.signature
    # At most 20 incoming links per neuron, to stay within max_links.
    link_fraction = min(20 / len(signature.inputs), preset.settings.initial_connections)
    large_population = {"population": 20_000, "max_links": min(preset.settings.max_links, 1500)}
    return [
        {},
        {"population": 7},
        large_population,
        WIDE_OVERRIDES | {"initial_connections": link_fraction},
    ]


@pytest.mark.parametrize("name", get_presets())
def test_generation_time(name, tmp_path):
    cells = []
    for overrides in get_extreme_overrides(get_presets()[name]):
        if overrides is None:
            cells.append("")
            continue
        options = "--seed", 1, "--seconds", 1
        result = run_evolve_command(tmp_path, name, *options, stop_when_solved=False, **overrides)
        assert result["status"] == "finished"
        milliseconds = 1000 * result["seconds"] / result["generations"]
        cells.append(f"{milliseconds:,.{0 if milliseconds >= 10 else 2}f}")
    print(f"\n| `{name}` | {' | '.join(cells)} |", end="")
