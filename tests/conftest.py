import os
import re
from urllib.parse import quote

import pytest
from django.core.cache import cache
from django.db import connection
from hypothesis import settings as hypothesis_settings

from evolution.web import rate_limits
from neuroweb.accounts import throttle

# Whole files of fault, deployment and page tests, which each start several processes.
SLOW_TEST_PATTERN = re.compile(
    r"tests/browser/(?!test_end_to_end)|tests/evolution/runs/scheduler/test_worker"
    r"|tests/neuroweb/serving/test_(serve\.py|multiple_processes|resources)"
    r"|tests/test_released_data|tests/games/custom/|tests/evolution/runs/test_episodes"
)
KERNEL_TEST_PATTERN = re.compile(
    r"tests/evolution/engine/(?!executors)|tests/evolution/tasks/(test_double_pole|table/)"
    r"|tests/games/(tictactoe|twenty48|connect4)/"
)

hypothesis_settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("repeatable")


@pytest.fixture(autouse=True)
def reset_process_state():
    cache.clear()
    throttle.storage.reset()
    rate_limits.storage.reset()


@pytest.fixture
def database_url(transactional_db):
    """The test database as a DATABASE_URL, for a process that should share it with the test."""
    database = connection.settings_dict
    if connection.vendor == "sqlite":
        return f"sqlite:///{quote(database['NAME'])}"
    server = os.environ["NEUROWEB_TEST_DATABASE_URL"].rpartition("/")[0]
    return f"{server}/{database['NAME']}"


def pytest_xdist_auto_num_workers(config):
    """Run selected tests in this process, where `-s` shows what a benchmark prints."""
    return 0 if config.option.file_or_dir else None


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Mark slow tests, and those that CI repeats on PostgreSQL and with bounds checks."""
    for item in items:
        if SLOW_TEST_PATTERN.match(item.nodeid):
            item.add_marker("slow")
        if KERNEL_TEST_PATTERN.match(item.nodeid) and not item.get_closest_marker("slow"):
            item.add_marker("kernels")
        if item.get_closest_marker("django_db") or {"db", "transactional_db"} & {
            *item.fixturenames
        }:
            item.add_marker("database")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI installs everything that tests need, so a skip there is a failure."""
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"A skip fails in CI. {report.longrepr[-1]}"
    return report
