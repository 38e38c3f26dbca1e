"""The `backup` command."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from evolution.management.base import NoChecksCommand


class Command(NoChecksCommand):
    help = "Copy the database to one file. The site and its workers may keep running."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "file", nargs="?", type=Path, help="a new file (default: a timestamped name)"
        )

    def handle(self, file: Path | None, **_: Any) -> None:
        from django.template.defaultfilters import filesizeformat

        from neuroweb import backup

        path = file or backup.get_default_backup_path()
        backup.create_backup(path)
        self.stdout.write(f"Wrote {path} ({filesizeformat(path.stat().st_size)}).")
