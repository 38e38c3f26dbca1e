"""Services that queue a run and change its state.

Each change is one conditional update. Pausing and stopping revoke the lease, so they take effect
at once: the process that was evolving the run can no longer write to it.
"""

from collections.abc import Collection, Mapping
from dataclasses import asdict
from importlib.metadata import version
from typing import Any

from django.db import transaction
from django.utils.text import Truncator

from evolution.engine.budget import Budget
from evolution.engine.errors import InputError
from evolution.engine.evolution import choose_seed
from evolution.engine.network import from_document
from evolution.engine.preset import LOCAL_PREFIX, Preset
from evolution.models import Run, RunGroup
from evolution.runs import access
from evolution.runs.access import Account
from evolution.runs.datasets import get_dataset_id
from evolution.runs.field_specs import format_cli_value
from evolution.runs.registry import LOCAL_PRESET_MESSAGE, get_preset
from evolution.runs.scheduler.lease import build_release_fields
from evolution.runs.signals import run_ended, run_renamed
from evolution.tasks.table.preset import PREFIX as TABLE_PREFIX

MAX_VARIATION_LENGTH = 100
Status = Run.Status


def queue_run(
    preset: str | Preset,
    *,
    algorithm: str = "",
    seed: int | None = None,
    overrides: Mapping[str, object] | None = None,
    generations: int | None = None,
    seconds: float | None = None,
    evaluations: int | None = None,
    owner: Account | None = None,
    name: str = "",
    ancestor: dict[str, Any] | None = None,
    ancestor_lineage: dict[str, Any] | None = None,
    varied_setting: str = "",
    group: RunGroup | None = None,
) -> Run:
    """Validate a run's configuration and resource estimate, and queue it.

    Any given limit replaces the preset's whole budget. `ancestor` is a network document.
    `varied_setting` names the setting whose value labels the run within a sweep. In a `group`, the
    caller is responsible for the budget, the quota and the access to the group's table.
    """
    registered = get_preset(preset) if isinstance(preset, str) else preset
    preset = registered.with_algorithm(algorithm)
    settings = preset.resolve(overrides or {})
    budget = Budget(generations, seconds, evaluations) or access.clamp_budget(preset.budget, owner)
    limited_user = None if group else owner
    budget = access.validate_budget(budget, limited_user)
    access.check_queue_capacity(limited_user)
    seed = choose_seed(seed)
    if ancestor is not None:
        network = from_document(ancestor)
        preset.check_ancestor(network)
        preset.check_resources(settings, network)
    values, signature = settings.model_dump(mode="json"), preset.task.signature
    variation = varied_setting and f"{varied_setting}={format_cli_value(values[varied_setting])}"
    is_table = preset.name.startswith(TABLE_PREFIX)
    # Pages cannot look up a local preset's own algorithm.
    is_algorithm_implied = preset is registered and not preset.name.startswith(LOCAL_PREFIX)
    return Run.objects.create(
        name=name,
        variation=Truncator(variation).chars(MAX_VARIATION_LENGTH),
        owner=owner,
        preset=preset.name,
        algorithm="" if is_algorithm_implied else preset.algorithm.name,
        task=preset.task.name,
        dataset_id=get_dataset_id(preset.name, limited_user) if is_table else None,
        group=group,
        metric_name=(preset.task.withhold_test_set() if group else preset.task).metric_name,
        is_minimized=preset.task.is_minimized,
        visualization=preset.task.visualization or "",
        task_signature={"inputs": list(signature.inputs), "outputs": list(signature.outputs)},
        task_fingerprint=preset.task.fingerprint,
        settings=values,
        seed=seed,
        ancestor=ancestor,
        ancestor_lineage=ancestor_lineage,
        version=version("neuroweb"),
        **_build_budget_fields(budget),
    )


def get_run(run_id: int) -> Run:
    """Return the run with this ID, or raise `InputError`."""
    if run := Run.objects.filter(pk=run_id).first():
        return run
    raise InputError(f"There is no run {run_id}.")


def rename_run(run: Run, name: str) -> None:
    """Store the name alone, since a worker may be writing other fields, and send `run_renamed`."""
    with transaction.atomic():
        _update_run(run, "renamed", Status.values, name=name)
        run_renamed.send(Run, run=run)


def pause_run(run: Run) -> None:
    """Pause a queued or running run. Repeating the call changes nothing."""
    _check_not_local(run)
    fields = build_release_fields(Status.PAUSED)
    _update_run(run, "paused", Run.ACTIVE, unchanged=[Status.PAUSED], **fields)


def resume_run(run: Run, by: Account | None = None) -> None:
    """Queue a paused, stopped or failed run. Repeating the call changes nothing."""
    _check_not_local(run)
    if run.group and not run.group.is_open:
        raise InputError(f"Run {run.pk} cannot be resumed, because its deadline has passed.")
    access.check_queue_capacity(by, excluded=run)
    allowed = (Status.PAUSED, Status.STOPPED, Status.FAILED)
    _update_run(run, "resumed", allowed, unchanged=Run.ACTIVE, **_build_requeue_fields())


def stop_run(run: Run) -> None:
    """End an active or paused run, and send `run_ended`. Repeating the call changes nothing."""
    fields = build_release_fields(Status.STOPPED, "Stopped by hand.")
    allowed = (*Run.ACTIVE, Status.PAUSED)
    if _update_run(run, "stopped", allowed, unchanged=[Status.STOPPED], **fields):
        run_ended.send_robust(Run, run=run)


def extend_run(run: Run, budget: Budget, by: Account | None = None) -> None:
    """Replace the run's budget, counted from its start, and queue it. Its settings stay.

    Repeating the call while the run is active changes nothing.
    """
    _check_not_local(run)
    if run.group_id:
        raise InputError(f"Run {run.pk} competes on a fixed budget, so it cannot be extended.")
    budget = access.validate_budget(budget, by)
    limits = _build_budget_fields(budget)
    if Run.objects.filter(pk=run.pk, status__in=Run.ACTIVE, **limits).exists():
        return
    if budget.get_stop_reason(run.generation, run.seconds, run.evaluations):
        raise InputError(
            f"Run {run.pk} has already used {run.generation:,} generations, {run.evaluations:,} "
            f"evaluations and {run.seconds:.1f} s. A budget counts from the start, so give a "
            f"larger one than {budget}."
        )
    access.check_queue_capacity(by, excluded=run)
    _update_run(run, "extended", Status.values, **limits, **_build_requeue_fields())


def _check_not_local(run: Run) -> None:
    if run.is_local:
        raise InputError(LOCAL_PRESET_MESSAGE.format(name=run.preset))


def _build_budget_fields(budget: Budget) -> dict[str, Any]:
    return {f"max_{name}": limit for name, limit in asdict(budget).items()}


def _build_requeue_fields() -> dict[str, Any]:
    cleared = {"traceback": "", "crash_count": 0, "stop_reason": ""}
    return {**build_release_fields(Status.QUEUED), **cleared}


def _update_run(
    run: Run,
    participle: str,
    allowed: Collection[str],
    unchanged: Collection[str] = (),
    **fields: Any,
) -> bool:
    """Update the run if its status is in `allowed`, reload it, and return whether it was updated.

    A status in `unchanged` means that the request was already applied. Any other is an error.
    """
    is_updated = bool(Run.objects.filter(pk=run.pk, status__in=allowed).update(**fields))
    try:
        run.refresh_from_db()
    except Run.DoesNotExist:
        raise InputError(f"Run {run.pk} has been deleted.") from None
    if not is_updated and run.status not in unchanged:
        raise InputError(f"Run {run.pk} is {run.status}, so it cannot be {participle}.")
    return is_updated
