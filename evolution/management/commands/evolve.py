from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from evolution.management.base import NoChecksCommand, add_threads_option


class Command(NoChecksCommand):
    help = "Evolve one run in the foreground. It is stored, and the site shows it live."

    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add(
            "preset",
            nargs="?",
            metavar="PRESET",
            help="a preset, gym:ENV_ID or csv:FILE; omit it to list",
        )
        add("--resume", type=int, metavar="RUN", help="continue an interrupted or ended run")
        add(
            "--algorithm",
            metavar="NAME",
            help="such as neat, es, backprop or transfer-search (default: the preset's)",
        )
        add("--seed", type=int, metavar="N", help="same seed, same run (default: a random one)")
        add("--generations", type=int, metavar="N", help="end after N generations in total")
        add("--seconds", type=float, metavar="S", help="end after S seconds in total")
        add("--evaluations", type=int, metavar="N", help="end after N evaluations in total")
        add_threads_option(parser)
        add("--set", action="append", metavar="KEY=VALUE", help="override a setting")
        add("--neat-config", metavar="FILE", help="take settings from a neat-python config file")
        add_ancestor = parser.add_mutually_exclusive_group().add_argument
        add_ancestor("--from", dest="from_file", metavar="FILE", help="start from a saved network")
        add_ancestor("--from-run", type=int, metavar="RUN", help="start from a run's champion")
        add("--save", type=Path, metavar="FILE", help="write the champion to a file")
        add("--json", action="store_true", help="end with the result as one line of JSON")

    def handle(self, **options: Any) -> None:
        from evolution.management.evolve_handler import EvolveHandler

        EvolveHandler(self.stdout, self.stderr).handle(options)
