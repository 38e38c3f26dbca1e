"""The executor for this machine's cores: threads for kernels, child processes for plain Python."""

from collections import deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any, cast

import loky

from evolution.engine.errors import InputError
from evolution.engine.executors.base import CancellationCheck, Executor, noop
from evolution.engine.executors.batches import map_in_batches
from evolution.engine.executors.process_pool import ProcessPool
from evolution.engine.task import Item, MapFunction, Result, Task, serial_map

MAX_THREADS = 1024
BATCHES_PER_PROCESS = 2
# Each version of each task has a process pool of its own. The least recently used one is closed.
MAX_PROCESS_POOLS = 4
# Covers the import of a task file, and compiling the network's kernels on a cold cache.
STARTUP_TIMEOUT_SECONDS = 180


class LocalExecutor(Executor):
    """Runs a map on `threads` cores, by default all.

    A task that holds the GIL always runs in child processes, where it can be cancelled at any
    moment and cannot crash the caller. Each first calls the task's `warm_up`.
    """

    def __init__(self, threads: int | None = None) -> None:
        self.threads: int = loky.cpu_count() if threads is None else threads
        if not 1 <= self.threads <= MAX_THREADS:
            raise InputError(f"threads must be from 1 to {MAX_THREADS}, got {self.threads}.")
        self._thread_pool = ThreadPoolExecutor(self.threads)
        self._process_pools: dict[tuple[str, str], ProcessPool] = {}

    def get_map_function(self, task: Task[Any], check: CancellationCheck = noop) -> MapFunction:
        if task.holds_gil:
            return cast(MapFunction, partial(self._map_in_processes, task, check))
        return cast(MapFunction, partial(self._map_in_threads, check))

    def start_processes(self, task: Task[Any], check: CancellationCheck = noop) -> Hashable:
        if not task.holds_gil:
            return None
        for key, pool in list(self._process_pools.items()):
            if not pool.is_alive:
                self._process_pools.pop(key).close()
        with self._use_process_pool(task, check) as pool:
            return pool.id

    def stop_processes(self) -> None:
        while self._process_pools:
            self._process_pools.popitem()[1].close()

    def close(self) -> None:
        self.stop_processes()
        self._thread_pool.shutdown()

    def _map_in_threads(
        self, check: CancellationCheck, function: Callable[[Item], Result], items: Sequence[Item]
    ) -> list[Result]:
        """The calling thread takes items too, so that a short map never waits for another."""
        results: list[Any] = [None] * len(items)
        indices = iter(range(len(items)))

        def process_items() -> None:
            try:
                for index in indices:
                    check()
                    results[index] = function(items[index])
            finally:
                # After an exception, exhaust the iterator so that the other threads stop.
                deque(indices, maxlen=0)

        thread_count = min(self.threads, len(items))
        futures = [self._thread_pool.submit(process_items) for _ in range(thread_count - 1)]
        process_items()
        for future in futures:
            if not future.cancel():
                future.result()
        return results

    def _map_in_processes(
        self,
        task: Task[Any],
        check: CancellationCheck,
        function: Callable[[Item], Result],
        items: Sequence[Item],
    ) -> list[Result]:
        batch_count = self.threads * BATCHES_PER_PROCESS if self.threads > 1 else 1
        with self._use_process_pool(task, check) as pool:
            return map_in_batches(
                lambda batch: pool.submit(partial(serial_map, function, batch)),
                items,
                batch_count,
                check,
            )

    @contextmanager
    def _use_process_pool(self, task: Task[Any], check: CancellationCheck) -> Iterator[ProcessPool]:
        """Yield the task's initialized pool. An exception kills it, with the calls in progress."""
        pools, key = self._process_pools, (task.name, task.fingerprint)
        # Reinsertion keeps the dictionary in order of last use.
        pool = pools.pop(key) if key in pools else ProcessPool(self.threads, task.warm_up)
        pools[key] = pool
        try:
            if len(pools) > MAX_PROCESS_POOLS:
                pools.pop(next(iter(pools))).close()
            pool.wait_until_initialized(STARTUP_TIMEOUT_SECONDS, check)
            yield pool
        except BaseException:
            pools.pop(key, None)
            pool.close(timeout=0)
            raise
