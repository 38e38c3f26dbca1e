from typing import Any

from django.core.management.base import CommandParser

from evolution.management.base import NoChecksCommand


class Command(NoChecksCommand):
    help = "Write a run's generations to standard output as CSV."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("run", type=int, metavar="RUN", help="the run's ID")

    def handle(self, run: int, **options: Any) -> None:
        from evolution.runs.export import write_csv
        from evolution.runs.lifecycle import get_run

        write_csv(get_run(run), self.stdout)
