"""The rules for a group's runs: visibility, the deadline and the strict budget."""

from datetime import timedelta

import pytest
from django.contrib.auth.models import AnonymousUser
from django.utils import timezone

from evolution.engine.budget import Budget
from evolution.engine.errors import InputError
from evolution.engine.evolution import Evolution
from evolution.engine.task import Assessment
from evolution.models import Dataset, Run, RunGroup
from evolution.runs import lifecycle
from evolution.runs.datasets import delete_dataset_if_unused
from evolution.runs.scheduler import queue, time_slice
from evolution.runs.scheduler.lease import LeaseLostError
from tests.support.records import make_run
from tests.support.runs import evolve_preset, reload_run, resume_run
from tests.support.tables import store_private_table
from tests.support.toy_task import Toy


@pytest.fixture
def users(django_user_model, admin_user):
    names = ("supervisor", "owner", "other")
    named = {name: django_user_model.objects.create_user(name) for name in names}
    return named | {"manager": admin_user, "anonymous": AnonymousUser()}


@pytest.fixture
def group(users):
    deadline = timezone.now() + timedelta(days=1)
    return RunGroup.objects.create(supervisor=users["supervisor"], deadline=deadline)


def close_groups():
    RunGroup.objects.update(deadline=timezone.now() - timedelta(seconds=1))


def get_viewer_names(users):
    return {name for name, user in users.items() if Run.objects.visible_to(user).exists()}


def test_run_is_private_until_the_deadline(users, group):
    make_run(owner=users["owner"], group=group)
    assert get_viewer_names(users) == {"supervisor", "owner", "manager"}
    users["owner"].delete()
    users["supervisor"].delete()
    assert not Run.objects.public().exists()
    close_groups()
    assert Run.objects.public().exists()


def test_run_on_private_table_stays_private_after_the_deadline(users, group):
    dataset = store_private_table(users["supervisor"])
    make_run(owner=users["owner"], group=group, dataset=dataset)
    close_groups()
    assert get_viewer_names(users) == {"supervisor", "owner", "manager"}


def test_group_keeps_its_table(users, group):
    dataset = store_private_table(users["supervisor"])
    RunGroup.objects.update(dataset=dataset)
    delete_dataset_if_unused(dataset.pk)
    assert Dataset.objects.exists()


def test_deadline_revokes_lease_and_stops_runs(group):
    runs = [lifecycle.queue_run("xor", group=group) for _ in range(3)]
    lease = queue.claim_next_run()
    lifecycle.pause_run(runs[2])
    lease.update(generation=1)
    close_groups()
    with pytest.raises(LeaseLostError):
        lease.update(generation=2)
    assert queue.claim_next_run() is None
    assert set(Run.objects.values_list("status", "message")) == {
        ("stopped", "Stopped at the deadline.")
    }
    with pytest.raises(InputError, match="its deadline has passed"):
        lifecycle.resume_run(reload_run(runs[0]))


def test_only_a_run_outside_a_group_uses_the_test_set(toy_presets, group, monkeypatch):
    def record_config(task, network, config, map_function):
        configs.append(config)
        return Assessment(len(configs), "")

    monkeypatch.setattr(Toy, "is_stochastic", True)
    monkeypatch.setattr(Toy, "assess", record_config)
    # The warm-up assesses networks too.
    monkeypatch.setattr(Evolution, "warm_up", lambda evolution: None)
    monkeypatch.setattr(time_slice, "_warmed_up", set())
    for each, expected in ((group, [True, True]), (None, [True, False])):
        configs = []
        evolve_preset(group=each, generations=1)
        assert [config.is_validation for config in configs] == expected


def test_run_cannot_be_extended(group):
    run = lifecycle.queue_run("xor", group=group, evaluations=300)
    with pytest.raises(InputError, match="fixed budget"):
        lifecycle.extend_run(run, Budget(evaluations=600))
    with pytest.raises(InputError, match="only a worker"):
        resume_run(run, generations=9)


@pytest.mark.parametrize(("budget", "expected"), [(79, 60), (80, 80), (19, 0)])
def test_generation_beyond_the_budget_is_discarded(toy_presets, group, budget, expected):
    run = evolve_preset(group=group, evaluations=budget)
    assert (run.status, run.evaluations) == ("finished", expected)
    assert run.generations.count() == expected // 20
    assert not run.genomes.filter(generation__gt=run.generation).exists()
