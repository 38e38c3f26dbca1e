"""The executor for a Dask cluster. Dask is an extra, so only `worker --dask` imports this.

A map is one round of independent batches, so it calls the workers and builds no task graph.
Scheduling a task costs several times as much, all of it serial.
"""

import asyncio
import functools
import hashlib
import io
import logging
import operator
import pickle
import time
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import CancelledError, Future
from contextlib import suppress
from typing import Any, TypeGuard, cast
from uuid import uuid4

import cloudpickle
from distributed import Client
from distributed.comm.addressing import get_address_host_port
from distributed.core import clean_exception

from evolution.engine.errors import InputError
from evolution.engine.executors.base import (
    CancellationCheck,
    Executor,
    ExecutorUnavailableError,
    noop,
)
from evolution.engine.executors.batches import map_in_batches
from evolution.engine.executors.dask_worker import (
    LEASE_SECONDS,
    BatchRequest,
    LeaseExpiredError,
    renew_lease,
    run_batch,
)
from evolution.engine.network import Network, NetworkBatch
from evolution.engine.task import Item, MapFunction, Result, Task, serial_map

CONNECT_TIMEOUT_SECONDS = 2
THREAD_COUNT_TTL_SECONDS = 1
RENEWAL_INTERVAL_SECONDS = 5
# Workers cache a function of at least this size, such as one that holds a table.
MIN_CACHED_FUNCTION_BYTES = 100_000
# How often in a row a map may lose a worker, before the map itself counts as the cause.
MAX_WORKER_LOSSES = 5
NO_SCHEDULER_MESSAGE = "Waiting for the Dask cluster, whose scheduler does not answer."
LOST_WORKER_MESSAGE = "Waiting for the Dask cluster, which has lost a worker."

# Dask logs a traceback at each failed attempt to reconnect. The executor reports it in one line.
logging.getLogger("distributed").setLevel(logging.CRITICAL)


class _WorkerLostError(Exception):
    """A batch has no result, because its worker has left the cluster or cannot be reached."""


class _NetworkPickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Pickles single networks in the packed form of a `NetworkBatch`."""

    def reducer_override(self, value: object) -> Any:
        if isinstance(value, Network):
            return operator.getitem, (NetworkBatch.from_networks([value]), 0)
        return super().reducer_override(value)


def serialize_message(value: object) -> bytes:
    """Return the bytes that are sent to a worker for a map's function, or for its items."""
    # Packing networks one by one would take longer than the call.
    if _is_network_list(value):
        value = NetworkBatch.from_networks(value)
    buffer = io.BytesIO()
    _NetworkPickler(buffer).dump(value)
    return buffer.getvalue()


def _is_network_list(value: object) -> TypeGuard[list[Network]]:
    """Return whether `value` is a non-empty list of networks with one signature."""
    if not (isinstance(value, list) and value):
        return False
    return all(isinstance(each, Network) and each.signature is value[0].signature for each in value)


class DaskExecutor(Executor):
    """Runs maps on the cluster whose scheduler is at `address`, and reconnects when needed."""

    def __init__(self, address: str) -> None:
        try:
            get_address_host_port(address)
        except (ValueError, NotImplementedError):
            raise InputError(
                f"{address!r} is not a Dask scheduler's address, such as tcp://127.0.0.1:8786."
            ) from None
        self._address = address
        self._client: Any = None
        # A worker's address for each of the cluster's threads.
        self._thread_addresses: list[str] = []
        self._listed_at = 0.0
        self._loss_count = 0
        self._is_reachable_by_address: dict[str, bool] = {}
        self._id = uuid4()

    @property
    def threads(self) -> int:
        return len(self._thread_addresses)

    def get_map_function(self, task: Task[Any], check: CancellationCheck = noop) -> MapFunction:
        return cast(MapFunction, functools.partial(self._map_with_retries, task, check))

    def start_processes(self, task: Task[Any], check: CancellationCheck = noop) -> Hashable:
        if task.holds_gil:
            self.ensure_ready()
            # The next map finds out which workers remain.
            with suppress(_WorkerLostError):
                self._map_on_cluster(task, check, int, range(self.threads))
        return self._id, task.fingerprint

    def ensure_ready(self) -> None:
        """List the cluster's threads, at most once in `THREAD_COUNT_TTL_SECONDS`."""
        if self.threads and time.monotonic() < self._listed_at + THREAD_COUNT_TTL_SECONDS:
            return
        try:
            self._thread_addresses = self._list_thread_addresses()
        except (OSError, CancelledError):
            self._thread_addresses = []
            raise ExecutorUnavailableError(NO_SCHEDULER_MESSAGE) from None
        self._listed_at = time.monotonic()
        if not self.threads:
            raise ExecutorUnavailableError("Waiting for the Dask cluster, which has no workers.")

    def close(self) -> None:
        if self._client is not None:
            self._client.close(timeout=CONNECT_TIMEOUT_SECONDS)

    def _list_thread_addresses(self) -> list[str]:
        # A client that loses its scheduler tries to reconnect for a while, then closes itself.
        if self._client is None or self._client.status == "closed":
            self._client = Client(
                self._address, timeout=CONNECT_TIMEOUT_SECONDS, set_as_default=False
            )
        if self._client.status != "running":
            raise ConnectionError
        counts = self._client.nthreads(callback_timeout=CONNECT_TIMEOUT_SECONDS)
        return [address for address, count in counts.items() for _ in range(count)]

    def _map_with_retries(
        self,
        task: Task[Any],
        check: CancellationCheck,
        function: Callable[[Item], Result],
        items: Sequence[Item],
    ) -> list[Result]:
        """Repeat the map on the remaining workers whenever one leaves the cluster."""
        while True:
            check()
            self.ensure_ready()
            if len(items) < 2 and not task.holds_gil:
                return serial_map(function, items)
            addresses = set(self._thread_addresses)
            try:
                results = self._map_on_cluster(task, check, function, items)
            except _WorkerLostError:
                self._handle_lost_batch(addresses)
            else:
                self._loss_count = 0
                return results

    def _handle_lost_batch(self, previous_addresses: set[str]) -> None:
        """Return if the map can be repeated at once. Otherwise, raise the reason."""
        self._loss_count += 1
        if self._loss_count >= MAX_WORKER_LOSSES:
            self._loss_count = 0
            raise InputError(
                f"A Dask worker was lost in each of {MAX_WORKER_LOSSES} attempts to evaluate a "
                "generation. Check the workers' logs and memory limits."
            )
        self._thread_addresses = []
        self.ensure_ready()
        if previous_addresses <= set(self._thread_addresses):
            # The scheduler has not noticed yet, or the worker is only unreachable.
            raise ExecutorUnavailableError(LOST_WORKER_MESSAGE)

    def _map_on_cluster(
        self,
        task: Task[Any],
        check: CancellationCheck,
        function: Callable[[Item], Result],
        items: Sequence[Item],
    ) -> list[Result]:
        pickled = serialize_message((task if task.holds_gil else None, function))
        is_large = len(pickled) >= MIN_CACHED_FUNCTION_BYTES
        key = hashlib.sha256(pickled).digest() if is_large else b""
        # Each client starts at another thread, so that small maps spread over the cluster.
        first = self._id.int % self.threads
        idle_addresses = self._thread_addresses[first:] + self._thread_addresses[:first]
        futures_by_address: list[tuple[str, Future[list[Result]]]] = []

        def submit_batch(batch: Sequence[Item]) -> Future[list[Result]]:
            address = idle_addresses.pop()
            request = BatchRequest(uuid4().hex, pickled, key, serialize_message(batch))
            coroutine = self._run_batch(address, request)
            future = asyncio.run_coroutine_threadsafe(coroutine, self._client.loop.asyncio_loop)
            futures_by_address.append((address, future))
            return future

        def check_run_and_workers() -> None:
            check()
            self.ensure_ready()
            busy_addresses = {address for address, each in futures_by_address if not each.done()}
            if not busy_addresses <= set(self._thread_addresses):
                raise _WorkerLostError

        try:
            # One batch for each thread, because every call costs milliseconds.
            return map_in_batches(submit_batch, items, self.threads, check_run_and_workers)
        except Exception as error:
            if isinstance(error, CancelledError) or self._client.status != "running":
                self._thread_addresses = []
                raise ExecutorUnavailableError(NO_SCHEDULER_MESSAGE) from None
            raise

    async def _run_batch(self, address: str, request: BatchRequest) -> list[Any]:
        """Return the batch's results. A large function is sent only if the worker lacks it."""
        try:
            data = None
            if request.function_key:
                data = await self._call_with_lease(address, request._replace(function=None))
            reply = pickle.loads(data or await self._call_with_lease(address, request))
        except OSError as error:
            raise _WorkerLostError from error
        if reply.error is not None:
            raise _WorkerLostError if isinstance(reply.error, LeaseExpiredError) else reply.error
        return cast(list[Any], reply.result)

    async def _call_with_lease(self, address: str, request: BatchRequest) -> Any:
        call_worker = functools.partial(self._call_worker, address)
        call = asyncio.ensure_future(call_worker(run_batch, request))
        try:
            while not (await asyncio.wait([call], timeout=RENEWAL_INTERVAL_SECONDS))[0]:
                await call_worker(renew_lease, request.id, LEASE_SECONDS)
        finally:
            # `cancel` returns False if the call has ended.
            if call.cancel():
                with suppress(OSError):
                    await call_worker(renew_lease, request.id, 0)
        return call.result()

    async def _call_worker(self, address: str, function: Callable[..., Any], *args: Any) -> Any:
        """Like `Client.run`, but on a pooled direct connection if this machine can open one."""
        if not await self._is_reachable(address):
            return (await self._client.run(function, *args, workers=[address]))[address]
        message = {"function": pickle.dumps(function), "args": pickle.dumps(args)}
        response = await self._client.rpc(address).run(**message)
        if response["status"] != "OK":
            raise clean_exception(**response)[1]
        return response["result"]

    async def _is_reachable(self, address: str) -> bool:
        """A firewall or a container network may expose only the scheduler."""
        if address not in self._is_reachable_by_address:
            try:
                await self._client.rpc(address).identity()
            except OSError:
                self._is_reachable_by_address[address] = False
            else:
                self._is_reachable_by_address[address] = True
        return self._is_reachable_by_address[address]
