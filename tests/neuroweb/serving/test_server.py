"""Limits that only the real server enforces."""

import http.client
import json
import socket
import time

import pytest
from websockets import ClientProtocol, ConnectionClosed, InvalidStatus
from websockets.uri import parse_uri

from tests.support.http_client import HttpClient
from tests.support.site import Site, wait_until_true
from tests.support.tables import list_table_upload_paths

RUN_SOCKET_PATH = "/ws/runs/1/"
SERVE_WITH_SHORT_PING_INTERVAL = """
from django.core.management import call_command
from neuroweb.serving import server
from tests.support.records import add_generations, make_run
add_generations(make_run(), range(1, 2001))
server.PING_SECONDS = 2
call_command(*{arguments})
"""


class ShortPingIntervalSite(Site):
    def spawn(self, *arguments, **options):
        code = SERVE_WITH_SHORT_PING_INTERVAL.format(arguments=[*map(str, arguments)])
        return super().spawn("shell", "--command", code, **options)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with ShortPingIntervalSite(tmp_path_factory.mktemp("site"), "--no-demo", "--no-worker") as site:
        yield site


def send_request(site, method, headers, body=None, path="/account/sign-in/"):
    connection = http.client.HTTPConnection("127.0.0.1", site.port, timeout=60)
    connection.request(method, path, body, headers)
    with connection.getresponse() as response:
        return response.status, response.read().decode()


def open_without_reading(site):
    protocol = ClientProtocol(
        parse_uri(f"ws://127.0.0.1:{site.port}{RUN_SOCKET_PATH}"), origin=site.url
    )
    protocol.send_request(protocol.connect())
    connection = socket.create_connection(("127.0.0.1", site.port))
    connection.sendall(*protocol.data_to_send())
    assert connection.recv(12) == b"HTTP/1.1 101"
    return connection


def has_been_reset(connection):
    return connection.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR) != 0


def test_ping_timeout_drops_only_peers_that_stop_reading(site):
    empty_masked_text_frame = b"\x81\x80\0\0\0\0"

    def send_frames(connection):
        for _ in range(600):
            connection.sendall(empty_masked_text_frame)
            time.sleep(0.1)

    with (
        site.socket(RUN_SOCKET_PATH) as reader,
        open_without_reading(site) as silent,
        open_without_reading(site) as sending,
    ):
        assert json.loads(reader.recv())["type"] == "history"
        with pytest.raises(ConnectionError):
            send_frames(sending)
        wait_until_true(lambda: has_been_reset(silent), seconds=60)
        assert reader.ping().wait(60)


def test_message_size_limit_applies_only_to_incoming_messages(site):
    def send_oversized_message(run_socket):
        # The server may close the socket before the last fragment is sent.
        run_socket.send(["x" * 32_000, "x" * 32_001])
        run_socket.recv(60)

    with site.socket(RUN_SOCKET_PATH) as run_socket:
        assert len(run_socket.recv(60)) > 64_001
        with pytest.raises(ConnectionClosed):
            send_oversized_message(run_socket)
    assert "Runs" in HttpClient(site).get("/runs/")


def test_oversized_upload_is_rejected_by_its_headers(site):
    status, reason = send_request(site, "POST", {"Content-Length": "10000001"})
    assert (status, "too large" in reason) == (413, True)
    assert send_request(site, "POST", {"Transfer-Encoding": "chunked"})[0] == 411


def test_every_table_upload_has_a_higher_limit(site):
    for path in list_table_upload_paths():
        # The body reaches Django, which rejects it for its missing CSRF token or session.
        assert send_request(site, "POST", {}, bytes(11_000_000), path)[0] in (302, 403), path
        assert send_request(site, "POST", {"Content-Length": "60000001"}, path=path)[0] == 413


def test_loopback_site_rejects_unknown_host(site):
    assert send_request(site, "GET", {"Host": f"localhost:{site.port}"})[0] == 200
    assert send_request(site, "GET", {"Host": "other.test"})[0] == 400


@pytest.mark.parametrize("path", ["/runs/", "/static/site/tokens.css"])
def test_pages_and_static_files_forbid_content_sniffing(site, path):
    with HttpClient(site).opener.open(site.url + path) as response:
        assert response.headers["X-Content-Type-Options"] == "nosniff"


def test_socket_from_other_port_is_rejected(site):
    with (
        pytest.raises(InvalidStatus, match="403"),
        site.socket(RUN_SOCKET_PATH, origin="http://127.0.0.1"),
    ):
        pass


def test_client_that_sends_whole_oversized_body_receives_the_reason(site):
    status, reason = send_request(site, "POST", {}, body=bytes(40_000_000))
    assert (status, "too large: 40,000,000 bytes" in reason) == (413, True)
