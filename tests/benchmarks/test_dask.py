"""LunarLander on one and on two Dask workers, and the parts of an estimate for larger clusters.

GENERATIONS in the environment sets the runs' length.
"""

import os
import pickle
import time
from contextlib import ExitStack
from statistics import median

import psutil
import pytest

from evolution.engine.evolution import Evolution
from evolution.engine.executors.dask import serialize_message
from evolution.runs.executors import open_executor
from evolution.runs.registry import get_preset
from tests.support.cluster import Cluster, is_ready
from tests.support.site import wait_until_true
from tests.support.timing import time_call

LUNAR_LANDER = "gym:LunarLander-v3"
GENERATIONS = int(os.environ.get("GENERATIONS", "20"))
SEEDS = range(1, 6)
WORKER_COUNTS = (1, 2, 8, 64)
CALL_COUNT = 200
# Gigabit Ethernet.
BYTES_PER_SECOND = 125e6


@pytest.fixture(scope="module")
def clusters():
    """(executor, scheduler process) by the number of one-thread workers."""
    with ExitStack() as stack:
        clusters = {}
        for worker_count in (1, 2):
            cluster = stack.enter_context(Cluster())
            scheduler = cluster.start_scheduler()
            for _ in range(worker_count):
                cluster.start_worker()
            executor = stack.enter_context(open_executor(dask_address=cluster.address))
            clusters[worker_count] = executor, psutil.Process(scheduler.pid)
        wait_until_true(lambda: all(is_ready(each[0], size) for size, each in clusters.items()))
        yield clusters


def evolve_lunar_lander(executor, seed, generations):
    preset = get_preset(LUNAR_LANDER)
    evolution = Evolution(preset, preset.settings, seed)
    map_function = executor.get_map_function(preset.task)
    return [evolution.advance(map_function).stats for _ in range(generations)]


def test_speedup_on_two_dask_workers(clusters):
    executors = [executor for executor, _ in clusters.values()]
    for executor in executors:
        # Starts the child processes, and loads the kernels of both phases.
        evolve_lunar_lander(executor, 0, 4)
    speedups = []
    for seed in SEEDS:
        (single, single_seconds), (double, double_seconds) = (
            time_call(evolve_lunar_lander, executor, seed, GENERATIONS) for executor in executors
        )
        assert single == double
        speedups.append(single_seconds / double_seconds)
        print(f"\nseed {seed}: {single_seconds:.2f} s, {double_seconds:.2f} s", end="")
    print(f"\nmedian {median(speedups):.2f}×, from {min(speedups):.2f} to {max(speedups):.2f}")
    assert median(speedups) >= 1.7


def measure_call_seconds(executor, scheduler):
    """Return the CPU time that the client and the scheduler spend on one empty batch."""
    map_function = executor.get_map_function(get_preset("xor").task)
    map_function(abs, [1, 2])
    start = time.process_time() + sum(scheduler.cpu_times()[:2])
    for _ in range(CALL_COUNT):
        map_function(abs, [1, 2])
    return (time.process_time() + sum(scheduler.cpu_times()[:2]) - start) / (2 * CALL_COUNT)


def measure_cpu_seconds(function, *arguments):
    start = time.thread_time()
    return function(*arguments), time.thread_time() - start


class ClusterModel:
    """A map function that runs locally, and adds up what each size of cluster would take.

    A map takes its slowest batch, plus the serialization, call and transfer of every batch.
    """

    def __init__(self, call_seconds):
        self.call_seconds = call_seconds
        self.parallel_seconds = 0
        self.seconds = dict.fromkeys(WORKER_COUNTS, 0)
        self.byte_counts = dict.fromkeys(WORKER_COUNTS, 0)

    def __call__(self, function, items):
        pairs = [measure_cpu_seconds(function, item) for item in items]
        results, durations = zip(*pairs, strict=True)
        self.parallel_seconds += sum(durations)
        header, header_seconds = measure_cpu_seconds(serialize_message, function)
        for worker_count in WORKER_COUNTS:
            slowest_seconds = 0
            for start in range(min(worker_count, len(items))):
                data, seconds = measure_cpu_seconds(serialize_message, items[start::worker_count])
                byte_count = len(header) + len(data)
                self.byte_counts[worker_count] += byte_count
                transfer_seconds = byte_count / BYTES_PER_SECOND
                self.seconds[worker_count] += seconds + self.call_seconds + transfer_seconds
                _, load_seconds = measure_cpu_seconds(pickle.loads, data)
                batch_seconds = load_seconds + sum(durations[start::worker_count])
                slowest_seconds = max(slowest_seconds, batch_seconds)
            self.seconds[worker_count] += header_seconds + slowest_seconds
        return list(results)


@pytest.mark.parametrize(("name", "skipped_count"), [("2048", 30), (LUNAR_LANDER, 0)])
def test_estimate_for_larger_clusters(clusters, name, skipped_count):
    """`2048` is measured after its NEAT phase, where a run spends nearly all its time."""
    preset, model = get_preset(name), ClusterModel(measure_call_seconds(*clusters[2]))
    evolution = Evolution(preset, preset.settings, seed=1)
    evolution.warm_up()
    preset.task.warm_up()
    for _ in range(skipped_count):
        evolution.advance()
    map_durations = []

    def time_map(function, items):
        results, seconds = measure_cpu_seconds(model, function, items)
        map_durations.append(seconds)
        return results

    durations = [measure_cpu_seconds(evolution.advance, time_map)[1] for _ in range(GENERATIONS)]
    serial_seconds = sum(durations) - sum(map_durations)
    print(
        f"\n{name}, a generation: {1000 * serial_seconds / GENERATIONS:.1f} ms serial,"
        f" {1000 * model.parallel_seconds / GENERATIONS:.0f} ms parallel,"
        f" {len(map_durations) / GENERATIONS:.1f} maps; a call: {1000 * model.call_seconds:.1f} ms"
    )
    for worker_count, seconds in model.seconds.items():
        speedup = (serial_seconds + model.seconds[1]) / (serial_seconds + seconds)
        kilobytes = model.byte_counts[worker_count] / GENERATIONS / 1000
        print(f"{worker_count} workers: {speedup:.1f}× one worker, {kilobytes:.0f} kB sent")
        assert kilobytes < 500
