"""The functions that `DaskExecutor` calls on a Dask worker, and their messages."""

import asyncio
import functools
import logging
import pickle
import threading
import time
import traceback
from typing import Any, NamedTuple

import cloudpickle
from threadpoolctl import threadpool_limits

from evolution.engine.executors.child import Reply
from evolution.engine.executors.local import LocalExecutor

# A batch is cancelled unless its client renews it within this time, so none outlives its client.
LEASE_SECONDS = 30
MAX_CACHED_FUNCTIONS = 4

# Both are changed only on the worker's event loop. The functions are in order of last use.
_lease_deadlines: dict[str, float] = {}
_cached_functions: dict[bytes, bytes] = {}


class BatchRequest(NamedTuple):
    """Items to map."""

    id: str
    # The pickled (task, function), where the task is None unless it holds the GIL.
    # None: take it from the worker's cache.
    function: bytes | None
    # The key under which the worker caches `function`. Empty: do not cache it.
    function_key: bytes
    # A pickled iterable.
    items: bytes


class LeaseExpiredError(Exception):
    """A batch's client has cancelled it, or has not renewed its lease."""


async def run_batch(request: BatchRequest, dask_worker: Any) -> bytes | None:
    """Return a pickled `Reply`, or None if the request lacks a function that is not cached."""
    _configure_process()
    function = _cached_functions.pop(request.function_key, request.function)
    if function is None:
        return None
    if request.function_key:
        _cached_functions[request.function_key] = function
        if len(_cached_functions) > MAX_CACHED_FUNCTIONS:
            del _cached_functions[next(iter(_cached_functions))]
    _lease_deadlines[request.id] = time.monotonic() + LEASE_SECONDS
    try:
        loop = asyncio.get_running_loop()
        return await loop.run_in_executor(dask_worker.executor, _map_batch, request, function)
    finally:
        del _lease_deadlines[request.id]


def renew_lease(batch_id: str, seconds: float) -> None:
    """Let the batch run for `seconds` from now. 0 cancels it."""
    if batch_id in _lease_deadlines:
        _lease_deadlines[batch_id] = time.monotonic() + seconds


def _map_batch(request: BatchRequest, pickled_function: bytes) -> bytes:
    def check_lease() -> None:
        if time.monotonic() >= _lease_deadlines.get(request.id, 0):
            raise LeaseExpiredError

    try:
        task, function = pickle.loads(pickled_function)
        items = list(pickle.loads(request.items))
        if task is None:
            results = []
            for item in items:
                check_lease()
                results.append(function(item))
        else:
            check_lease()
            executor = _get_thread_executor(threading.get_ident())
            results = executor.get_map_function(task, check_lease)(function, items)
        return bytes(cloudpickle.dumps(Reply(results)))
    except Exception as error:
        error.add_note(f"On a Dask worker:\n{''.join(traceback.format_tb(error.__traceback__))}")
        return bytes(cloudpickle.dumps(Reply(error=error)))


@functools.cache
def _get_thread_executor(thread_id: int) -> LocalExecutor:
    return LocalExecutor(1)


@functools.cache
def _configure_process() -> None:
    # As in the main process: BLAS rounds differently on different numbers of threads.
    threadpool_limits(1, user_api="blas")
    # Dask would log a line for every batch.
    own_names = [(run_batch.__name__,), (renew_lease.__name__,)]
    logging.getLogger("distributed.worker").addFilter(lambda record: record.args not in own_names)
