import http.client
import os
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from functools import partial

import psutil
import pytest
from django.db import connection

from evolution.engine.executors.affinity import pin_current_thread
from evolution.engine.executors.process_pool import ProcessPool
from neuroweb.serving import resources
from tests.support.http_client import HttpClient
from tests.support.records import make_run
from tests.support.site import ADMIN_NAME, ADMIN_PASSWORD, Site, wait_until_true

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs CPU affinity and prlimit")


def get_cpus_by_thread(process):
    cpus = {}
    for thread in process.threads():
        with suppress(ProcessLookupError):
            cpus[thread.id] = os.sched_getaffinity(thread.id)
    return cpus


def test_event_loop_is_pinned_but_sign_in_and_worker_are_not(tmp_path):
    all_cpus = os.sched_getaffinity(0)
    with Site(tmp_path, "--no-demo") as site, ThreadPoolExecutor() as pool:
        server, client = psutil.Process(site.process.pid), HttpClient(site)
        client.get("/")
        before = get_cpus_by_thread(server)
        assert before[server.pid] == {sorted(all_cpus)[site.port % len(all_cpus)]}

        def has_unpinned_request_thread():
            now = get_cpus_by_thread(server)
            return any(now[thread] == all_cpus != before.get(thread) for thread in now)

        # The write lock blocks the request thread while its affinity is read.
        with closing(
            sqlite3.connect(site.data_directory / "neuroweb.sqlite3", timeout=60)
        ) as database:
            database.execute("BEGIN IMMEDIATE")
            signing_in = pool.submit(client.sign_in, ADMIN_NAME, ADMIN_PASSWORD)
            wait_until_true(has_unpinned_request_thread, seconds=15)
        assert signing_in.result()

        [first_worker] = wait_until_true(site.children)
        first_worker.kill()
        [worker] = wait_until_true(lambda: set(site.children()) - {first_worker})
        assert set(worker.cpu_affinity()) == all_cpus


def test_reused_request_thread_is_unpinned_only_for_a_form():
    def count_cpus(method):
        resources.set_request_affinity(8000, {"method": method, "path": "/account/sign-in/"})
        return len(os.sched_getaffinity(0))

    with ThreadPoolExecutor(1) as threads:
        cpu_counts = list(threads.map(count_cpus, ["GET", "POST", "GET"]))
    assert cpu_counts == [1, len(os.sched_getaffinity(0)), 1]


def test_child_process_of_a_pinned_thread_is_not_pinned():
    def get_cpus():
        pin_current_thread(1)
        with closing(ProcessPool(1, partial(os.sched_getaffinity, 0))) as pool:
            return len(os.sched_getaffinity(0)), pool.wait_until_initialized(60)

    with ThreadPoolExecutor(1) as threads:
        assert threads.submit(get_cpus).result() == (1, [os.sched_getaffinity(0)])


class FileLimitedSite(Site):
    """Starts with RLIMIT_NOFILE set to (256, hard_limit)."""

    hard_limit = 256

    def spawn(self, *arguments, **options):
        code = f"""
import resource
from django.core.management import call_command
resource.setrlimit(resource.RLIMIT_NOFILE, (256, {self.hard_limit}))
call_command(*{[*map(str, arguments)]})
"""
        return super().spawn("shell", "--command", code, **options)


def load_pages_concurrently(site, count):
    """Send `count` requests before reading any response. Return the statuses."""
    with ExitStack() as stack:
        clients = [open_connection(site, stack) for _ in range(count)]
        for client in clients:
            client.request("GET", "/runs/")
        return [read_status(client) for client in clients]


def open_connection(site, stack):
    client = http.client.HTTPConnection("127.0.0.1", site.port, timeout=120)
    return stack.enter_context(closing(client))


def read_status(client):
    with client.getresponse() as response:
        response.read()
        return response.status


def test_soft_file_limit_is_raised_to_hard_limit(tmp_path):
    site = FileLimitedSite(tmp_path, "--no-demo", "--no-worker")
    site.hard_limit = 1000
    with site:
        assert psutil.Process(site.process.pid).rlimit(psutil.RLIMIT_NOFILE) == (1000, 1000)


def test_windows_limits_stay_below_select_limit():
    limits = resources.compute_connection_limits(resources.WINDOWS_SOCKET_LIMIT)
    assert limits.max_connections + limits.max_rejected_connections < 512


@pytest.mark.slow
def test_connections_above_file_limit_get_503_and_site_recovers(tmp_path, database_url):
    path = f"/ws/runs/{make_run().pk}/"
    capacity = resources.compute_connection_limits(256).max_connections
    with FileLimitedSite(tmp_path, "--no-demo", "--no-worker", DATABASE_URL=database_url) as site:
        assert set(load_pages_concurrently(site, capacity)) == {200}
        with ExitStack() as stack:
            # Idle keep-alive connections are closed to make room, so they exhaust nothing.
            for _ in range(300):
                client = open_connection(site, stack)
                client.request("GET", "/static/site/logo.svg")
                assert read_status(client) == 200
            sockets = [stack.enter_context(site.socket(path)) for _ in range(capacity)]
            assert set(load_pages_concurrently(site, 10)) == {503}
            assert sockets[0].ping().wait(60)
        wait_until_true(lambda: load_pages_concurrently(site, 1) == [200], seconds=30)
    assert "Too many open files" not in site.output
    assert "Traceback" not in site.output


@pytest.mark.slow
def test_150_simultaneous_page_loads_succeed_on_bounded_connections(tmp_path, database_url):
    # Threads of earlier tests in this process may hold connections from before this time.
    start_time = make_run().created_at
    with Site(tmp_path, "--no-demo", "--no-worker", DATABASE_URL=database_url) as site:
        assert load_pages_concurrently(site, 150) == [200] * 150
        if connection.vendor == "postgresql":
            with connection.cursor() as cursor:
                cursor.execute(
                    "SELECT count(*) FROM pg_stat_activity"
                    " WHERE datname = current_database() AND backend_start > %s"
                    " AND pid <> pg_backend_pid()",
                    [start_time],
                )
                assert 0 < cursor.fetchone()[0] <= resources.POOL_OPTIONS["max_size"]


def test_search_runs_away_from_the_pinned_cpu():
    code = """
import os, django
django.setup()
from evolution.engine.executors.affinity import pin_current_thread
from games.arena.policies import run_search
pin_current_thread(0)
print([sorted(run_search(depth, lambda: os.sched_getaffinity(0))) for depth in (1, 2)])
"""
    environment = os.environ | {"DJANGO_SETTINGS_MODULE": "tests.settings"}
    output = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    first, *others = sorted(os.sched_getaffinity(0))
    assert output.strip() == str([[first], others or [first]])
