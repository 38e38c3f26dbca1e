"""Real worker processes, under crashes, freezes, signals and database failures."""

import random
import signal
import sys
import time

import psutil
import pytest
from django.db import connection, transaction

from evolution.engine.budget import Budget
from evolution.models import Checkpoint, Generation, Genome, Run, Species, Worker
from evolution.runs import lifecycle
from evolution.runs.deletion import delete_run
from evolution.runs.scheduler import queue
from evolution.runs.scheduler.lease import get_lease_duration
from tests.support.runs import evolve_preset, get_stored_rows, reload_run, wait_for_run
from tests.support.site import wait_until_true

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")

WORKER = ("worker", "--threads", 1)
# A generation of 500 s, in items of 50 ms.
ENDLESS_GENERATION = {"sleep_seconds": 0.05, "population": 10_000}


def queue_endless_run():
    return lifecycle.queue_run(
        "toy", seed=1, generations=10**9, overrides={"sleep_seconds": 0.0002}
    )


def wait_for_progress(run):
    return wait_for_run(run, generation__gt=reload_run(run).generation)


def kill_live_workers(workers):
    """With leases this short, a worker could take over the run that the test itself evolves."""
    for worker in workers:
        assert worker.process.is_alive()
        worker.kill()


def assert_matches_uninterrupted_run(run, *workers):
    """Let the run end 10 generations later, and compare it with an uninterrupted one."""
    lifecycle.pause_run(run)
    lifecycle.extend_run(run, Budget(run.generation + 10))
    run = wait_for_run(run, status__in=Run.ENDED)
    assert run.status == "finished"
    kill_live_workers(workers)
    assert get_stored_rows(run) == get_stored_rows(evolve_preset(generations=run.generation))


@pytest.mark.slow
def test_run_is_unchanged_by_twenty_worker_kills(start_command, settings):
    settings.NEUROWEB_LEASE_SECONDS = 0.15
    rng, run = random.Random(1), queue_endless_run()
    for _ in range(20):
        worker = start_command(*WORKER)
        wait_for_progress(run)
        time.sleep(rng.uniform(0, 0.2))
        worker.kill()
    stored = list(run.generations.order_by("number").values())
    worker = start_command(*WORKER)
    wait_for_progress(run)
    assert_matches_uninterrupted_run(run, worker)
    assert list(run.generations.order_by("number").values())[: len(stored)] == stored


def test_worker_writes_nothing_after_losing_lease(start_command):
    run = queue_endless_run()
    frozen_worker = start_command(*WORKER)
    wait_for_progress(run)
    # Hold SQLite's write lock, so that the worker cannot freeze while holding it.
    with transaction.atomic():
        Run.objects.update(name="")
        frozen_worker.send_signal(signal.SIGSTOP)
        time.sleep(0.05)
    second_worker = start_command(*WORKER)
    wait_for_progress(run)
    frozen_worker.send_signal(signal.SIGCONT)
    wait_for_progress(run)
    wait_for_progress(run)
    assert_matches_uninterrupted_run(run, frozen_worker, second_worker)
    assert "Traceback" not in frozen_worker.output


def test_heartbeat_keeps_lease_during_long_generation(start_command, settings):
    settings.NEUROWEB_LEASE_SECONDS = 1
    run = lifecycle.queue_run("toy", overrides={"sleep_seconds": 3600})
    start_command(*WORKER)
    claimed = wait_for_run(run, status="running")
    start_command(*WORKER)
    later = claimed.lease_renewed_at + 2 * get_lease_duration()
    assert wait_for_run(run, lease_renewed_at__gt=later).lease_token == claimed.lease_token


def test_run_fails_after_max_crash_count(start_command, settings):
    settings.NEUROWEB_LEASE_SECONDS = 0.1
    crashing_run = lifecycle.queue_run("toy", overrides={"exit_at": 1})
    for _ in range(queue.MAX_CRASH_COUNT):
        assert start_command(*WORKER).wait_for_exit() == 1
    valid_run = lifecycle.queue_run("toy")
    start_command(*WORKER)
    assert "died 5 times without progress" in wait_for_run(crashing_run, status="failed").message
    assert wait_for_run(valid_run, status__in=Run.ENDED).status == "finished"


def test_task_exception_fails_only_its_run(start_command):
    raising_run, valid_run = (
        lifecycle.queue_run("toy", overrides={"raise_at": at}) for at in (2, 0)
    )
    worker = start_command(*WORKER)
    assert wait_for_run(valid_run, status__in=Run.ENDED).status == "finished"
    assert reload_run(raising_run).status == "failed"
    assert worker.process.is_alive()


@pytest.mark.parametrize("change_state", [lifecycle.pause_run, lifecycle.stop_run, delete_run])
def test_worker_cancels_generation_when_lease_is_revoked(start_command, change_state):
    endless = lifecycle.queue_run("toy", overrides=ENDLESS_GENERATION)
    start_command(*WORKER)
    wait_for_run(endless, status="running", message="")
    next_run = lifecycle.queue_run("toy")
    change_state(endless)
    assert wait_for_run(next_run, status__in=Run.ENDED).status == "finished"
    assert not Generation.objects.exclude(run=next_run).exists()


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM])
def test_interrupted_worker_requeues_its_run(start_command, signal_number):
    run = lifecycle.queue_run("toy", overrides={"sleep_seconds": 3600})
    worker = start_command(*WORKER)
    wait_for_run(run, status="running")
    time.sleep(0.2)
    worker.send_signal(signal_number)
    assert worker.wait_for_exit() == 0
    assert (reload_run(run).status, reload_run(run).lease_token) == ("queued", None)
    assert not Worker.objects.exists()
    assert "Traceback" not in worker.output


def test_deleting_running_run_leaves_no_rows(start_command):
    run = queue_endless_run()
    worker = start_command(*WORKER)
    wait_until_true(run.checkpoints.exists)
    delete_run(run)
    next_run = wait_for_run(lifecycle.queue_run("toy"), status="finished")
    for model in (Generation, Species, Genome, Checkpoint):
        assert not model.objects.exclude(run=next_run).exists()
    assert "Traceback" not in worker.output


def test_run_continues_after_database_lock_and_disconnect(start_command, settings):
    run = queue_endless_run()
    worker = start_command(*WORKER)
    wait_for_progress(run)
    with transaction.atomic(), connection.cursor() as cursor:
        Run.objects.update(name="")
        time.sleep(2 * settings.NEUROWEB_LEASE_SECONDS)
        if connection.vendor == "postgresql":
            cursor.execute(
                "SELECT pg_terminate_backend(pid) FROM pg_stat_activity "
                "WHERE datname = current_database() AND pid <> pg_backend_pid()"
            )
    wait_for_progress(run)
    assert_matches_uninterrupted_run(run, worker)
    assert "Traceback" not in worker.output


def test_thirty_endless_runs_each_get_time_slice(start_command, settings):
    settings.NEUROWEB_TURN_SECONDS = 0.04
    runs = [queue_endless_run() for _ in range(30)]
    start_command(*WORKER)
    wait_until_true(lambda: not Run.objects.filter(generation=0).exists())
    wait_for_progress(runs[0])
    assert Run.objects.filter(status__in=Run.ACTIVE).count() == 30


def test_several_workers_share_queue(start_command, settings):
    settings.NEUROWEB_TURN_SECONDS = 0.02
    runs = [
        lifecycle.queue_run("toy", seed=1, overrides={"sleep_seconds": 0.0002}) for _ in range(6)
    ]
    workers = [start_command(*WORKER) for _ in range(3)]
    ended = [wait_for_run(run, status__in=Run.ENDED) for run in runs]
    kill_live_workers(workers)
    assert [get_stored_rows(run) for run in ended] == [get_stored_rows(evolve_preset())] * 6


# Creates the file "started", and does not return until the file "continue" exists.
BLOCKING_TASK = """
    import pathlib, time
    directory = pathlib.Path(__file__).parent

    def fitness(network):
        (directory / "started").touch()
        while not (directory / "continue").exists():
            time.sleep(0.01)
        with (directory / "calls").open("a") as calls:
            calls.write(".")
        return 0

    PRESETS = [make_preset("blocking", fitness, inputs=1, outputs=1, population=4)]
"""


def test_long_generation_neither_blocks_queue_nor_loses_work(
    start_command, write_task_file, tmp_path
):
    write_task_file(BLOCKING_TASK)
    long_run = lifecycle.queue_run("blocking", generations=1)
    start_command(*WORKER)
    wait_until_true((tmp_path / "started").exists)
    token = reload_run(long_run).lease_token

    assert wait_for_run(lifecycle.queue_run("toy"), status__in=Run.ENDED).status == "finished"
    assert reload_run(long_run).lease_token == token
    (tmp_path / "continue").touch()
    assert wait_for_run(long_run, status__in=Run.ENDED).generation == 1
    # One call for each network, and two that validate the best.
    assert len((tmp_path / "calls").read_text()) == 4 + 2


def test_stop_kills_hanging_fitness_function(start_command, write_task_file, tmp_path):
    write_task_file(BLOCKING_TASK)
    run = lifecycle.queue_run("blocking")
    worker = start_command(*WORKER)
    wait_until_true((tmp_path / "started").exists)
    (child,) = worker.list_children()
    lifecycle.stop_run(run)
    wait_until_true(lambda: not child.is_running())
    assert worker.process.is_alive()


@pytest.mark.skipif(sys.platform != "linux", reason="needs PR_SET_PDEATHSIG")
def test_child_holding_gil_dies_with_killed_worker(start_command, write_task_file, tmp_path):
    write_task_file(BLOCKING_TASK.replace("time.sleep(0.01)", "sum(range(10**11))"))
    lifecycle.queue_run("blocking")
    worker = start_command(*WORKER)
    wait_until_true((tmp_path / "started").exists)
    (child,) = worker.list_children()
    worker.kill()

    def has_exited():
        try:
            return child.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_until_true(has_exited)


def test_worker_uses_edited_file_and_pauses_run_of_old_version(start_command, write_task_file):
    source = "PRESETS = [make_preset('edited', lambda network: {}, inputs=1, outputs=1)]"
    write_task_file(source.format(1))
    start_command(*WORKER)
    old_run = wait_for_run(lifecycle.queue_run("edited", generations=2), status__in=Run.ENDED)
    old_rows = get_stored_rows(old_run)
    write_task_file(source.format(2))
    new_run = wait_for_run(lifecycle.queue_run("edited", generations=2), status__in=Run.ENDED)

    assert (old_run.strength, new_run.strength) == (1, 2)
    assert old_run.task_fingerprint != new_run.task_fingerprint
    lifecycle.extend_run(old_run, Budget(5))
    assert f"--from-run {old_run.pk}" in wait_for_run(old_run, status="paused").message
    assert get_stored_rows(old_run) == old_rows
