"""Pausing, resuming, stopping and extending: by a button on one run, or as an action on many."""

from collections.abc import Callable, Sequence
from typing import Any

from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from evolution.admin.forms import BudgetForm
from evolution.engine.budget import Budget
from evolution.engine.errors import InputError
from evolution.models import Run
from evolution.runs import access, lifecycle
from evolution.runs.scheduler.restoring import check_task_signature
from evolution.runs.sweeps import MAX_RUNS_PER_SWEEP


def get_results_url(runs: Sequence[Run]) -> str:
    """Return the URL of a single run's page, or of the comparison of several."""
    if len(runs) == 1:
        return runs[0].get_absolute_url()
    return reverse("evolution:compare", query={"run": [run.pk for run in runs]})


def format_ownership_error(run_id: object) -> str:
    """Return the message for an Experimenter who tries to change another account's run."""
    return f"Run {run_id} is not yours. You can watch it, but change only your own runs."


def _resume_run(request: HttpRequest, run: Run) -> None:
    check_task_signature(run)
    lifecycle.resume_run(run, request.user)


def _extend_run(request: HttpRequest, run: Run) -> None:
    form = BudgetForm(request.POST)
    for errors in form.errors.values():
        raise InputError(errors[0])
    check_task_signature(run)
    lifecycle.extend_run(run, Budget(**form.cleaned_data), request.user)


CONTROLS: dict[str, Callable[[HttpRequest, Run], None]] = {
    "pause": lambda request, run: lifecycle.pause_run(run),
    "resume": _resume_run,
    "stop": lambda request, run: lifecycle.stop_run(run),
    "extend": _extend_run,
}


@require_POST
def control_run(request: HttpRequest, pk: int, action: str) -> HttpResponse:
    """Apply one of `CONTROLS`. A refused resume or extension leads to the run's admin page."""
    run = get_object_or_404(Run.objects.visible_to(request.user), pk=pk)
    if action not in CONTROLS:
        raise Http404
    if not _apply_control(request, run, action) and action in ("resume", "extend"):
        return redirect("admin:evolution_run_change", pk)
    return redirect(run)


def build_bulk_action(action: str) -> Callable[..., None]:
    """Return the admin action that applies one of `CONTROLS` to each selected run."""

    def apply_to_selected(
        model_admin: "admin.ModelAdmin[Run]", request: HttpRequest, runs: QuerySet[Run]
    ) -> None:
        if count := sum(_apply_control(request, run, action) for run in runs):
            messages.success(request, f"{action.capitalize()}: done for {count} of {len(runs)}.")

    apply_to_selected.__name__ = action
    return admin.action(
        apply_to_selected,
        description=f"{action.capitalize()} selected runs",
        permissions=["change"],
    )


@admin.action(description="Compare selected runs")
def compare_runs(model_admin: Any, request: HttpRequest, runs: QuerySet[Run]) -> HttpResponse:
    """Redirect to the comparison of the selected runs."""
    return redirect(get_results_url(list(runs[:MAX_RUNS_PER_SWEEP])))


def _apply_control(request: HttpRequest, run: Run, action: str) -> bool:
    if not access.can_control_run(request.user, run):
        if run.owner_id != request.user.pk:
            raise PermissionDenied(format_ownership_error(run.pk))
        raise PermissionDenied(
            f"Run {run.pk} is an entry. Stop it on its competition's page."
            if run.group_id
            else "You may not change runs."
        )
    try:
        CONTROLS[action](request, run)
    except InputError as error:
        messages.error(request, str(error))
        return False
    return True
