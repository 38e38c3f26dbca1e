"""The base of every websocket consumer: JSON messages, heartbeat, limits and error replies."""

import json
import logging
import time
from collections import deque
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from typing import Any, ParamSpec, TypeVar

from channels.consumer import get_handler_name
from channels.db import DatabaseSyncToAsync
from channels.generic.websocket import AsyncJsonWebsocketConsumer
from django.db import Error as DatabaseError

from evolution.engine.errors import InputError

logger = logging.getLogger(__name__)

MAX_MESSAGE_LENGTH = 2_000
# Per connection. A held key repeats about 30 times a second.
MAX_MESSAGE_COUNT = 500
MESSAGE_WINDOW_SECONDS = 5

# static/site/socket.js reconnects after CLOSE_RETRY, and not after CLOSE_REJECTED.
CLOSE_RETRY = 4000
CLOSE_REJECTED = 4400

DATABASE_UNAVAILABLE_MESSAGE = "The database is unavailable. Trying again…"

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


def run_in_thread(
    function: Callable[Parameters, Result], executor: ThreadPoolExecutor | None = None
) -> Callable[Parameters, Coroutine[Any, Any, Result]]:
    """Wrap a function that uses the database to run in `executor`, or in the default pool.

    `database_sync_to_async` has a single thread, where one slow call delays every socket.
    """
    return DatabaseSyncToAsync(function, thread_sensitive=False, executor=executor)


class JsonSocket(AsyncJsonWebsocketConsumer):
    """A consumer of JSON objects, which answers `{"type": "ping"}` with `{"type": "pong"}`.

    An `InputError` is sent as `{"type": "error", "message": …}`. Raised in `receive_json`, it
    leaves the socket open. Raised in `connect`, it closes the socket with `CLOSE_REJECTED`.
    """

    def __init__(self) -> None:
        super().__init__()
        self.message_times: deque[float] = deque(maxlen=MAX_MESSAGE_COUNT + 1)
        self.is_accepted = False
        self.is_closing = False

    async def dispatch(self, message: Any) -> None:
        # The base method closes old connections in Channels' single thread, for every message.
        try:
            await getattr(self, get_handler_name(message))(message)
        except InputError as error:
            await self.close_with_error(str(error))
        except DatabaseError as error:
            logger.warning("The database is unavailable: %s", error)
            await self.close_with_error(DATABASE_UNAVAILABLE_MESSAGE, CLOSE_RETRY)

    async def accept(self, subprotocol: str | None = None, headers: Any = None) -> None:
        self.is_accepted = True
        await super().accept(subprotocol, headers)

    async def receive(
        self, text_data: str | None = None, bytes_data: bytes | None = None, **kwargs: Any
    ) -> None:
        if self.is_closing:
            return
        times = self.message_times
        times.append(time.monotonic())
        if len(times) > MAX_MESSAGE_COUNT and times[-1] - times[0] < MESSAGE_WINDOW_SECONDS:
            limit = f"{MAX_MESSAGE_COUNT} in {MESSAGE_WINDOW_SECONDS} seconds"
            await self.close_with_error(f"Too many messages: the limit is {limit}.", CLOSE_RETRY)
            return
        try:
            content = parse_message(text_data)
            if content.get("type") == "ping":
                await self.send_json({"type": "pong"})
            else:
                await self.receive_json(content)
        except InputError as error:
            await self.send_error(str(error))

    async def receive_json(self, content: dict[str, Any], **kwargs: Any) -> None:
        raise InputError('This socket accepts only messages of type "ping".')

    async def send_error(self, message: str) -> None:
        """Send an error message and leave the socket open."""
        await self.send_json({"type": "error", "message": message})

    async def close_with_error(self, message: str, code: int = CLOSE_REJECTED) -> None:
        """Send an error message and close. Accept first: browsers hide why a handshake failed."""
        self.is_closing = True
        if not self.is_accepted:
            await self.accept()
        await self.send_error(message)
        await self.close(code)


def parse_message(text: str | None) -> dict[str, Any]:
    """Parse a text frame as a JSON object, or raise `InputError`. None is a binary frame."""
    if text is not None and len(text) > MAX_MESSAGE_LENGTH:
        raise InputError(
            f"A message may have at most {MAX_MESSAGE_LENGTH:,} characters, got {len(text):,}."
        )
    try:
        content = json.loads(text or "")
    except (ValueError, RecursionError):
        content = None
    if not isinstance(content, dict):
        raise InputError("A message must be a JSON object, sent as text.")
    return content
