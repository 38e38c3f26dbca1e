"""The live feed of a run: one task per run polls the database and broadcasts the changes.

A run is read and encoded once per poll, for any number of subscribers. Nothing is queued here
per subscriber: the server drops one that stops reading when it fails to answer a ping.
"""

import asyncio
import json
import logging
from contextlib import suppress
from typing import ClassVar

from django.contrib.auth.models import AnonymousUser
from django.db import Error as DatabaseError

from evolution.engine.errors import InputError
from evolution.models import Run
from evolution.web.snapshot import RunSnapshot
from evolution.web.sockets import (
    CLOSE_REJECTED,
    CLOSE_RETRY,
    DATABASE_UNAVAILABLE_MESSAGE,
    JsonSocket,
    run_in_thread,
)

logger = logging.getLogger(__name__)

MISSING_RUN_MESSAGE = "This run does not exist, or has been deleted."
POLL_INTERVAL_SECONDS = 0.25
# Above 100 subscribers the interval grows, so that a broadcast leaves time for other sockets.
MAX_MESSAGES_PER_SECOND = 400
# An ended run changes only if someone extends or deletes it.
ENDED_POLL_INTERVAL_SECONDS = 2.0
# Sending never suspends, so a broadcast yields to other sockets after this many subscribers.
BROADCAST_BATCH_SIZE = 4


class RunFeed:
    """Polls one run for as long as it has subscribers."""

    by_run_id: ClassVar[dict[int, "RunFeed"]] = {}

    def __init__(self, run_id: int) -> None:
        self.run_id = run_id
        self.snapshot = RunSnapshot()
        self.subscribers: set[JsonSocket] = set()
        # The subset of `subscribers` that has not received the history yet.
        self.new_subscribers: set[JsonSocket] = set()
        self.poll_requested = asyncio.Event()
        self.task = asyncio.create_task(self._run_poll_loop())

    @classmethod
    def subscribe(cls, run_id: int, subscriber: JsonSocket) -> "RunFeed":
        """Add a subscriber to the run's feed, which is started if necessary."""
        feed = cls.by_run_id[run_id] = cls.by_run_id.get(run_id) or cls(run_id)
        feed.subscribers.add(subscriber)
        feed.new_subscribers.add(subscriber)
        feed.poll_requested.set()
        return feed

    def unsubscribe(self, subscriber: JsonSocket) -> None:
        """Remove a subscriber, and stop the feed if it was the last."""
        self.subscribers.discard(subscriber)
        self.new_subscribers.discard(subscriber)
        if not self.subscribers:
            self.task.cancel()
            self._unregister()

    def _unregister(self) -> None:
        if self.by_run_id.get(self.run_id) is self:
            del self.by_run_id[self.run_id]

    async def _run_poll_loop(self) -> None:
        try:
            while True:
                await self._broadcast_changes()
                with suppress(TimeoutError):
                    async with asyncio.timeout(self.get_poll_interval()):
                        await self.poll_requested.wait()
        except Run.DoesNotExist:
            await self._close_subscribers(MISSING_RUN_MESSAGE)
        except DatabaseError as error:
            logger.warning("Run %s cannot be read: %s", self.run_id, error)
            await self._close_subscribers(DATABASE_UNAVAILABLE_MESSAGE, CLOSE_RETRY)
        except Exception:
            logger.exception("The feed of run %s failed.", self.run_id)
            await self._close_subscribers("The live view failed. Reload the page to try again.")

    def get_poll_interval(self) -> float:
        """Return the seconds between one broadcast and the next poll."""
        if self.snapshot.has_ended:
            return ENDED_POLL_INTERVAL_SECONDS
        return max(POLL_INTERVAL_SECONDS, len(self.subscribers) / MAX_MESSAGES_PER_SECOND)

    async def _broadcast_changes(self) -> None:
        self.poll_requested.clear()
        existing, new = self.subscribers - self.new_subscribers, set(self.new_subscribers)
        self.snapshot, update, history = await run_in_thread(self._read_messages)(
            needs_update=bool(existing), needs_history=bool(new)
        )
        self.new_subscribers -= new
        for subscribers, text in ((existing, update), (new, history)):
            for index, subscriber in enumerate(subscribers if text else (), start=1):
                if subscriber in self.subscribers:
                    await subscriber.send(text)
                if index % BROADCAST_BATCH_SIZE == 0:
                    await asyncio.sleep(0)

    def _read_messages(
        self, *, needs_update: bool, needs_history: bool
    ) -> tuple[RunSnapshot, str, str]:
        """Return the next snapshot, and its update and history messages as JSON or ""."""
        snapshot = self.snapshot.read_next(self.run_id)
        update = snapshot.build_update_message(self.snapshot) if needs_update else {}
        history = snapshot.build_history_message() if needs_history else {}
        return snapshot, _encode_message(update), _encode_message(history)

    async def _close_subscribers(self, message: str, code: int = CLOSE_REJECTED) -> None:
        self._unregister()
        for subscriber in list(self.subscribers):
            await subscriber.close_with_error(message, code)


class RunConsumer(JsonSocket):
    """Subscribes a visitor who may see the run to its feed: first its history, then updates."""

    feed: RunFeed | None = None

    async def connect(self) -> None:
        run_id = self.scope["url_route"]["kwargs"]["pk"]
        if not await run_in_thread(self._is_visible)(run_id):
            raise InputError(MISSING_RUN_MESSAGE)
        await self.accept()
        self.feed = RunFeed.subscribe(run_id, self)

    async def disconnect(self, code: int) -> None:
        if self.feed:
            self.feed.unsubscribe(self)

    def _is_visible(self, run_id: int) -> bool:
        user = self.scope.get("user") or AnonymousUser()
        return Run.objects.visible_to(user).filter(pk=run_id).exists()


def _encode_message(message: dict[str, object]) -> str:
    return json.dumps(message, separators=(",", ":")) if message else ""
