from datetime import timedelta
from uuid import uuid4

import pytest
from django.db.models import Max
from django.utils import timezone

from evolution.engine.errors import InputError
from evolution.models import Run, Worker
from evolution.runs import lifecycle
from evolution.runs.deletion import delete_run
from evolution.runs.scheduler import queue
from evolution.runs.scheduler.lease import LeaseLostError
from evolution.runs.scheduler.status import get_run_statuses
from tests.support.records import build_run, make_run
from tests.support.runs import reload_run

pytestmark = pytest.mark.django_db


def expire_leases():
    Run.objects.update(lease_renewed_at=timezone.now() - timedelta(minutes=1))


def get_displayed_status(run):
    return get_run_statuses([reload_run(run)])[run.pk]


def test_running_run_is_claimed_only_after_lease_expires():
    lifecycle.queue_run("xor")
    first = queue.claim_next_run()
    assert queue.claim_next_run() is None
    expire_leases()
    assert queue.claim_next_run().run == first.run
    with pytest.raises(LeaseLostError):
        first.update(generation=5)


@pytest.mark.parametrize("change_state", [lifecycle.pause_run, lifecycle.stop_run, delete_run])
def test_pause_stop_and_delete_revoke_lease(change_state):
    run = lifecycle.queue_run("xor")
    lease = queue.claim_next_run()
    change_state(run)
    with pytest.raises(LeaseLostError), lease.transaction():
        pass
    lease.release()
    assert queue.claim_next_run() is None


def test_claim_order_is_new_runs_then_longest_waiting():
    early, late, new = (lifecycle.queue_run("xor") for _ in range(3))
    Run.objects.filter(pk=early.pk).update(generation=90)
    Run.objects.filter(pk=late.pk).update(generation=10)
    assert [queue.claim_next_run().run for _ in range(3)] == [new, early, late]


def test_invalid_transition_error_names_status():
    run = lifecycle.queue_run("xor")
    lifecycle.stop_run(run)
    with pytest.raises(InputError, match="is stopped, so it cannot be paused"):
        lifecycle.pause_run(run)


def test_queued_run_shows_waiting_reason():
    run = lifecycle.queue_run("xor")
    assert "No worker is alive" in get_displayed_status(run)[1]
    Worker.objects.create(
        id=uuid4(), seen_at=timezone.now(), error_message="Waiting for a cluster."
    )
    assert get_displayed_status(run) == ("queued", "Waiting for a cluster.")
    Worker.objects.create(id=uuid4(), seen_at=timezone.now())
    lifecycle.queue_run("xor")
    assert get_displayed_status(run) == ("queued", "Taking turns with 1 other run.")


def test_run_with_expired_lease_is_shown_as_queued():
    run = lifecycle.queue_run("xor")
    queue.claim_next_run()
    assert get_displayed_status(run)[0] == "running"
    expire_leases()
    status, message = get_displayed_status(run)
    assert status == "queued"
    assert "stopped answering" in message


def test_get_run_statuses_makes_two_queries(django_assert_num_queries):
    Worker.objects.create(id=uuid4(), seen_at=timezone.now())
    runs = [lifecycle.queue_run("xor") for _ in range(10)]
    with django_assert_num_queries(2):
        assert len(get_run_statuses(runs)) == 10


def serve_next_run():
    """Claim and release a run as a time slice would, and return it."""
    lease = queue.claim_next_run()
    lease.update(generation=lease.run.generation + 1)
    # The database's clock may not advance between two claims.
    latest = Run.objects.aggregate(latest=Max("lease_renewed_at"))["latest"]
    lease.update(lease_renewed_at=latest + timedelta(seconds=1))
    lease.release()
    return lease.run


def test_owners_take_turns_whatever_their_number_of_runs(django_user_model):
    many, one = (django_user_model.objects.create_user(name) for name in ("many", "one"))
    runs = [make_run(owner=owner) for owner in (many, many, many, None, None, one)]
    Run.objects.update(status="queued", lease_renewed_at=None)
    served = [serve_next_run() for _ in range(9)]
    assert [run.owner for run in served] == [many, None, one] * 3
    assert served[::3] == runs[:3]


def test_owner_of_short_runs_gets_no_consecutive_turns(django_user_model):
    short, long = (django_user_model.objects.create_user(name) for name in ("short", "long"))
    for owner in (long, short, short):
        make_run(owner=owner, status="queued", lease_renewed_at=None)
    assert serve_next_run().owner == long
    lifecycle.stop_run(serve_next_run())
    assert serve_next_run().owner == long


def test_owner_with_a_running_slice_waits_for_the_others(django_user_model):
    slow, other = (django_user_model.objects.create_user(name) for name in ("slow", "other"))
    for owner in (slow, slow, other):
        make_run(owner=owner, status="queued", lease_renewed_at=None)
    assert queue.claim_next_run().run.owner == slow
    Run.objects.filter(status="running").update(
        lease_renewed_at=timezone.now() + timedelta(hours=1)
    )
    assert [serve_next_run().owner for _ in range(2)] == [other, other]


@pytest.mark.parametrize(("owner_count", "expected"), [(0, 3), (10, 3), (30, 1), (120, 0.3)])
def test_slices_shrink_with_the_number_of_owners(django_user_model, owner_count, expected):
    owners = [django_user_model(username=f"user{index}") for index in range(owner_count)]
    django_user_model.objects.bulk_create(owners)
    Run.objects.bulk_create(build_run(owner=owner, status="queued") for owner in owners * 2)
    assert queue.get_slice_seconds() == pytest.approx(expected)
