"""The base class, options and signal handling that the commands share."""

import signal
import sys
from argparse import SUPPRESS
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.core.management.base import BaseCommand, CommandParser


class NoChecksCommand(BaseCommand):
    """A command that skips Django's system checks, which import the whole site.

    A subclass imports what it needs inside `handle`, so that `--help` loads no model or NumPy.
    """

    requires_system_checks = []

    def add_base_argument(self, parser: CommandParser, *args: Any, **kwargs: Any) -> None:
        """Keep Django's common options, but hide them from `--help`."""
        parser.add_argument(*args, **{**kwargs, "help": SUPPRESS})


def add_threads_option(parser: CommandParser) -> None:
    """Add `--threads`, whose default None means all cores."""
    parser.add_argument("--threads", type=int, metavar="N", help="cores to use (default: all)")


@contextmanager
def handle_interrupts() -> Iterator[None]:
    """Raise `KeyboardInterrupt` on SIGINT and SIGTERM, except while one is being handled."""

    def raise_interrupt(signal_number: int, frame: object) -> None:
        if not isinstance(sys.exception(), KeyboardInterrupt):
            raise KeyboardInterrupt

    previous_handlers = {
        signal_number: signal.signal(signal_number, raise_interrupt)
        for signal_number in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        yield
    finally:
        for signal_number, handler in previous_handlers.items():
            signal.signal(signal_number, handler)
