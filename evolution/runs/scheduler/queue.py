"""Selects the next run, and claims its lease. Owners take turns, and so do each owner's runs."""

import time
from datetime import timedelta
from uuid import uuid4

from django.conf import settings
from django.db.models import Case, OuterRef, Q, QuerySet, Subquery, When
from django.db.models.functions import Least, Now

from evolution.engine.errors import InputError
from evolution.models import Run
from evolution.models.run_group import get_closed_groups
from evolution.runs.scheduler.heartbeat import get_heartbeat_interval
from evolution.runs.scheduler.lease import Lease, build_release_fields, get_lease_duration
from evolution.runs.signals import run_ended

MAX_CRASH_COUNT = 5
MAX_MISSED_HEARTBEATS = 2.5
POLL_INTERVAL_SECONDS = 0.1
# With more active owners than this, slices shrink, down to a fraction of their full length.
MAX_FULL_SLICES_PER_ROUND = 10
MIN_SLICE_FRACTION = 0.1
DEADLINE_MESSAGE = "Stopped at the deadline."
CRASHED_MESSAGE = (
    f"Its worker died {MAX_CRASH_COUNT} times without progress. It may need more memory."
)
SCRIPT_EXITED_MESSAGE = "The Python script or notebook that evolved it has exited."


def get_waiting_runs() -> QuerySet[Run]:
    """Return the runs that are queued, or whose lease has expired."""
    is_expired = Q(status=Run.Status.RUNNING, lease_renewed_at__lt=Now() - get_lease_duration())
    return Run.objects.filter(Q(status=Run.Status.QUEUED) | is_expired)


def get_slice_seconds() -> float:
    """Return the length of a time slice, such that each owner's next turn comes soon."""
    owner_count = Run.objects.filter(status__in=Run.ACTIVE).values("owner").distinct().count()
    fraction = max(MAX_FULL_SLICES_PER_ROUND / max(owner_count, 1), MIN_SLICE_FRACTION)
    return float(settings.NEUROWEB_TURN_SECONDS * min(fraction, 1))


def stop_runs_past_deadline() -> None:
    """Stop the unfinished runs of every group whose deadline has passed."""
    statuses = (*Run.ACTIVE, Run.Status.PAUSED)
    rows = Run.objects.filter(status__in=statuses, group__in=get_closed_groups())
    # An update takes SQLite's write lock even if no row matches.
    if rows.exists():
        rows.update(**build_release_fields(Run.Status.STOPPED, DEADLINE_MESSAGE))


def claim_next_run() -> Lease | None:
    """Claim a run of the owner who has waited longest. All runs without an owner count as one's.

    Among that owner's runs, one without a generation is first, then the one that waited longest.
    """
    stop_runs_past_deadline()
    while run := _find_next_run():
        crash_count = run.crash_count + (run.status == Run.Status.RUNNING)
        # One conditional update decides between competing workers. SQLite has no row locks.
        unchanged_row = get_waiting_runs().filter(pk=run.pk, lease_token=run.lease_token)
        if run.is_local:
            _end_run(unchanged_row, run, Run.Status.STOPPED, SCRIPT_EXITED_MESSAGE)
        elif crash_count >= MAX_CRASH_COUNT:
            _end_run(unchanged_row, run, Run.Status.FAILED, CRASHED_MESSAGE)
        elif lease := _claim_row(unchanged_row, crash_count):
            return lease
    return None


def force_claim_run(run: Run) -> Lease:
    """Claim this run whatever its status. A current holder loses its lease."""
    if lease := _claim_row(Run.objects.filter(pk=run.pk), crash_count=0):
        return lease
    raise InputError(f"Run {run.pk} has been deleted.")


def wait_for_lease_expiry(run: Run) -> None:
    """Wait until the run's holder has missed its heartbeats. Raise `InputError` if it is alive."""
    running_row = Run.objects.filter(pk=run.pk, status=Run.Status.RUNNING)
    timeout = timedelta(seconds=MAX_MISSED_HEARTBEATS * get_heartbeat_interval())
    while current := running_row.filter(lease_renewed_at__gte=Now() - timeout).first():
        if current.lease_renewed_at != run.lease_renewed_at:
            raise InputError(
                f"Run {run.pk} is being evolved by another process. Pause it there first."
            )
        time.sleep(POLL_INTERVAL_SECONDS)


def _find_next_run() -> Run | None:
    served = Run.objects.exclude(lease_renewed_at=None).order_by("-lease_renewed_at")
    latest = served.values("lease_renewed_at")
    owner_served_at = Case(
        When(owner=None, then=Subquery(latest.filter(owner=None)[:1])),
        default=Subquery(latest.filter(owner=OuterRef("owner"))[:1]),
    )
    # An owner whose long generation is still running must not get a second slice before others.
    running = Run.objects.filter(status=Run.Status.RUNNING)
    running_owners = running.filter(lease_renewed_at__gte=Now() - get_lease_duration())
    is_owner_running = Case(When(owner__in=running_owners.values("owner"), then=1), default=0)
    ordered = get_waiting_runs().order_by(
        is_owner_running,
        owner_served_at.asc(nulls_first=True),
        Least("generation", 1),
        "queued_at",
        "pk",
    )
    # Sorting whole rows would copy every waiting run's JSON.
    next_id = ordered.values("pk")[:1]
    return Run.objects.filter(pk=Subquery(next_id)).first()


def _claim_row(row: QuerySet[Run], crash_count: int) -> Lease | None:
    token = uuid4()
    row.update(
        status=Run.Status.RUNNING,
        lease_token=token,
        lease_renewed_at=Now(),
        crash_count=crash_count,
        message="",
        stop_reason="",
        traceback="",
        ended_at=None,
    )
    run = Run.objects.filter(status=Run.Status.RUNNING, lease_token=token).first()
    return Lease(run, token) if run else None


def _end_run(row: QuerySet[Run], run: Run, status: Run.Status, message: str) -> None:
    if row.update(**build_release_fields(status, message)):
        run.refresh_from_db()
        run_ended.send_robust(Run, run=run)
