from contextlib import asynccontextmanager

import pytest
from channels.db import database_sync_to_async
from channels.routing import URLRouter
from channels.testing import WebsocketCommunicator
from django.db import OperationalError

from evolution.web import feed
from evolution.web.feed import RunFeed
from evolution.web.snapshot import RunSnapshot
from evolution.web.sockets import CLOSE_REJECTED, CLOSE_RETRY
from evolution.web.urls import websocket_urlpatterns
from tests.support.records import add_generations, make_run

pytestmark = pytest.mark.django_db(transaction=True)
TIMEOUT_SECONDS = 30


@pytest.fixture
def run(monkeypatch):
    monkeypatch.setattr(feed, "POLL_INTERVAL_SECONDS", 0.02)
    return add_generations(make_run(status="paused"), [1, 2, 3])


@asynccontextmanager
async def subscribe_to_run(run_id):
    subscriber = WebsocketCommunicator(URLRouter(websocket_urlpatterns), f"/ws/runs/{run_id}/")
    await subscriber.connect(TIMEOUT_SECONDS)
    yield subscriber
    await subscriber.disconnect(timeout=TIMEOUT_SECONDS)


async def receive_generation_numbers(subscriber):
    while not (points := (await subscriber.receive_json_from(TIMEOUT_SECONDS))["points"]):
        pass
    return [point[0] for point in points]


async def test_subscriber_gets_history_then_updates(run):
    async with subscribe_to_run(run.pk) as subscriber:
        assert await receive_generation_numbers(subscriber) == [1, 2, 3]
        await database_sync_to_async(add_generations)(run, [4, 5])
        assert await receive_generation_numbers(subscriber) == [4, 5]


async def test_late_subscriber_gets_full_history_from_same_feed(run):
    async with subscribe_to_run(run.pk) as early:
        await receive_generation_numbers(early)
        await database_sync_to_async(add_generations)(run, [4])
        await receive_generation_numbers(early)
        async with subscribe_to_run(run.pk) as late:
            assert await receive_generation_numbers(late) == [1, 2, 3, 4]
            assert len(RunFeed.by_run_id[run.pk].subscribers) == 2
            await database_sync_to_async(add_generations)(run, [5])
            assert (
                await receive_generation_numbers(early)
                == await receive_generation_numbers(late)
                == [5]
            )


async def test_poll_interval_grows_with_the_subscriber_count(run, monkeypatch):
    monkeypatch.setattr(feed, "MAX_MESSAGES_PER_SECOND", 50)
    async with subscribe_to_run(run.pk) as first, subscribe_to_run(run.pk) as second:
        for subscriber in (first, second):
            await receive_generation_numbers(subscriber)
        assert RunFeed.by_run_id[run.pk].get_poll_interval() == 2 / 50


async def test_feed_stops_after_last_unsubscribe(run):
    async with subscribe_to_run(run.pk) as subscriber:
        await receive_generation_numbers(subscriber)
        task = RunFeed.by_run_id[run.pk].task
    assert RunFeed.by_run_id == {}
    assert task.cancelling()


async def test_deleted_run_closes_subscribers_without_retry(run):
    async with subscribe_to_run(run.pk) as subscriber:
        await receive_generation_numbers(subscriber)
        await run.adelete()
        while (message := await subscriber.receive_json_from(TIMEOUT_SECONDS))["type"] != "error":
            pass
        assert "deleted" in message["message"]
        assert (await subscriber.receive_output(TIMEOUT_SECONDS))["code"] == CLOSE_REJECTED


@pytest.mark.parametrize("run_id", [404, 10**30])
async def test_unknown_run_is_rejected_with_reason(run_id):
    async with subscribe_to_run(run_id) as subscriber:
        assert "does not exist" in (await subscriber.receive_json_from(TIMEOUT_SECONDS))["message"]


async def test_database_error_closes_subscribers_with_retry_code(run, monkeypatch):
    def raise_database_error(*_):
        raise OperationalError("database is locked")

    with monkeypatch.context() as patch:
        patch.setattr(RunSnapshot, "read_next", raise_database_error)
        async with subscribe_to_run(run.pk) as subscriber:
            assert "unavailable" in (await subscriber.receive_json_from(TIMEOUT_SECONDS))["message"]
            assert (await subscriber.receive_output(TIMEOUT_SECONDS))["code"] == CLOSE_RETRY
    async with subscribe_to_run(run.pk) as subscriber:
        assert await receive_generation_numbers(subscriber) == [1, 2, 3]
