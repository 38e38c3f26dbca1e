"""The `restore` command."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from evolution.management.base import NoChecksCommand


class Command(NoChecksCommand):
    help = "Restore a backup into an empty data directory, or an empty PostgreSQL database."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("backup", type=Path, help="a file that `neuroweb backup` wrote")

    def handle(self, backup: Path, **_: Any) -> None:
        from neuroweb.backup import restore_backup
        from neuroweb.data_directory import describe_database

        restore_backup(backup)
        self.stdout.write(f"Restored {backup} into {describe_database()}.")
