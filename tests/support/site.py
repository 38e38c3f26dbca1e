"""Runs `serve` and the other commands as real processes on a temporary data directory."""

import os
import socket
import subprocess
import sys
import time

import psutil
from websockets.sync.client import connect

ADMIN_NAME = "admin"
ADMIN_PASSWORD = "a-test-password"
# Long, because kernels may have to compile on a busy machine.
TIMEOUT_SECONDS = 180


def wait_until_true(condition, seconds=TIMEOUT_SECONDS):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"timed out after {seconds} s"
        time.sleep(0.05)
    return result


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Site:
    """A context manager that runs `serve` with `options`. Keywords are environment variables."""

    command = "serve"
    port_options = ("--port",)

    def __init__(self, directory, *options, **environment):
        directory.mkdir(exist_ok=True)
        self.data_directory = directory / "data"
        self.log = directory / "serve.log"
        self.options = options
        self.port = 0
        self.process = None
        self.environment = {
            **os.environ,
            "NEUROWEB_DATA_DIR": str(self.data_directory),
            "DJANGO_SUPERUSER_USERNAME": ADMIN_NAME,
            "DJANGO_SUPERUSER_PASSWORD": ADMIN_PASSWORD,
            **environment,
        }

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    @property
    def output(self):
        """The stdout and stderr of `serve` since its last start."""
        return self.log.read_text()

    def start(self):
        self.port = self.port or find_free_port()
        with self.log.open("w") as log:
            self.process = self.spawn(
                self.command, *self.port_options, self.port, *self.options, stdout=log, stderr=log
            )
        wait_until_true(lambda: "Admin: " in self.output or self.process.poll() is not None)
        assert self.process.poll() is None, self.output
        return self

    def stop(self):
        self.process.terminate()
        try:
            self.process.wait(TIMEOUT_SECONDS)
        finally:
            self.process.kill()

    def restart(self):
        """Restart on the same port and data directory."""
        self.stop()
        self.start()

    def children(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def spawn(self, *arguments, **popen_options):
        command = [sys.executable, "-m", "neuroweb", *map(str, arguments)]
        return subprocess.Popen(command, env=self.environment, text=True, **popen_options)

    def run_unchecked(self, *arguments):
        """Run a command, and return its CompletedProcess whatever the exit code."""
        with self.spawn(*arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
            try:
                output, errors = process.communicate(timeout=TIMEOUT_SECONDS)
            finally:
                process.kill()
        return subprocess.CompletedProcess(arguments, process.returncode, output, errors)

    def run(self, *arguments):
        """Run a command, assert that it succeeds, and return its stdout."""
        result = self.run_unchecked(*arguments)
        assert result.returncode == 0, result.stderr
        return result.stdout.strip()

    def run_shell(self, code):
        """Run `code` in Django's shell on this site's database, and return its stdout."""
        return self.run("shell", "--verbosity", "0", "--command", code)

    def socket(self, path, **options):
        options = {"origin": self.url, "proxy": None, "max_size": None, **options}
        return connect(f"ws://127.0.0.1:{self.port}{path}", **options)
