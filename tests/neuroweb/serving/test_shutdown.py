"""Stopping `serve` while a request is in progress."""

import http.client
import sqlite3
import time
from contextlib import closing, contextmanager
from urllib.parse import urlencode

import pytest

from tests.support.http_client import HttpClient
from tests.support.site import Site, wait_until_true

EXIT_TIMEOUT_SECONDS = 30


@pytest.fixture
def site(tmp_path):
    with Site(tmp_path, "--no-demo", "--no-worker") as site:
        yield site


@contextmanager
def block_match_start(site):
    """Yield the connection of a POST, which waits for the write lock until the block ends."""
    client = HttpClient(site)
    champion_id = site.run_shell("print(Champion.objects.get(game='2048', key='novice').pk)")
    form = {"champion": champion_id, **client.fetch_csrf_field()}
    headers = {**client.cookie_header, "Content-Type": "application/x-www-form-urlencoded"}
    with closing(sqlite3.connect(site.data_directory / "neuroweb.sqlite3", timeout=60)) as database:
        database.execute("BEGIN IMMEDIATE")
        connection = http.client.HTTPConnection("127.0.0.1", site.port, timeout=60)
        connection.request("POST", "/play/start/", urlencode(form), headers)
        # The server reads requests in order, so the POST has started once this is answered.
        client.get("/runs/")
        yield connection


def assert_clean_exit(site):
    assert site.process.wait(EXIT_TIMEOUT_SECONDS) == 0
    assert site.output.endswith("Stopped.\n")
    assert "Traceback" not in site.output


def test_request_in_progress_gets_its_response(site):
    with block_match_start(site) as connection:
        site.process.terminate()
        time.sleep(0.2)
    with closing(connection):
        assert connection.getresponse().status == 302
    assert_clean_exit(site)


def test_request_that_outlasts_the_event_loop_does_not_prevent_exit(site):
    with block_match_start(site) as connection, closing(connection):
        site.process.terminate()
        wait_until_true(lambda: "Stopped." in site.output, EXIT_TIMEOUT_SECONDS)
    assert_clean_exit(site)
