from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from evolution.management.base import NoChecksCommand


class Command(NoChecksCommand):
    help = "Convert a network file, Neuroweb's or neat-python's, to JSON, ONNX or Python."

    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add("source", metavar="SOURCE", help="a network file, or neat-python's exported JSON")
        add("destination", metavar="DESTINATION", help="the .json, .onnx or .py file to write")

    def handle(self, source: str, destination: str, **options: Any) -> None:
        from evolution.formats.conversion import convert_file

        convert_file(Path(source), Path(destination))
