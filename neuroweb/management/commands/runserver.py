"""The `runserver` command: Django's options and autoreloader around the site's own server."""

import os
import warnings
from pathlib import Path
from typing import Any

from django.apps import apps
from django.conf import settings
from django.core.management.commands import runserver
from django.utils import autoreload

from evolution.engine.errors import InputError
from neuroweb.serving.addresses import is_loopback
from neuroweb.serving.startup import run_site

SOURCE_APP_LABELS = ["neuroweb", "evolution", "games"]


class Command(runserver.Command):
    help = "Run the site and a worker for development, with DEBUG and autoreload, on loopback."

    # Parsed from the command line by the base class.
    addr: str
    port: str

    def run(self, **options: Any) -> None:
        if not is_loopback(self.addr):
            raise InputError(
                f"runserver enables DEBUG, so its address must be loopback, got {self.addr}. "
                f"Use `serve --host {self.addr}` instead."
            )
        if settings.PUBLIC_URL:
            raise InputError(
                "runserver enables DEBUG, so NEUROWEB_PUBLIC_URL must be unset, "
                f"got {settings.PUBLIC_URL}. Use `serve` instead."
            )
        settings.DEBUG = True
        # The `servestatic` app only checks settings, and every command would have to import it.
        warnings.filterwarnings("ignore", "Django checks for ServeStatic are disabled")
        autoreload.autoreload_started.connect(watch_source_files)
        super().run(**options)

    def inner_run(self, *_: Any, **options: Any) -> None:
        autoreload.raise_last_exception()
        if not options["skip_checks"]:
            self.check(display_num_errors=True)
        try:
            run_site(self.addr, int(self.port), self.stdout)
        except InputError as error:
            self.stderr.write(f"Error: {error}")
            # Under the autoreloader this is not the main thread, so sys.exit() would not exit.
            os._exit(1)


def watch_source_files(sender: autoreload.BaseReloader, **_: Any) -> None:
    """Also reload for modules that only the worker process imports."""
    for label in SOURCE_APP_LABELS:
        sender.watch_dir(Path(apps.get_app_config(label).path), "**/*.py")
