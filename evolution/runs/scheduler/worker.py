"""The background worker, which gives the waiting runs time slices and runs the jobs."""

import logging
import sqlite3
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, suppress
from datetime import timedelta
from time import monotonic
from uuid import uuid4

from django.conf import settings
from django.db import connection
from django.db.models.functions import Now
from django.utils.module_loading import import_string

from evolution.engine.executors import Executor, ExecutorUnavailableError
from evolution.models import Worker
from evolution.runs.datasets import delete_expired_datasets
from evolution.runs.scheduler import queue
from evolution.runs.scheduler.heartbeat import TRANSIENT_DATABASE_ERRORS, run_heartbeat
from evolution.runs.scheduler.job_thread import JobThread
from evolution.runs.scheduler.time_slice import TimeSlice

logger = logging.getLogger(__name__)

POLL_INTERVAL_SECONDS = 0.2
RETRY_INTERVAL_SECONDS = 1.0
SHUTDOWN_TIMEOUT_SECONDS = 1.0
MAX_CONCURRENT_SLICES = 8
CLEANUP_INTERVAL_SECONDS = 600
STALE_WORKER_AGE = timedelta(hours=1)
# disk_full and io_error.
POSTGRESQL_DISK_ERRORS = ("53100", "58030")
SQLITE_DISK_ERRORS = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)


class SliceThread(threading.Thread):
    """Executes one time slice, keeps its exception, and sets `wake_event` at the end."""

    def __init__(self, time_slice: TimeSlice, wake_event: threading.Event) -> None:
        super().__init__(daemon=True)
        self.time_slice = time_slice
        self.error: BaseException | None = None
        self.is_done = False
        self._wake_event = wake_event

    def run(self) -> None:
        try:
            self.time_slice.execute()
            if (run := self.time_slice.lease.run).has_ended:
                logger.info(f"{run}: {run.message}\n{run.traceback}".rstrip())
        except BaseException as error:
            self.error = error
        finally:
            self.is_done = True
            self._wake_event.set()
            connection.close()


class BackgroundWorker:
    """Runs one time slice at a time, and retries after a failure of the database or the cluster.

    While every running slice is overdue, another starts beside them, with an executor of its own.
    So a long generation neither blocks the queue nor loses its work.
    """

    def __init__(self, open_executor: Callable[[], AbstractContextManager[Executor]]) -> None:
        self._open_executor = open_executor
        self._id = uuid4()
        self._error_message = ""
        # Oldest first.
        self._threads: list[SliceThread] = []
        self._job_threads = [
            JobThread(import_string(path), self._id) for path in settings.NEUROWEB_WORKER_JOBS
        ]
        self._executors: list[Executor] = []
        self._exit_stack = ExitStack()
        self._wake_event = threading.Event()
        self._next_cleanup_time = 0.0

    def run(self) -> None:
        """Work until `KeyboardInterrupt`, which returns the current runs to the queue."""
        with self._exit_stack:
            # An invalid option fails here, before the worker registers itself.
            self._get_idle_executor()
            try:
                with run_heartbeat(self._record_heartbeat):
                    with suppress(*TRANSIENT_DATABASE_ERRORS):
                        Worker.objects.filter(seen_at__lt=Now() - STALE_WORKER_AGE).delete()
                        self._record_heartbeat()
                    for job_thread in self._job_threads:
                        job_thread.start()
                    while True:
                        self._wake_event.clear()
                        self._wake_event.wait(self._schedule_slices())
            finally:
                self._shut_down()

    def _schedule_slices(self) -> float:
        """Collect finished slices and start the next. Return the seconds until the next call."""
        try:
            self._collect_finished_slices()
            if monotonic() >= self._next_cleanup_time:
                self._next_cleanup_time = monotonic() + CLEANUP_INTERVAL_SECONDS
                delete_expired_datasets()
            if len(self._threads) < MAX_CONCURRENT_SLICES and all(
                thread.time_slice.is_overdue for thread in self._threads
            ):
                self._start_next_slice()
        except ExecutorUnavailableError as error:
            self._report_error(str(error), str(error))
        except TRANSIENT_DATABASE_ERRORS as error:
            connection.close()
            self._report_error(_format_database_error(error), f"The database failed: {error}")
        else:
            return POLL_INTERVAL_SECONDS
        return RETRY_INTERVAL_SECONDS

    def _collect_finished_slices(self) -> None:
        """Raise a slice's error after releasing its run, so that it does not count as a crash."""
        for thread in [thread for thread in self._threads if thread.is_done]:
            if thread.error is not None:
                thread.time_slice.lease.release()
            self._threads.remove(thread)
            if thread.error is not None:
                raise thread.error
            self._error_message = ""

    def _start_next_slice(self) -> None:
        executor = self._get_idle_executor()
        executor.ensure_ready()
        if (lease := queue.claim_next_run()) is None:
            self._error_message = ""
            # This frees their memory, and makes the next run read its task's data files again.
            for idle_executor in self._list_idle_executors():
                idle_executor.stop_processes()
            return

        def should_yield() -> bool:
            """An overdue slice also yields to the one that was started beside it."""
            return self._threads[-1] is not thread or queue.get_waiting_runs().exists()

        time_slice = TimeSlice(lease, executor, should_yield, duration=queue.get_slice_seconds())
        thread = SliceThread(time_slice, self._wake_event)
        self._threads.append(thread)
        thread.start()

    def _list_idle_executors(self) -> list[Executor]:
        busy_executors = [thread.time_slice.executor for thread in self._threads]
        return [executor for executor in self._executors if executor not in busy_executors]

    def _get_idle_executor(self) -> Executor:
        if not self._list_idle_executors():
            self._executors.append(self._exit_stack.enter_context(self._open_executor()))
        return self._list_idle_executors()[0]

    def _report_error(self, public_message: str, log_message: str) -> None:
        if public_message != self._error_message:
            logger.warning(" ".join(log_message.split()))
        self._error_message = public_message
        with suppress(*TRANSIENT_DATABASE_ERRORS):
            self._record_heartbeat()

    def _record_heartbeat(self) -> None:
        fields = {"seen_at": Now(), "error_message": self._error_message}
        Worker.objects.update_or_create(pk=self._id, defaults=fields)

    def _shut_down(self) -> None:
        for job_thread in self._job_threads:
            job_thread.stop()
        for thread in self._threads:
            with suppress(*TRANSIENT_DATABASE_ERRORS):
                thread.time_slice.lease.release()
        with suppress(*TRANSIENT_DATABASE_ERRORS):
            Worker.objects.filter(pk=self._id).delete()
        for each in (*self._threads, *self._job_threads):
            if each.is_alive():
                each.join(SHUTDOWN_TIMEOUT_SECONDS)


def _format_database_error(error: Exception) -> str:
    """Return a public message. The driver's own text may name hosts and accounts."""
    # The low byte of SQLite's extended code is the primary code.
    is_disk_error = (
        getattr(error.__cause__, "sqlite_errorcode", 0) & 0xFF in SQLITE_DISK_ERRORS
        or getattr(error.__cause__, "sqlstate", None) in POSTGRESQL_DISK_ERRORS
    )
    cause = (
        "The disk is full or failing" if is_disk_error else "The database is locked or unreachable"
    )
    return f"{cause}. Nothing stored is lost, and the run continues once it can."
