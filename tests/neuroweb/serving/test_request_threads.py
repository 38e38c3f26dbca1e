import asyncio
import threading

import pytest
from asgiref.sync import sync_to_async

from neuroweb.serving.request_threads import RequestThreadPool


async def run_request(pool, view=threading.current_thread):
    async with pool.acquire_thread():
        return await sync_to_async(view)()


def test_concurrent_requests_share_at_most_max_threads():
    barrier = threading.Barrier(3, timeout=30)

    def wait_for_other_requests():
        barrier.wait()
        return threading.current_thread()

    async def run_requests():
        pool = RequestThreadPool(3)
        return await asyncio.gather(*(run_request(pool, wait_for_other_requests) for _ in range(9)))

    assert len(set(asyncio.run(run_requests()))) == 3


def test_request_does_not_wait_for_the_view_of_a_cancelled_one():
    release_event = threading.Event()

    async def run_requests():
        pool = RequestThreadPool(1)
        first_thread = await run_request(pool)
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(run_request(pool, lambda: release_event.wait(30)), 0.1)
        return first_thread, await run_request(pool)

    first_thread, second_thread = asyncio.run(run_requests())
    release_event.set()
    first_thread.join(30)
    assert second_thread is not first_thread
    assert not first_thread.is_alive()
