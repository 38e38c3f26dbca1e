from contextlib import suppress
from functools import partial
from typing import Any

from django.core.management.base import CommandParser

from evolution.management.base import NoChecksCommand, add_threads_option, handle_interrupts


class Command(NoChecksCommand):
    help = "Evolve queued runs in time slices, until Ctrl-C. Several workers may share a database."

    def add_arguments(self, parser: CommandParser) -> None:
        add_threads_option(parser)
        parser.add_argument(
            "--dask", metavar="ADDRESS", help="evaluate on the Dask cluster with this scheduler"
        )

    def handle(self, threads: int | None, dask: str | None, **options: Any) -> None:
        from evolution.runs.executors import open_executor
        from evolution.runs.scheduler.worker import BackgroundWorker

        with handle_interrupts(), suppress(KeyboardInterrupt):
            BackgroundWorker(partial(open_executor, threads, dask)).run()
