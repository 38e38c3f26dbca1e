import json
import signal
import sys
from contextlib import closing
from datetime import timedelta
from uuid import uuid4

import pytest
from django.utils import timezone

import neuroweb
from evolution.engine.executors import LocalExecutor
from evolution.models import Episode, Genome, Run, Worker
from evolution.runs import episodes, lifecycle
from evolution.runs.deletion import delete_run
from evolution.runs.episodes import claim_next_episode, record_claimed_episode, request_episode
from evolution.runs.storage import retention
from evolution.tasks import recording
from tests.support.records import add_champion, make_document, make_link, make_run
from tests.support.runs import reload_run, wait_for_run
from tests.support.site import wait_until_true

pytestmark = pytest.mark.django_db

TASK_SOURCE = """
    import os, time
    import numpy as np

    def render(network):
        for step in range({step_count}):
            output = network([step, 0])[0]
            yield np.full((8, 8, 3), 80 * step, np.uint8)
        weight = network.links["weight"][0]
        if weight == 101:
            raise KeyError("secret")
        if weight == 102:
            os._exit(3)
        if weight == 103:
            time.sleep(600)

    PRESETS = [make_preset("film", lambda _: 0, inputs=["a", "b"], outputs=["y"], renderer=render)]
"""
RAISING_WEIGHT, EXITING_WEIGHT, HANGING_WEIGHT = 101, 102, 103


@pytest.fixture
def run(write_task_file):
    write_task_file(TASK_SOURCE.format(step_count=3))
    return make_run(preset="film", task="film", visualization="episode")


def add_genome(run, weight=1):
    document = make_document([make_link(0, 0, 2, weight)], inputs=["a", "b"], outputs=["y"])
    return add_champion(run, run.genomes.count() + 1, document | {"task": "film"})


def add_worker():
    return Worker.objects.create(pk=uuid4(), seen_at=timezone.now()).pk


def record_next_episode(executor):
    episode = claim_next_episode(uuid4())
    record_claimed_episode(episode, executor)
    return Episode.objects.get(pk=episode.pk)


def count_frames(episode):
    return len(json.loads(episode.recording)["frames"])


def age_episodes(age):
    Episode.objects.update(requested_at=timezone.now() - age)


def list_episode_ids():
    return list(Episode.objects.order_by("pk").values_list("pk", flat=True))


def test_queue_is_deduplicated_bounded_and_newest_first(monkeypatch):
    monkeypatch.setattr(episodes, "MAX_PENDING_COUNT", 3)
    run, quota_calls = make_run(), []
    genomes = [add_genome(run) for _ in range(5)]
    for genome in [*genomes, genomes[-1]]:
        request_episode(genome, lambda: quota_calls.append(1))
    assert len(quota_calls) == 5
    assert [claim_next_episode(add_worker()).genome for _ in range(3)] == genomes[:1:-1]
    assert claim_next_episode(add_worker()) is None


def test_renewed_request_precedes_an_abandoned_one():
    first, second = add_genome(run := make_run()), add_genome(run)
    request_episode(first), request_episode(second)
    age_episodes(timedelta(seconds=5))
    request_episode(first)
    assert claim_next_episode(add_worker()).genome == first


def test_claim_ends_with_its_workers_heartbeat():
    request_episode(genome := add_genome(make_run()))
    claim_next_episode(dead_worker := add_worker())
    assert claim_next_episode(worker := add_worker()) is None
    Worker.objects.filter(pk=dead_worker).update(seen_at=timezone.now() - timedelta(minutes=5))
    assert claim_next_episode(worker).genome == genome


def test_failures_are_stored_and_the_next_episode_is_recorded(run, monkeypatch):
    messages = {
        RAISING_WEIGHT: "Its code raised KeyError.",
        EXITING_WEIGHT: "The task's process ended with exit code 3.",
        HANGING_WEIGHT: "Recording took longer than 0.5 s.",
    }
    with closing(LocalExecutor(1)) as executor:
        for weight, message in messages.items():
            request_episode(genome := add_genome(run, weight))
            with monkeypatch.context() as patch:
                if weight == HANGING_WEIGHT:
                    patch.setattr(recording, "RECORDING_TIMEOUT_SECONDS", 0.5)
                episode = record_next_episode(executor)
            assert (episode.status, episode.message) == ("failed", message)
        request_episode(add_genome(run))
        assert count_frames(record_next_episode(executor)) == 3

    assert (reload_run(run).status, request_episode(genome).status) == ("finished", "failed")
    age_episodes(episodes.RETRY_DELAY)
    assert request_episode(genome).status == "pending"


def test_edited_renderer_is_recorded_again(run, write_task_file):
    request_episode(genome := add_genome(run))
    stale_claim = claim_next_episode(uuid4())
    with closing(LocalExecutor(1)) as executor:
        assert count_frames(record_next_episode(executor)) == 3
        assert request_episode(genome).status == "ready"
        write_task_file(TASK_SOURCE.format(step_count="1 + 1"))
        assert request_episode(genome).status == "pending"
        record_claimed_episode(stale_claim, executor)
        assert count_frames(record_next_episode(executor)) == 2


def test_storage_limit_evicts_least_recently_requested_but_not_a_scripts(monkeypatch):
    run = make_run(preset="uninstalled")
    script, recent, old, new = (add_genome(run) for _ in range(4))
    for genome in (script, recent, old):
        Episode.objects.create(
            genome=genome, status="ready", size=1000, is_from_script=genome == script
        )
    age_episodes(timedelta(minutes=1))
    monkeypatch.setattr(episodes, "MAX_TOTAL_BYTES", episodes.ROW_OVERHEAD_BYTES + 2000)
    request_episode(recent), request_episode(new)
    record_next_episode(executor=None)
    assert list_episode_ids() == [script.pk, recent.pk, new.pk]


def test_episodes_are_deleted_with_their_genomes(monkeypatch):
    run = make_run(preset="uninstalled")
    for _ in range(5):
        request_episode(add_genome(run))
    Genome.objects.update(size=1000)
    monkeypatch.setattr(retention, "MAX_CHAMPION_BYTES", 3000)
    retention.apply_retention(run, retention.BLOCK_SIZE)
    assert list_episode_ids() == sorted(run.genomes.values_list("pk", flat=True))
    assert len(list_episode_ids()) == 3

    claimed = claim_next_episode(uuid4())
    delete_run(run)
    record_claimed_episode(claimed, executor=None)
    assert list_episode_ids() == []


@pytest.mark.django_db(transaction=True)
@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_hanging_renderer_blocks_neither_runs_nor_shutdown(run, start_command):
    worker = start_command("worker", "--threads", 1)
    request_episode(add_genome(run, HANGING_WEIGHT))
    wait_until_true(Episode.objects.exclude(worker=None).exists)
    wait_for_run(lifecycle.queue_run("toy", seed=1, generations=3), status="finished")
    worker.send_signal(signal.SIGINT)
    assert worker.wait_for_exit() is not None
    assert list(Episode.objects.values_list("status", "worker")) == [("pending", None)]


@pytest.mark.django_db(transaction=True)
def test_script_records_first_last_and_intermediate_champions(client, monkeypatch):
    monkeypatch.setattr(episodes, "SCRIPT_EPISODE_COUNT", 3)
    colour = [0, 0, 255]

    def render(network):
        network([1])
        yield [[colour]]

    result = neuroweb.evolve(
        lambda network: float(network.links["weight"].sum()),
        **{"inputs": 1, "outputs": 1, "renderer": render, "population": 20, "trial_every": 1},
        **{"seed": 1, "generations": 15, "threads": 1, "store": True},
    )
    champions = Run.objects.get(pk=result.run_id).genomes.filter(is_champion=True)
    ids = list(champions.order_by("generation").values_list("pk", flat=True))
    replies = [client.get(f"/genomes/{pk}/episode.json").json() for pk in ids]
    statuses = [reply["status"] for reply in replies]
    assert (statuses[0], statuses[-1], statuses.count("ready")) == ("ready", "ready", 3)
    links = replies[statuses.index("unavailable")]["links"]
    assert {link["url"] for link in links} == {f"/genomes/{pk}/" for pk in list_episode_ids()}
    assert len(links) == 3
    assert "data-episode" in client.get(f"/runs/{result.run_id}/").text
