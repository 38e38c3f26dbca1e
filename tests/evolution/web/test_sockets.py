import asyncio
from contextlib import suppress

import pytest
from channels.testing import WebsocketCommunicator
from django.db import OperationalError
from hypothesis import given
from hypothesis import strategies as st

from evolution.engine.errors import InputError
from evolution.web import sockets

pytestmark = pytest.mark.django_db(transaction=True)


class EchoConsumer(sockets.JsonSocket):
    async def connect(self):
        if self.scope["path"] == "/gone/":
            raise InputError("It is gone.")
        await self.accept()

    async def receive_json(self, content):
        if "locked" in content:
            raise OperationalError("database is locked")
        await self.send_json(content)


async def connect_socket(path="/"):
    socket = WebsocketCommunicator(EchoConsumer.as_asgi(), path)
    await socket.connect(timeout=60)
    return socket


async def receive_close_reason(socket):
    message = await socket.receive_json_from(60)
    closing = await socket.receive_output(60)
    await socket.disconnect(timeout=60)
    return message["message"], closing["code"]


async def test_malformed_message_gets_error_and_socket_stays_open():
    socket = await connect_socket()
    for frame, cause in [
        ({"text_data": "{"}, "JSON object"),
        ({"text_data": "[" * 2000}, "JSON object"),
        ({"bytes_data": b"{}"}, "as text"),
        ({"text_data": "1" * 2001}, "at most 2,000"),
    ]:
        await socket.send_to(**frame)
        assert cause in (await socket.receive_json_from(60))["message"]
    await socket.send_json_to({"still": "here"})
    assert await socket.receive_json_from(60) == {"still": "here"}
    await socket.disconnect(timeout=60)


async def test_input_error_in_connect_closes_with_reason():
    assert await receive_close_reason(await connect_socket("/gone/")) == (
        "It is gone.",
        sockets.CLOSE_REJECTED,
    )


async def test_database_error_closes_with_retry_code():
    socket = await connect_socket()
    await socket.send_json_to({"locked": True})
    message, code = await receive_close_reason(socket)
    assert ("database is unavailable" in message, code) == (True, sockets.CLOSE_RETRY)


async def test_messages_beyond_rate_limit_close_the_socket(monkeypatch):
    monkeypatch.setattr(sockets, "MAX_MESSAGE_COUNT", 50)
    monkeypatch.setattr(sockets, "MESSAGE_WINDOW_SECONDS", 3600)
    socket = await connect_socket()
    for index in range(60):
        await socket.send_json_to({"index": index})
    for index in range(50):
        assert await socket.receive_json_from(60) == {"index": index}
    message, code = await receive_close_reason(socket)
    assert ("Too many messages" in message, code) == (True, sockets.CLOSE_RETRY)


async def test_messages_older_than_the_window_do_not_count(monkeypatch):
    monkeypatch.setattr(sockets, "MAX_MESSAGE_COUNT", 1)
    monkeypatch.setattr(sockets, "MESSAGE_WINDOW_SECONDS", 0.01)
    socket = await connect_socket()
    for index in range(3):
        await socket.send_json_to({"index": index})
        assert await socket.receive_json_from(60) == {"index": index}
        await asyncio.sleep(0.02)
    await socket.disconnect(timeout=60)


async def test_ping_gets_pong_without_reaching_the_consumer():
    socket = await connect_socket()
    await socket.send_json_to({"type": "ping"})
    assert await socket.receive_json_from(60) == {"type": "pong"}
    await socket.disconnect(timeout=60)


@given(st.text() | st.text('{}[]":,1e-ntrul\\ '))
def test_parse_message_returns_object_or_raises_input_error(text):
    with suppress(InputError):
        assert isinstance(sockets.parse_message(text), dict)
