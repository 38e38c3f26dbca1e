"""Pages, the run socket, the JSON API and the CSV, on a site with 10,000 runs."""

import json

import pytest

from tests.support.http_client import HttpClient
from tests.support.site import Site, wait_until_true
from tests.support.timing import measure_seconds

REPEAT_COUNT = 7
# Run 1 has 100,000 generations, and the next nine have 1,000 each.
FIXTURE_CODE = "fill_runs([100_000] + [1000] * 9); fill_run_list(9990)"
TEN_RUNS = "&".join(f"run={run}" for run in range(1, 11))
PATHS = [
    "/",
    "/play/",
    "/runs/",
    "/runs/?q=xor&sort=strongest&page=200",
    "/runs/1/",
    "/api/runs/",
    "/api/runs/?q=xor&sort=strongest&offset=5000&limit=200",
    "/api/runs/1/",
    "/api/runs/1/generations/?after=50000",
    "/api/genomes/1/",
    f"/api/comparisons/?{TEN_RUNS}",
    "/api/leaderboards/2048/",
]


@pytest.fixture(scope="module")
def visitor(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("site"), "--no-demo", "--no-worker")
    site.run_shell(f"from tests.support.load_fixtures import *; {FIXTURE_CODE}")
    with site:
        client = HttpClient(site)
        wait_until_true(lambda: "being measured" not in client.get("/play/"), seconds=600)
        yield client


def report_seconds(name, action):
    seconds = measure_seconds(action, REPEAT_COUNT)
    print(f"\n| {name} | {1000 * seconds:,.0f} |", end="")
    return seconds


@pytest.mark.parametrize("path", PATHS)
def test_response_time(visitor, path):
    assert report_seconds(f"`{path[:60]}`", lambda: visitor.get(path)) < 0.2


def test_socket_history_time(visitor):
    def read_history():
        with visitor.socket("/ws/runs/1/") as socket:
            assert json.loads(socket.recv())["points"]

    assert report_seconds("the history of 100,000 generations, over its socket", read_history) < 1


def test_csv_of_100_000_generations_is_streamed_within_a_second(visitor):
    def read_first_row():
        with visitor.opener.open(f"{visitor.site.url}/runs/1/generations.csv") as response:
            assert [response.readline(), response.readline()][1].startswith(b"1,")

    def read_all_rows():
        assert len(visitor.generations(1)) == 100_000

    total_seconds = report_seconds("their CSV", read_all_rows)
    assert report_seconds("its first row", read_first_row) < total_seconds / 4
    assert total_seconds < 1
