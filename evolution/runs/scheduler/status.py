"""The status to display for a run. Its row still says "running" after its worker has died."""

import shutil
from collections.abc import Iterable
from datetime import datetime

from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone

from evolution.engine.formatting import format_count
from evolution.models import Run, Worker
from evolution.runs.scheduler.lease import get_lease_duration
from evolution.runs.scheduler.queue import SCRIPT_EXITED_MESSAGE

MIN_FREE_DISK_BYTES = 1_000_000


def get_run_statuses(runs: Iterable[Run]) -> dict[int, tuple[str, str]]:
    """Return the status and message of each run by its ID, in at most two queries."""
    cutoff = timezone.now() - get_lease_duration()
    statuses = {}
    reason = ""
    for run in runs:
        is_expired = run.status == Run.Status.RUNNING and not _is_renewed_since(run, cutoff)
        if is_expired and run.is_local:
            statuses[run.pk] = (Run.Status.STOPPED.value, SCRIPT_EXITED_MESSAGE)
        elif run.status == Run.Status.QUEUED or is_expired:
            reason = reason or _get_waiting_reason()
            message = f"Its worker stopped answering. {reason}" if is_expired else reason
            statuses[run.pk] = (Run.Status.QUEUED.value, message)
        else:
            statuses[run.pk] = (run.status, run.message)
    return statuses


def get_live_workers() -> QuerySet[Worker]:
    """Return the workers whose last heartbeat is within the lease duration."""
    return Worker.objects.filter(seen_at__gte=timezone.now() - get_lease_duration())


def _is_renewed_since(run: Run, cutoff: datetime) -> bool:
    return run.lease_renewed_at is not None and run.lease_renewed_at >= cutoff


def _get_waiting_reason() -> str:
    error_messages = list(get_live_workers().values_list("error_message", flat=True))
    if not error_messages:
        if shutil.disk_usage(settings.DATA_DIR).free < MIN_FREE_DISK_BYTES:
            return "The disk is full. The run continues once there is free space."
        return "No worker is alive. Start one with “neuroweb worker”."
    if all(error_messages):
        return error_messages[0]
    other_count = Run.objects.filter(status__in=Run.ACTIVE).count() - 1
    if other_count < 1:
        return "A worker is about to take it up."
    return f"Taking turns with {format_count(other_count, 'other run')}."
