"""Child processes that can be killed during a call, and that die with their parent.

Unlike multiprocessing's, they never import `__main__`, so a script needs no guard, and they accept
lambdas and closures.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from queue import SimpleQueue
from typing import Any
from uuid import uuid4

import cloudpickle

from evolution.engine.errors import InputError
from evolution.engine.executors import child
from evolution.engine.executors.affinity import unpin_current_thread
from evolution.engine.executors.base import CancellationCheck, add_timeout, noop
from evolution.engine.executors.batches import wait_for_futures

EXIT_TIMEOUT_SECONDS = 2.0
# The arguments are the parent's `sys.path`.
CHILD_PROGRAM = (
    "import sys; sys.path[:] = sys.argv[1:]; del sys.argv[1:]; "
    f"from {child.__name__} import serve_calls; serve_calls()"
)

_Call = tuple[Future[Any], bytes]


class ChildProcessFailedError(InputError):
    """A child process exited during a call, or did not start within its timeout."""


class ProcessPool:
    """A fixed number of child processes, each of which first calls `initializer`."""

    def __init__(self, size: int, initializer: Callable[[], object] = noop) -> None:
        self.id = uuid4()
        self._calls: SimpleQueue[_Call | None] = SimpleQueue()
        self._processes: list[subprocess.Popen[bytes]] = []
        self._is_killed = False
        request = cloudpickle.dumps(initializer)
        self._initializations: list[Future[Any]] = [Future() for _ in range(size)]
        self._threads = [
            threading.Thread(target=self._run_process, args=(future, request), daemon=True)
            for future in self._initializations
        ]
        for thread in self._threads:
            thread.start()

    @property
    def is_alive(self) -> bool:
        """Whether no process has exited."""
        return all(process.poll() is None for process in self._processes)

    def wait_until_initialized(self, timeout: float, check: CancellationCheck = noop) -> list[Any]:
        """Return each process's result of `initializer`, within `timeout` seconds."""
        error = ChildProcessFailedError(f"The task did not load within {timeout:g} s.")
        wait_for_futures(self._initializations, add_timeout(check, timeout, error))
        return [future.result() for future in self._initializations]

    def submit(self, function: Callable[[], object]) -> Future[Any]:
        """Call the function in the next idle process."""
        future: Future[Any] = Future()
        self._calls.put((future, cloudpickle.dumps(function)))
        return future

    def close(self, timeout: float = EXIT_TIMEOUT_SECONDS) -> None:
        """Let the processes exit, and kill those that remain after `timeout` seconds."""
        deadline = time.monotonic() + timeout
        for _ in self._threads:
            self._calls.put(None)
        for thread in self._threads:
            thread.join(max(0, deadline - time.monotonic()))
        self._is_killed = True
        for process in self._processes:
            _kill_process_group(process)
            process.wait()

    def _run_process(self, initialization: Future[Any], request: bytes) -> None:
        """Start one process and send it calls. Linux kills it if this thread ends first."""
        unpin_current_thread()
        try:
            process = subprocess.Popen(
                [sys.executable, "-u", "-c", CHILD_PROGRAM, *map(str, sys.path)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                # Ctrl-C then reaches only the parent, which decides when its children end.
                start_new_session=True,
            )
        except OSError as error:
            initialization.set_exception(error)
            return
        self._processes.append(process)
        with suppress(OSError), process:
            call: _Call | None = (initialization, request)
            while call is not None and not self._is_killed:
                _execute_call(process, *call)
                call = self._calls.get()


def _execute_call(process: subprocess.Popen[bytes], future: Future[Any], request: bytes) -> None:
    if not future.set_running_or_notify_cancel():
        return
    try:
        reply = pickle.loads(_exchange_messages(process, request))
    except Exception as error:
        reply = child.Reply(error=error)
    if reply.error is None:
        future.set_result(reply.result)
    else:
        future.set_exception(reply.error)


def _exchange_messages(process: subprocess.Popen[bytes], request: bytes) -> bytes:
    assert process.stdin is not None
    assert process.stdout is not None
    try:
        pickle.dump(request, process.stdin)
        process.stdin.flush()
        return bytes(pickle.load(process.stdout))
    except (OSError, EOFError, pickle.UnpicklingError):
        _kill_process_group(process)
        code = process.wait()
    cause = f"signal {-code} ({signal.strsignal(-code)})" if code < 0 else f"exit code {code}"
    raise ChildProcessFailedError(f"The task's process ended with {cause}.")


def _kill_process_group(process: subprocess.Popen[bytes]) -> None:
    """Kill the process and, except on Windows, the processes that it started."""
    if process.returncode is not None:
        return
    if sys.platform == "win32":
        process.kill()
    else:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
