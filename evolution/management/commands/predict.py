from typing import Any

from django.core.management.base import CommandParser

from evolution.management.base import NoChecksCommand


class Command(NoChecksCommand):
    help = "Write a CSV file's rows to standard output, with a network's prediction for each."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("network", metavar="NETWORK", help="a network file")
        parser.add_argument("file", metavar="FILE", help="a CSV file with the network's columns")

    def handle(self, network: str, file: str, **options: Any) -> None:
        from evolution.engine.network import load_network
        from evolution.formats.predictions import write_predictions
        from evolution.tasks.table.csv_file import read_csv

        write_predictions(load_network(network), read_csv(file), self.stdout)
