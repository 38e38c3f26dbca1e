"""Evolves a run in the calling process, with the same time slice that a worker uses."""

from contextlib import suppress
from typing import Any

from django.db import connection, transaction

from evolution.engine.budget import Budget, StopReason
from evolution.engine.errors import DatabaseUnavailableError, InputError
from evolution.engine.executors import Executor
from evolution.engine.preset import Preset
from evolution.models import Run
from evolution.runs import lifecycle
from evolution.runs.registry import get_preset
from evolution.runs.scheduler import queue, restoring
from evolution.runs.scheduler.heartbeat import TRANSIENT_DATABASE_ERRORS
from evolution.runs.scheduler.lease import Lease
from evolution.runs.scheduler.time_slice import GenerationCallback, TimeSlice


def start_run(preset: str | Preset, **options: Any) -> Lease:
    """Queue a run with `queue_run`'s options, and claim it before any worker can."""
    # Importing a task file takes time, so do it before the transaction locks the database.
    if isinstance(preset, str):
        get_preset(preset)
    with transaction.atomic():
        return queue.force_claim_run(lifecycle.queue_run(preset, **options))


def resume_run(run: Run, budget: Budget, executor: Executor) -> Lease | None:
    """Claim a run, with a new budget unless that is empty. Return None if it stays finished.

    A run whose task is missing or has changed is refused before anything is written.
    """
    if run.status == Run.Status.FINISHED and (not budget or budget == run.budget):
        return None
    if run.group_id:
        raise InputError(f"Run {run.pk} competes with others, so only a worker evolves it.")
    queue.wait_for_lease_expiry(run)
    restoring.check_champion_score(run, restoring.create_evolution(run).preset.task, executor)
    with transaction.atomic():
        if budget:
            lifecycle.extend_run(run, budget)
        return queue.force_claim_run(run)


def evolve_run(
    lease: Lease, executor: Executor, on_generation: GenerationCallback = lambda result: False
) -> Run:
    """Evolve until the run ends or its lease is lost. Ctrl-C or a database failure pauses it."""
    return _execute_slice(TimeSlice(lease, executor, on_generation=on_generation), True)


def evolve_script_run(
    lease: Lease,
    executor: Executor,
    preset: Preset,
    on_generation: GenerationCallback,
    is_resumable: bool,
) -> Run:
    """Like `evolve_run` with the caller's own preset, but raise the error that fails the run."""
    time_slice = TimeSlice(lease, executor, on_generation=on_generation, preset=preset)
    run = _execute_slice(time_slice, is_resumable)
    if time_slice.error is not None:
        raise time_slice.error
    return run


def _execute_slice(time_slice: TimeSlice, is_resumable: bool) -> Run:
    lease, run = time_slice.lease, time_slice.lease.run
    status = Run.Status.PAUSED if is_resumable else Run.Status.STOPPED
    hint = f" Continue with “neuroweb evolve --resume {run.pk}”." if is_resumable else ""
    try:
        time_slice.execute()
    except KeyboardInterrupt:
        lease.release(status, f"Interrupted.{hint}", StopReason.INTERRUPTED)
    except TRANSIENT_DATABASE_ERRORS as error:
        connection.close()
        with suppress(*TRANSIENT_DATABASE_ERRORS):
            lease.release(status, f"The database failed.{hint}")
        raise DatabaseUnavailableError(
            f"The database failed: {error}. Nothing stored is lost.{hint}"
        ) from None
    if current := Run.objects.filter(pk=run.pk).first():
        return current
    raise InputError(f"Run {run.pk} was deleted while it evolved.")
