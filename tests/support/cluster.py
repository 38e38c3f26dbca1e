"""A real Dask scheduler and its workers, as processes on loopback."""

import subprocess
import sys

from evolution.engine.executors import ExecutorUnavailableError
from tests.support.site import find_free_port


def is_ready(executor, threads):
    try:
        executor.ensure_ready()
    except ExecutorUnavailableError:
        return False
    return executor.threads == threads


class Cluster:
    def __init__(self):
        self._port = find_free_port()
        self.address = f"tcp://127.0.0.1:{self._port}"
        self._processes = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self._processes:
            process.kill()
            process.wait()

    def start_scheduler(self):
        return self._start_process("dask_scheduler", "--port", str(self._port))

    def start_worker(self):
        return self._start_process("dask_worker", self.address, "--nthreads", "1", "--no-nanny")

    def _start_process(self, program, *options):
        loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        command = [sys.executable, "-m", f"distributed.cli.{program}", *options, *loopback]
        self._processes.append(subprocess.Popen(command, stderr=subprocess.DEVNULL))
        return self._processes[-1]
