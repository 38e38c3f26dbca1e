"""A class's wait for first results, and the pages, queue and round robin of 300 entrants."""

import csv
import time

import numpy as np
import pytest

from evolution.models import Run
from evolution.runs.scheduler import queue
from games.competitions import round_robin
from tests.support.arena import load_bundled_document
from tests.support.competitions import (
    add_scored_entry,
    create_client,
    create_competition,
    evaluate_finals,
    pass_deadline,
)
from tests.support.http_client import HttpClient
from tests.support.site import Site
from tests.support.timing import time_call

ENTRY_COUNT = 3
LARGE_CLASS_SIZE = 300
SAMPLE_COUNT = 100
ROUND_ROBIN_STEP_COUNT = 10

# Each student's entries are consecutive in the queue, and none ends during the benchmark.
QUEUE_SCRIPT = """
from tests.support.competitions import *
competition = create_competition({preset!r}, max_evaluations=10**8)
for index in range({student_count} * {entry_count}):
    start_entry(competition, f"student{{index // {entry_count}}}")
"""


@pytest.mark.parametrize(
    ("preset", "student_count"),
    [("2048", 30), ("connect4", 30), ("gym:LunarLander-v3", 30), ("2048", LARGE_CLASS_SIZE)],
)
def test_every_student_soon_sees_a_generation(tmp_path, preset, student_count):
    """The clock includes the worker's start, with compiled kernels in the cache."""
    with Site(tmp_path, "--no-demo", "--no-worker") as site:
        site.run("evolve", preset, "--generations", 1)
        arguments = {"preset": preset, "student_count": student_count, "entry_count": ENTRY_COUNT}
        site.run_shell(QUEUE_SCRIPT.format(**arguments))
        client, start, limit = HttpClient(site), time.perf_counter(), 2 * student_count

        def count_waiting_students():
            rows = list(csv.DictReader(client.get("/competitions/1/results.csv").splitlines()))
            assert len(rows) == student_count
            return sum(row["score"] == "" for row in rows)

        with site.spawn("worker") as worker:
            try:
                while count_waiting_students() and time.perf_counter() - start < 2 * limit:
                    time.sleep(0.5)
                seconds = time.perf_counter() - start
            finally:
                worker.terminate()
    print(f"\n{preset}, {student_count} students: the last saw a generation after {seconds:.1f} s")
    assert seconds < limit


def fill_large_class(game, entry_count):
    competition, generator = create_competition(game), np.random.default_rng(0)
    document = load_bundled_document(game, "master")
    for index in range(LARGE_CLASS_SIZE * entry_count):
        score = generator.normal(20_000, 5000)
        interval = (score - 500, score + 500)
        # The players' cache must not see one network.
        document["neurons"][0]["bias"] += 1e-4
        add_scored_entry(competition, f"student{index // entry_count}", score, interval, document)
    return competition


def report_latency(name, function):
    """Print the distribution of the function's duration, and return its p95 in milliseconds."""
    function()
    start = time.process_time()
    seconds = [time_call(function)[1] for _ in range(SAMPLE_COUNT)]
    cpu = 1000 * (time.process_time() - start) / SAMPLE_COUNT
    median, p95 = 1000 * np.percentile(seconds, [50, 95])
    print(f"\n{name}: median {median:.1f} ms, p95 {p95:.1f} ms, mean CPU {cpu:.1f} ms", end="")
    return p95


@pytest.mark.django_db
def test_pages_and_queue_of_a_large_class():
    base_url = fill_large_class("2048", ENTRY_COUNT).get_absolute_url()
    student, teacher = create_client("student150"), create_client("teacher")

    def claim_and_release_run():
        lease = queue.claim_next_run()
        queue.get_slice_seconds()
        lease.release()

    def get_page(client, path):
        assert client.get(base_url + path).status_code == 200

    assert Run.objects.filter(status="queued").count() == LARGE_CLASS_SIZE * ENTRY_COUNT
    functions = {
        "board page": lambda: get_page(student, ""),
        "poll of the live panels": lambda: get_page(student, "panels.json"),
        "CSV": lambda: get_page(teacher, "results.csv"),
        "teacher's list of entrants": lambda: get_page(teacher, "entrants/"),
        "choosing the next run": claim_and_release_run,
    }
    assert max(report_latency(*item) for item in functions.items()) < 150


@pytest.mark.django_db
def test_round_robin_of_a_large_class():
    competition = pass_deadline(fill_large_class("connect4", 1))
    evaluate_finals(competition, max_step_count=1)
    initial_count, start = round_robin.get_pairings(competition).count(), time.process_time()
    evaluate_finals(competition, max_step_count=ROUND_ROBIN_STEP_COUNT)
    count = round_robin.get_pairings(competition).count() - initial_count
    total_count = LARGE_CLASS_SIZE * (LARGE_CLASS_SIZE - 1) // 2
    minutes = (time.process_time() - start) * total_count / count / 60
    print(f"\nConnect Four: {count:,} of {total_count:,} pairings; {minutes:.1f} CPU-min for all")
    assert minutes < 60
