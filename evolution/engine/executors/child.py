"""The main loop of a `ProcessPool` child: read a call from the parent, and write its reply."""

import ctypes
import gc
import os
import pickle
import signal
import sys
import threading
import traceback
from contextlib import suppress
from queue import SimpleQueue
from typing import BinaryIO, NamedTuple

from threadpoolctl import threadpool_limits

from evolution.engine.errors import InputError

PR_SET_PDEATHSIG = 1

_is_serving = threading.Event()
_is_busy = threading.Event()


class RemoteError(Exception):
    """Stands for a child's exception whose class the parent process must not import."""

    def __init__(self, type_name: str, message: str) -> None:
        super().__init__(type_name, message)
        self.type_name = type_name

    def __str__(self) -> str:
        return ": ".join(self.args)


class Reply(NamedTuple):
    """The result of a call, or the exception that it raised."""

    result: object = None
    error: Exception | None = None


def is_child_process() -> bool:
    """Return whether this process belongs to a `ProcessPool`."""
    return _is_serving.is_set()


def serve_calls() -> None:
    """Answer calls on standard input and output until the parent closes them or dies."""
    _is_serving.set()
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # Users' code must not touch the pipes: it reads nothing, and prints to standard error.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform == "linux":
        # Unlike `_read_requests`, this also ends a call that never releases the GIL.
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    # As in the parent: BLAS rounds differently on different numbers of threads.
    threadpool_limits(1, user_api="blas")

    queue: SimpleQueue[bytes | None] = SimpleQueue()
    threading.Thread(target=_read_requests, args=(requests, queue), daemon=True).start()
    while request := queue.get():
        reply = _execute_request(request)
        _is_busy.clear()
        pickle.dump(reply, replies)
        replies.flush()
    # A final collection over Numba's objects would only delay the exit.
    gc.freeze()


def _read_requests(requests: BinaryIO, queue: SimpleQueue[bytes | None]) -> None:
    with suppress(EOFError, pickle.UnpicklingError):
        while True:
            request = pickle.load(requests)
            _is_busy.set()
            queue.put(request)
    if _is_busy.is_set():
        # The parent died during a call.
        os._exit(1)
    queue.put(None)


def _execute_request(request: bytes) -> bytes:
    try:
        return pickle.dumps(Reply(pickle.loads(request)()))
    except BaseException as error:
        return pickle.dumps(Reply(error=_copy_error(error)))


def _copy_error(error: BaseException) -> Exception:
    """Return an exception that refers to no user-defined object, with the traceback as a note."""
    error_type = type(error)
    copy: Exception = RemoteError(error_type.__name__, str(error))
    package = error_type.__module__.partition(".")[0]
    if issubclass(error_type, Exception) and package in ("builtins", "evolution"):
        with suppress(TypeError):
            copy = error_type(str(error))
    elif isinstance(error, InputError):
        copy = InputError(str(error))
    copy.add_note(f"In a child process:\n{''.join(traceback.format_exception(error)).rstrip()}")
    return copy
