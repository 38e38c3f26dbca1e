"""A worker's reaction and recovery times, with the default lease and time slice."""

import signal
import time

import pytest

from evolution.models import Run
from evolution.runs import lifecycle
from tests.support.runs import reload_run, wait_for_run
from tests.support.site import Site, wait_until_true
from tests.support.timing import measure_seconds


@pytest.fixture
def start_worker(database_url, tmp_path):
    site, workers = Site(tmp_path, DATABASE_URL=database_url), []

    def spawn_worker():
        workers.append(site.spawn("worker"))
        return workers[-1]

    yield spawn_worker
    for worker in workers:
        worker.kill()
        worker.wait()


def queue_run(**overrides):
    return lifecycle.queue_run("2048", seconds=3600, overrides=overrides)


def measure_wait_seconds(condition):
    return measure_seconds(lambda: wait_until_true(condition))


def test_time_until_30_queued_runs_have_a_generation(start_worker):
    start_worker()
    lifecycle.stop_run(wait_for_run(queue_run(), generation__gt=0))
    for _ in range(30):
        queue_run()
    seconds = measure_wait_seconds(lambda: not Run.objects.filter(generation=0).exists())
    print(f"\n30 runs of 2048 all show a generation after {seconds:.1f} s")
    assert seconds < 60


def test_pause_and_sigint_latency_during_a_long_generation(start_worker):
    first, second = queue_run(population=20_000), queue_run(population=20_000)
    worker = start_worker()
    wait_for_run(first, status="running")
    wait_for_run(first, message="")
    time.sleep(3)
    lifecycle.pause_run(first)
    pause_seconds = measure_wait_seconds(lambda: reload_run(second).status == "running")
    time.sleep(3)
    worker.send_signal(signal.SIGINT)
    exit_seconds = measure_wait_seconds(lambda: worker.poll() is not None)
    print(
        f"\nthe worker starts the next run {pause_seconds:.2f} s after a pause,"
        f" and exits {exit_seconds:.2f} s after Ctrl-C"
    )
    assert max(pause_seconds, exit_seconds) < 2


def test_recovery_time_after_sigkill(start_worker):
    run, worker = queue_run(), start_worker()
    wait_for_run(run, seconds__gt=6)
    worker.kill()
    worker.wait()
    run, checkpoint_generation = reload_run(run), run.checkpoints.latest("pk").generation
    lost_seconds = run.seconds - run.generations.get(number=checkpoint_generation).seconds
    start_worker()
    seconds = measure_wait_seconds(lambda: reload_run(run).generation > run.generation)
    print(
        f"\nafter kill -9, {lost_seconds:.1f} s are computed again;"
        f" new rows come after {seconds:.1f} s"
    )
    assert lost_seconds < 5
