"""A limit on the size of a process's files simulates a full disk."""

import sqlite3
import subprocess
import sys
from contextlib import closing

import psutil
import pytest

from tests.support.site import Site, wait_until_true

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit"),
]


def test_worker_waits_for_disk_space_and_loses_no_generation(tmp_path):
    site = Site(tmp_path)
    site.run_shell(
        "from evolution.runs.lifecycle import queue_run\n"
        "queue_run('xor', generations=10**9, overrides={'stop_when_solved': False})"
    )
    with (
        closing(sqlite3.connect(site.data_directory / "neuroweb.sqlite3")) as database,
        site.spawn("worker", stderr=subprocess.PIPE) as worker,
    ):

        def count_generations():
            return database.execute(
                "SELECT COUNT(*), MAX(number) FROM evolution_generation"
            ).fetchone()

        try:
            wait_until_true(lambda: count_generations()[0])
            psutil.Process(worker.pid).rlimit(psutil.RLIMIT_FSIZE, (1, psutil.RLIM_INFINITY))
            assert "The database failed: disk I/O error" in worker.stderr.readline()
            before, _ = count_generations()
            psutil.Process(worker.pid).rlimit(
                psutil.RLIMIT_FSIZE, (psutil.RLIM_INFINITY, psutil.RLIM_INFINITY)
            )
            wait_until_true(lambda: count_generations()[0] > before)
        finally:
            worker.terminate()
        assert "Traceback" not in worker.stderr.read()
        count, last = count_generations()
        assert count == last
        assert database.execute("PRAGMA integrity_check").fetchone() == ("ok",)
