"""The threads in which HTTP requests run."""

import asyncio
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress

from asgiref.sync import ThreadSensitiveContext
from django.db import connections


class RequestThreadPool:
    """Gives each request a thread of its own, and reuses it with its SQLite connection."""

    def __init__(self, max_threads: int) -> None:
        self._max_threads = max_threads
        self._semaphore = asyncio.Semaphore(max_threads)
        self._idle_executors: list[ThreadPoolExecutor] = []

    @asynccontextmanager
    async def acquire_thread(self) -> AsyncIterator[None]:
        """Run the block's `sync_to_async` calls in one thread. Wait in order if all are in use."""
        async with self._semaphore:
            idle = self._idle_executors
            executor = idle.pop() if idle else ThreadPoolExecutor(1, "request")
            try:
                async with ThreadSensitiveContext(executor=executor):
                    yield
            except BaseException:
                # The thread may still be running the view, so no other request gets it.
                executor.submit(connections.close_all)
                executor.shutdown(wait=False)
                raise
            idle.append(executor)

    async def drain_requests(self, timeout_seconds: float) -> None:
        """Wait up to `timeout_seconds` for the requests in progress, and block new requests."""
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout_seconds):
                await asyncio.gather(*(self._semaphore.acquire() for _ in range(self._max_threads)))
