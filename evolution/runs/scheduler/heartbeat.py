"""Heartbeats, which show that a process is alive however long its generation takes."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from django.conf import settings
from django.db import InterfaceError, OperationalError, connection

# The database is locked, restarting or full.
TRANSIENT_DATABASE_ERRORS = (OperationalError, InterfaceError)
HEARTBEATS_PER_LEASE = 5
MAX_HEARTBEAT_INTERVAL_SECONDS = 1.0


def get_heartbeat_interval() -> float:
    """Return the seconds between two heartbeats."""
    interval = float(settings.NEUROWEB_LEASE_SECONDS) / HEARTBEATS_PER_LEASE
    return min(interval, MAX_HEARTBEAT_INTERVAL_SECONDS)


@contextmanager
def run_heartbeat(record_heartbeat: Callable[[], object]) -> Iterator[None]:
    """Call `record_heartbeat` at each interval, on its own thread, until the block exits."""
    stop_event = threading.Event()

    def record_heartbeats() -> None:
        while not stop_event.wait(get_heartbeat_interval()):
            try:
                record_heartbeat()
            except TRANSIENT_DATABASE_ERRORS:
                # The calling thread gets the same error, and reports it.
                connection.close()
        connection.close()

    threading.Thread(target=record_heartbeats, daemon=True).start()
    try:
        yield
    finally:
        stop_event.set()
