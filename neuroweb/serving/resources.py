"""Operating system and database resources of the web process: files, connections and CPUs."""

import sys
from contextlib import suppress
from functools import partial
from importlib.util import find_spec
from typing import Any, NamedTuple

from django.core.exceptions import ImproperlyConfigured
from django.core.signals import request_started
from django.db import connection
from django.urls import reverse

from evolution.engine.executors.affinity import pin_current_thread, unpin_current_thread

# The highest soft limit that every version of macOS accepts (OPEN_MAX).
TARGET_FILE_LIMIT = 10_240
# On Windows the event loop uses select(), which fails above 512 sockets.
WINDOWS_SOCKET_LIMIT = 512
# Each request in progress has a thread, and on SQLite two open files.
MAX_CONCURRENT_REQUESTS = 64
MAX_RESERVED_FILES = 512

# PostgreSQL's default max_connections of 100 fits four web processes and several workers.
POOL_OPTIONS = {"min_size": 2, "max_size": 20, "timeout": 20, "reconnect_timeout": 5}


class ConnectionLimits(NamedTuple):
    """How much the server accepts at one time."""

    max_connections: int
    max_rejected_connections: int
    """Connections above max_connections that stay open until they have received a 503."""
    max_concurrent_requests: int


def raise_file_limit() -> int:
    """Raise the soft limit on open files towards TARGET_FILE_LIMIT. Return the limit in effect."""
    if sys.platform == "win32":
        return WINDOWS_SOCKET_LIMIT
    import resource

    soft_limit, hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft_limit == resource.RLIM_INFINITY:
        return TARGET_FILE_LIMIT
    is_unlimited = hard_limit == resource.RLIM_INFINITY
    target = TARGET_FILE_LIMIT if is_unlimited else min(hard_limit, TARGET_FILE_LIMIT)
    if soft_limit < target:
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (target, hard_limit))
    return resource.getrlimit(resource.RLIMIT_NOFILE)[0]


def compute_connection_limits(file_limit: int) -> ConnectionLimits:
    """Divide `file_limit` descriptors between client connections and the server's own files."""
    reserved_count = min(file_limit // 2, MAX_RESERVED_FILES)
    return ConnectionLimits(
        max_connections=file_limit - reserved_count,
        max_rejected_connections=reserved_count // 4,
        max_concurrent_requests=max(1, min(reserved_count // 8, MAX_CONCURRENT_REQUESTS)),
    )


def enable_connection_pool() -> None:
    """On PostgreSQL, make all threads of this process share a bounded pool of connections.

    Only the web process has a thread per request. Other commands keep direct connections, which
    fail at once and with the cause, where a pool reports a timeout.
    """
    if connection.vendor != "postgresql":
        return
    if not find_spec("psycopg_pool"):
        raise ImproperlyConfigured('PostgreSQL needs a pool: pip install "psycopg[binary,pool]"')
    connection.close()
    # Every thread's connection object shares this dictionary.
    connection.settings_dict["CONN_MAX_AGE"] = 0
    connection.settings_dict["OPTIONS"]["pool"] = POOL_OPTIONS


def pin_server_threads(port: int) -> None:
    """Pin this thread and those it starts to one CPU, except for requests that may take long.

    Each move passes the GIL between threads many times, which across CPUs costs more than the move.
    """
    request_started.connect(partial(set_request_affinity, port), weak=False)
    # Servers on consecutive ports get different CPUs.
    pin_current_thread(port)


def set_request_affinity(port: int, scope: dict[str, Any], **_: Any) -> None:
    """Unpin a POST, other than a new game's: it may hash a password, which releases the GIL."""
    # The call fails if the pinned CPU has since been removed from the process's cpuset.
    with suppress(OSError):
        if scope["method"] == "POST" and scope["path"] != reverse("games:start"):
            unpin_current_thread()
        else:
            pin_current_thread(port)
