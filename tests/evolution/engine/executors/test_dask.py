import asyncio
import os
import pickle
import time
from collections import Counter
from contextlib import suppress
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest

from evolution.engine.budget import Budget
from evolution.engine.errors import InputError
from evolution.engine.evolution import Evolution
from evolution.engine.executors import ExecutorUnavailableError, dask_worker
from evolution.engine.executors.dask import MIN_CACHED_FUNCTION_BYTES, serialize_message
from evolution.engine.network import load_network, to_document
from evolution.runs import lifecycle
from evolution.runs.datasets import store_table
from evolution.runs.executors import open_executor
from evolution.runs.registry import get_preset, get_task
from evolution.runs.scheduler.status import get_run_statuses
from evolution.tasks.xor import Xor
from tests.support.arena import get_bundled_path
from tests.support.cluster import Cluster, is_ready
from tests.support.own_game import format_game_source
from tests.support.runs import evolve_preset, get_stored_rows, reload_run, wait_for_run
from tests.support.site import wait_until_true
from tests.support.tables import build_table


def wait_for_message(run, text):
    wait_until_true(lambda: text in get_run_statuses([reload_run(run)])[run.pk][1])


def wait_for_generations(run, count):
    wait_for_run(run, generation__gte=reload_run(run).generation + count)


@pytest.mark.slow
def test_run_survives_cluster_failures_and_matches_local_run(start_command):
    run = lifecycle.queue_run("toy", seed=1, generations=10**9, overrides={"sleep_seconds": 0.002})
    with Cluster() as cluster:
        worker = start_command("worker", "--dask", cluster.address)
        wait_for_message(run, "scheduler does not answer")
        scheduler = cluster.start_scheduler()
        wait_for_message(run, "has no workers")
        first = cluster.start_worker()
        wait_for_generations(run, 5)
        cluster.start_worker()
        first.kill()
        wait_for_generations(run, 10)

        scheduler.kill()
        wait_for_message(run, "scheduler does not answer")
        lifecycle.extend_run(run, Budget(reload_run(run).generation + 5))
        cluster.start_scheduler()
        cluster.start_worker()
        run = wait_for_run(run, status__in=run.ENDED)
    assert run.status == "finished", run.traceback
    assert get_stored_rows(run) == get_stored_rows(evolve_preset(generations=run.generation))
    assert "Traceback" not in worker.output


@pytest.fixture(scope="module")
def executor():
    """An executor on a cluster of two one-thread workers, which tests must leave alive."""
    with Cluster() as cluster, open_executor(dask_address=cluster.address) as executor:
        cluster.start_scheduler()
        cluster.start_worker()
        cluster.start_worker()
        wait_until_true(lambda: is_ready(executor, 2))
        yield executor


@pytest.fixture(params=["environment", "table", "game"])
def user_preset(request, write_task_file, monkeypatch):
    if request.param == "environment":
        return get_preset("gym:CartPole-v1")
    if request.param == "game":
        write_task_file(format_game_source())
        return get_preset("cells")
    # Otherwise so small a table is one item, which is evaluated locally.
    monkeypatch.setattr("evolution.tasks.table.task.WORK_PER_ITEM", 1)
    return get_preset(store_table("sizes.csv", build_table()).name).with_algorithm("neat")


@pytest.mark.slow
@pytest.mark.django_db
def test_users_problem_gives_the_local_results(executor, user_preset):
    def evolve_on(executor):
        evolution = Evolution(user_preset, user_preset.resolve({"population": 8}), seed=1)
        map_function = executor.get_map_function(user_preset.task)
        return [evolution.advance(map_function).stats for _ in range(3)]

    with open_executor(1) as local_executor:
        assert evolve_on(executor) == evolve_on(local_executor)


@pytest.mark.slow
def test_large_function_is_sent_once_to_each_worker(executor, monkeypatch):
    call_worker, requests = executor._call_worker, []

    def record_and_call(address, function, request, *arguments):
        requests.append(request)
        return call_worker(address, function, request, *arguments)

    monkeypatch.setattr(executor, "_call_worker", record_and_call)
    map_function = executor.get_map_function(Xor())
    for offset in (0, 0, 1, 0):
        function = partial(np.take, np.arange(MIN_CACHED_FUNCTION_BYTES) + offset)
        assert map_function(function, [3, 4]) == [3 + offset, 4 + offset]
    assert sum(getattr(request, "function", None) is not None for request in requests) == 4


@pytest.mark.slow
def test_unreachable_workers_are_called_through_the_scheduler(executor, monkeypatch):
    def refuse_connection(address):
        raise ConnectionRefusedError

    monkeypatch.setattr(executor, "_is_reachable_by_address", {})
    monkeypatch.setattr(executor._client, "rpc", refuse_connection)
    assert executor.get_map_function(Xor())(abs, [-1, -2]) == [1, 2]


@pytest.mark.slow
def test_error_of_function_is_not_taken_for_a_lost_worker(executor, tmp_path):
    with pytest.raises(FileNotFoundError):
        executor.get_map_function(Xor())(os.stat, [tmp_path, tmp_path / "missing"])


@pytest.mark.slow
def test_map_is_repeated_when_a_worker_dies_and_fails_if_that_recurs(tmp_path, monkeypatch):
    marker = tmp_path / "died"

    def exit_once(item):
        if item == 1 and not marker.exists():
            marker.touch()
            os._exit(1)
        return item

    def try_map():
        with suppress(ExecutorUnavailableError):
            return executor.get_map_function(Xor())(exit_once, [0, 1, 2])

    with Cluster() as cluster, open_executor(dask_address=cluster.address) as executor:
        cluster.start_scheduler()
        cluster.start_worker()
        cluster.start_worker()
        wait_until_true(lambda: is_ready(executor, 2))
        assert wait_until_true(try_map) == [0, 1, 2]
        assert executor.threads == 1

        marker.unlink()
        monkeypatch.setattr("evolution.engine.executors.dask.MAX_WORKER_LOSSES", 1)
        with pytest.raises(InputError, match="worker was lost in each of 1 attempts"):
            try_map()


def test_batch_ends_when_its_lease_is_not_renewed(monkeypatch):
    monkeypatch.setattr(dask_worker, "LEASE_SECONDS", 0)
    request = dask_worker.BatchRequest("id", pickle.dumps((None, abs)), b"", pickle.dumps([1]))
    reply = asyncio.run(dask_worker.run_batch(request, SimpleNamespace(executor=None)))
    assert isinstance(pickle.loads(reply).error, dask_worker.LeaseExpiredError)


@pytest.mark.slow
def test_2048_generation_sends_under_500_kb_in_both_phases():
    preset = get_preset("2048")
    evolution = Evolution(preset, preset.resolve({"refine_after": 2}), seed=1)
    byte_counts = Counter()

    def count_bytes_and_map(function, items):
        """Count as for a cluster that has a thread for every item."""
        for item in items:
            parts = (None, function), [item]
            byte_counts[evolution.generation] += sum(len(serialize_message(p)) for p in parts)
        return [function(item) for item in items]

    assert [evolution.advance(count_bytes_and_map).phase for _ in range(3)][1:] == ["neat", "es"]
    assert 300_000 < max(byte_counts.values()) < 500_000


def test_networks_of_a_batch_arrive_unchanged():
    same_task = [load_network(get_bundled_path("2048", "club"))] * 2
    mixed = [same_task[0], load_network(get_bundled_path("tictactoe", "club"))]
    for networks in (same_task, mixed):
        received = pickle.loads(serialize_message(networks))
        assert list(map(to_document, received)) == list(map(to_document, networks))


@pytest.mark.slow
def test_unfetchable_result_fails_map(executor):
    class Unreadable:
        def __reduce__(self):
            return int, ("no number",)

    with pytest.raises(ValueError, match="no number"):
        executor.get_map_function(Xor())(lambda _: Unreadable(), [1, 2])


@pytest.mark.parametrize("address", ["", "127.0.0.1", "ftp://127.0.0.1:1", "127.0.0.1:port"])
def test_malformed_address_is_rejected(address):
    with pytest.raises(InputError, match="not a Dask scheduler's address"):
        open_executor(dask_address=address)


@pytest.mark.slow
def test_task_file_runs_in_cancellable_child_of_dask_worker(write_task_file, tmp_path):
    write_task_file("PRESETS = [make_preset('own', lambda network: 0, inputs=1, outputs=1)]")
    task, marker = get_task("own"), tmp_path / "started"

    def check_marker():
        if marker.exists():
            raise InterruptedError

    with Cluster() as cluster, open_executor(dask_address=cluster.address) as executor:
        cluster.start_scheduler()
        dask_worker = cluster.start_worker()
        wait_until_true(lambda: is_ready(executor, 1))
        executor.start_processes(task)
        map_function = executor.get_map_function(task)
        assert map_function(lambda _: os.getppid(), [0]) == [dask_worker.pid]
        with pytest.raises(InputError, match="exit code 3"):
            map_function(os._exit, [3])
        with pytest.raises(InterruptedError):
            executor.get_map_function(task, check_marker)(
                lambda seconds: (marker.touch(), time.sleep(seconds)), [600]
            )
        assert map_function(task.functions["fitness"], [None]) == [0]
