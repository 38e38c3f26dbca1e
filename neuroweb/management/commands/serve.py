"""The `serve` command."""

from argparse import ArgumentParser
from typing import Any

from evolution.management.base import NoChecksCommand


class Command(NoChecksCommand):
    help = "Set up what is missing, then run the site and a worker until Ctrl-C."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--host",
            default="127.0.0.1",
            help="address to listen on; 0.0.0.0 serves your whole network (default: %(default)s)",
        )
        parser.add_argument(
            "--port", type=int, default=8000, help="0 selects a free port (default: %(default)s)"
        )
        parser.add_argument("--no-worker", action="store_true", help="run the site alone")
        parser.add_argument(
            "--no-demo", action="store_true", help="queue no runs on the first start"
        )

    def handle(self, host: str, port: int, no_worker: bool, no_demo: bool, **_: Any) -> None:
        from neuroweb.serving.startup import run_site

        run_site(host, port, self.stdout, with_worker=not no_worker, with_demo=not no_demo)
