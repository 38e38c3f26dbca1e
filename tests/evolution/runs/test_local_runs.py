"""Runs whose preset exists only in the script that called `neuroweb.evolve(store=True)`."""

from dataclasses import replace
from datetime import timedelta

import pytest
from django.utils import timezone

from evolution.engine.budget import Budget
from evolution.engine.errors import InputError
from evolution.models import Run
from evolution.runs import lifecycle
from evolution.runs.registry import get_preset
from evolution.runs.scheduler import foreground, queue
from evolution.runs.scheduler.status import get_run_statuses
from tests.support.records import add_champion, add_generations
from tests.support.runs import reload_run

pytestmark = pytest.mark.django_db
REASON = "python:mine exists only in the Python script"


@pytest.fixture
def run():
    return foreground.start_run(replace(get_preset("xor"), name="python:mine")).run


def test_pages_show_the_stored_metric_and_algorithm(run, admin_client):
    genome = add_champion(add_generations(run, [1, 2]))
    Run.objects.update(metric_name="Laps driven")
    page = admin_client.get(run.get_absolute_url()).text
    assert all(text in page for text in ("Laps driven", "Started from a Python script", "NEAT"))
    assert "Resume run" not in page
    for url in (
        genome.get_absolute_url(),
        f"/genomes/{genome.pk}/network.json",
        f"/runs/compare/?run={run.pk}",
        f"/admin/evolution/run/{run.pk}/change/",
    ):
        response = admin_client.get(url)
        assert (response.status_code, "no longer installed" in response.text) == (200, False)


def test_all_requeue_operations_are_rejected(run, admin_client):
    with pytest.raises(InputError, match=REASON):
        lifecycle.pause_run(run)
    lifecycle.stop_run(run)
    for action in (
        lambda: lifecycle.resume_run(run),
        lambda: lifecycle.extend_run(run, Budget(10**6)),
        lambda: lifecycle.queue_run(run.preset),
    ):
        with pytest.raises(InputError, match=REASON):
            action()
    assert REASON in admin_client.get(f"/admin/evolution/run/add/?like={run.pk}").text
    assert Run.objects.get().status == "stopped"


def test_worker_stops_the_run_of_a_killed_script(run):
    assert queue.claim_next_run() is None
    assert reload_run(run).status == "running"
    Run.objects.update(lease_renewed_at=timezone.now() - timedelta(days=1))
    expected = ("stopped", queue.SCRIPT_EXITED_MESSAGE)
    assert get_run_statuses([reload_run(run)]) == {run.pk: expected}
    assert queue.claim_next_run() is None
    assert Run.objects.values_list("status", "message").get() == expected
