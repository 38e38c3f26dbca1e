"""The worker's threads for background jobs, which run beside the runs' time slices."""

import logging
import threading
from collections.abc import Callable
from contextlib import closing, suppress
from time import monotonic
from uuid import UUID

from django.db import connection

from evolution.engine.executors import Executor, LocalExecutor
from evolution.engine.executors.base import CancellationCheck
from evolution.runs.scheduler.heartbeat import TRANSIENT_DATABASE_ERRORS

logger = logging.getLogger(__name__)

POLL_INTERVAL_SECONDS = 0.2
RETRY_INTERVAL_SECONDS = 1.0
# The child process stays this long after a step, because starting another takes seconds.
IDLE_TIMEOUT_SECONDS = 120

# Takes the worker's ID, an executor and a check that raises at shutdown. It does at most one step
# of its work, stores the result, and returns whether there was any.
Job = Callable[[UUID, Executor, CancellationCheck], bool]


class _ShutdownRequested(BaseException):
    """Cancels a step without failing it."""


class JobThread(threading.Thread):
    """Calls a job repeatedly, with a one-core executor of its own, until `stop`."""

    def __init__(self, job: Job, worker_id: UUID) -> None:
        super().__init__(name=job.__name__, daemon=True)
        self._job, self._worker_id = job, worker_id
        self._stop_event = threading.Event()
        self._idle_deadline = monotonic()

    def run(self) -> None:
        executor, delay = LocalExecutor(1), 0.0
        with closing(connection), closing(executor), suppress(_ShutdownRequested):
            while not self._stop_event.wait(delay):
                delay = self._run_step(executor)

    def stop(self) -> None:
        """Cancel the current step, which stays pending, and end the thread."""
        self._stop_event.set()

    def _run_step(self, executor: Executor) -> float:
        """Return the seconds until the next call."""
        try:
            if self._job(self._worker_id, executor, self._check_shutdown):
                self._idle_deadline = monotonic() + IDLE_TIMEOUT_SECONDS
                return 0
        except Exception as error:
            # The worker's main thread reports a failure of the database.
            if not isinstance(error, TRANSIENT_DATABASE_ERRORS):
                logger.exception("The job %s failed.", self.name)
            connection.close()
            return RETRY_INTERVAL_SECONDS
        if monotonic() > self._idle_deadline:
            executor.stop_processes()
        return POLL_INTERVAL_SECONDS

    def _check_shutdown(self) -> None:
        if self._stop_event.is_set():
            raise _ShutdownRequested
