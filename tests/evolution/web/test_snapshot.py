from datetime import timedelta

import pytest
from django.utils import timezone

from evolution.web import series, snapshot
from evolution.web.snapshot import RunSnapshot
from tests.support.records import add_champion, add_generations, add_species, make_run

pytestmark = pytest.mark.django_db


def test_run_that_has_not_changed_needs_no_message():
    run = add_generations(make_run(), [1, 2])
    first = RunSnapshot().read_next(run.pk)
    assert first.read_next(run.pk).build_update_message(first) == {}


def test_client_points_stay_bounded_and_updates_shrink(monkeypatch):
    monkeypatch.setattr(series, "MAX_POINTS", 100)
    run, previous, client_numbers, update_sizes = (
        make_run(status="running"),
        RunSnapshot(),
        set(),
        [],
    )
    for start in range(1, 3000, 200):
        add_generations(run, range(start, start + 200), best_fitness=lambda n: float(n == 777))
        latest = previous.read_next(run.pk)
        update, previous = latest.build_update_message(previous), latest
        added = {point[0] for point in update["points"]}
        assert min(added) >= start
        client_numbers = client_numbers - set(update["dropped"]) | added
        update_sizes.append(len(added))
        assert client_numbers == set(previous.points)
        assert len(client_numbers) <= 100

    assert {1, 777, 3000} <= client_numbers
    assert update_sizes[-1] < update_sizes[0] / 3


def test_champions_are_bounded_and_keep_first_and_last(monkeypatch):
    monkeypatch.setattr(snapshot, "MAX_POINTS", 4)
    run = make_run()
    for generation in range(1, 5):
        add_champion(run, generation)
    before = RunSnapshot().read_next(run.pk)
    add_champion(run, 5)
    update = before.read_next(run.pk).build_update_message(before)
    assert (update["champions"], update["dropped_champions"]) == ([5], [2, 4])


def test_run_whose_worker_died_is_not_shown_as_running():
    run = make_run(status="running", lease_renewed_at=timezone.now() - timedelta(hours=1))
    message = RunSnapshot().read_next(run.pk).build_history_message()
    assert message["status"] == "queued"
    assert "No worker is alive" in message["panels"]["status"]


def test_species_panel_omits_extinct_species():
    run = add_generations(make_run(), [5], species_sizes=[[2, 150]])
    extinct, active = add_species(run, 1, extinct=4), add_species(run, 2)
    panel = RunSnapshot().read_next(run.pk).panels["species"]
    assert active.get_absolute_url() in panel
    assert extinct.get_absolute_url() not in panel
