"""Runs one worker process beside the web server, and restarts it when it exits."""

import contextlib
import logging
import os
import signal
import subprocess
import sys
import threading
import time

logger = logging.getLogger(__name__)

STOP_TIMEOUT_SECONDS = 5
POLL_SECONDS = 0.1
MIN_BACKOFF_SECONDS = 0.5
MAX_BACKOFF_SECONDS = 5
START_MESSAGE = b"\n"

# In its own process group, the worker gets no SIGINT from the terminal, only one from this process.
if sys.platform == "win32":
    CREATION_FLAGS = subprocess.CREATE_NEW_PROCESS_GROUP

    def kill_process_group(leader_pid: int) -> None:
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(leader_pid)], capture_output=True)

else:
    CREATION_FLAGS = 0

    def kill_process_group(leader_pid: int) -> None:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(leader_pid, signal.SIGKILL)


class WorkerSupervisor:
    """A context manager that keeps a worker running, with exponential backoff on restarts.

    The worker starts up at once, but does not use the database before `allow_work`.
    """

    def __init__(self) -> None:
        self.stop_event = threading.Event()
        # Set by `allow_work`, and on exit.
        self.wake_event = threading.Event()
        self.thread = threading.Thread(target=self.supervise_worker, name="supervisor")

    def __enter__(self) -> None:
        self.thread.start()

    def __exit__(self, *_: object) -> None:
        self.stop_event.set()
        self.wake_event.set()
        self.thread.join()

    def allow_work(self) -> None:
        """Let the worker claim runs. The database must be migrated."""
        self.wake_event.set()

    def supervise_worker(self) -> None:
        """Restart the worker until the context exits."""
        backoff = MIN_BACKOFF_SECONDS
        while not self.stop_event.is_set():
            start_time = time.monotonic()
            exit_code = self.run_worker()
            if not self.stop_event.is_set():
                logger.warning("The worker exited with code %s. Starting another.", exit_code)
            exited_early = time.monotonic() - start_time < MAX_BACKOFF_SECONDS
            backoff = min(2 * backoff, MAX_BACKOFF_SECONDS) if exited_early else MIN_BACKOFF_SECONDS
            self.stop_event.wait(backoff)

    def run_worker(self) -> int:
        """Run one worker until it and its children have exited. Return its exit code."""
        worker = subprocess.Popen(
            # -P and PYTHONPATH give it this process's import path, without the working directory.
            [sys.executable, "-P", "-m", "neuroweb.serving.worker"],
            env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            process_group=0,
            creationflags=CREATION_FLAGS,
        )
        self.wake_event.wait()
        if worker.stdin and not self.stop_event.is_set():
            # The write fails if the worker has already exited.
            with contextlib.suppress(OSError):
                os.write(worker.stdin.fileno(), START_MESSAGE)
        while worker.poll() is None and not self.stop_event.wait(POLL_SECONDS):
            pass
        with contextlib.suppress(subprocess.TimeoutExpired):
            # Closes the worker's stdin, which requests its shutdown.
            worker.communicate(timeout=STOP_TIMEOUT_SECONDS)
        kill_process_group(worker.pid)
        return worker.wait()
