"""Startup time of `serve` on an empty data directory, with a cold and a warm kernel cache."""

import time

from tests.support.http_client import HttpClient
from tests.support.site import Site, wait_until_true


def measure_startup(directory, cache_directory):
    """Return the seconds until the site responds, and until its first run has a generation."""
    start = time.perf_counter()
    with Site(directory, NEUROWEB_CACHE_DIR=str(cache_directory)) as site:
        client = HttpClient(site)
        client.get("/")
        response_seconds = time.perf_counter() - start
        wait_until_true(lambda: client.generations(1))
        generation_seconds = time.perf_counter() - start
        wait_until_true(
            lambda: client.generations(3) and "being measured" not in client.get("/play/")
        )
    print(
        f"\n{directory.name}: responds after {response_seconds:.1f} s,"
        f" evolves after {generation_seconds:.1f} s"
    )
    return response_seconds, generation_seconds


def test_startup_time(tmp_path):
    for name, max_seconds in (("cold", 45), ("warm", 2)):
        response_seconds, generation_seconds = measure_startup(tmp_path / name, tmp_path / "cache")
        assert response_seconds < 5
        assert generation_seconds < max_seconds
