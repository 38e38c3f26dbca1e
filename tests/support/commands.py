"""Commands as real processes on the test database, forked so that each starts in milliseconds."""

import multiprocessing
import os
import sys

import psutil
from django.conf import settings
from django.db import connection

from neuroweb import cli
from tests.support.site import TIMEOUT_SECONDS

SHARED_SETTINGS = [
    "DATA_DIR",
    "NEUROWEB_PRESET_MODULES",
    "NEUROWEB_TASK_FILES",
    "NEUROWEB_LEASE_SECONDS",
    "NEUROWEB_TURN_SECONDS",
]

_context = multiprocessing.get_context("forkserver")
_context.set_forkserver_preload(["pytest", "tests.support.warm_up"])


class CommandProcess:
    def __init__(self, log_path, *arguments):
        self._log_path = log_path
        overrides = {name: getattr(settings, name) for name in SHARED_SETTINGS}
        process_arguments = (
            list(map(str, arguments)),
            connection.settings_dict,
            overrides,
            log_path,
        )
        self.process = _context.Process(target=_run_command, args=process_arguments)
        self.process.start()

    @property
    def output(self):
        return self._log_path.read_text() if self._log_path.exists() else ""

    def send_signal(self, signal):
        os.kill(self.process.pid, signal)

    def wait_for_exit(self):
        self.process.join(TIMEOUT_SECONDS)
        return self.process.exitcode

    def list_children(self):
        return psutil.Process(self.process.pid).children()

    def kill(self):
        self.process.kill()
        self.process.join()


def _run_command(arguments, database, overrides, log_path):
    with log_path.open("a") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    connection.settings_dict.update(database)
    for name, value in overrides.items():
        setattr(settings, name, value)
    sys.argv = ["neuroweb", *arguments]
    cli.main()
