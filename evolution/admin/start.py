"""The pages that start runs: the list of presets, and a preset's settings form."""

import hashlib
import json
import secrets
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from evolution.admin.controls import get_results_url
from evolution.admin.forms import StartForm
from evolution.admin.settings_form import SettingsForm
from evolution.engine.algorithms import ALGORITHMS
from evolution.engine.budget import Budget
from evolution.engine.errors import InputError, TaskChangedError
from evolution.engine.preset import Preset
from evolution.models import Genome, Run
from evolution.models.dataset import Dataset
from evolution.runs import access
from evolution.runs.datasets import get_dataset_id
from evolution.runs.environments import list_environment_ids
from evolution.runs.lineage import compute_lineage
from evolution.runs.registry import get_preset, load_registry
from evolution.runs.scheduler.restoring import check_task_signature
from evolution.runs.sweeps import queue_sweep
from evolution.tasks.gym.preset import PREFIX as ENVIRONMENT_PREFIX
from evolution.tasks.table.preset import PREFIX as TABLE_PREFIX

# Enough seeds for the comparison to reach a verdict.
RERUN_SEED_COUNT = 5
MAX_LISTED_DATASETS = 5
DEFAULT_ENVIRONMENT = ENVIRONMENT_PREFIX + "CartPole-v1"


@dataclass
class FormDefaults:
    """The settings form's initial values: a preset's, or those of an earlier run."""

    preset: Preset
    budget: Budget
    seeds: int = 1
    settings: dict[str, Any] = field(default_factory=dict)
    ancestor: dict[str, Any] | None = None
    note: str = ""
    ancestor_lineage: dict[str, Any] | None = None


class Continuation(NamedTuple):
    """The link to a new run that follows an earlier one, and why one is needed, if it is."""

    url: str
    label: str
    reason: str


def start_runs(request: HttpRequest, context: dict[str, Any]) -> HttpResponse:
    """Show the presets or a settings form, and queue the runs that either submits."""
    context["submission_token"] = secrets.token_urlsafe()
    try:
        if request.GET.keys() & {"preset", "like"}:
            return _handle_settings_form(request, _get_form_defaults(request), context)
        if request.method == "POST":
            name = get_allowed_preset(request, request.POST.get("preset", "")).name
            if "show_settings" in request.POST:
                return redirect(reverse("admin:evolution_run_add", query={"preset": name}))
            return _submit_runs(request, name)
    except InputError as error:
        messages.error(request, str(error))
    presets, errors = load_registry()
    cards = [(each, access.clamp_budget(each.budget, request.user)) for each in presets.values()]
    context |= {"title": "Start a run", "cards": cards, "task_file_errors": errors}
    context |= get_own_problem_context(request)
    return render(request, "admin/evolution/run/presets.html", context)


def get_continuation(run: Run) -> Continuation | None:
    """Return the link to a new run: from the champion, or from scratch if the task changed."""
    query: dict[str, Any] = {"preset": run.preset, "algorithm": run.algorithm}
    url = reverse("admin:evolution_run_add", query=query)
    try:
        check_task_signature(run)
        if run.champion is None:
            return None
        get_preset(run.preset).with_algorithm(run.algorithm).check_ancestor(
            run.champion.load_network()
        )
    except TaskChangedError as error:
        return Continuation(url, "Start a new run", str(error))
    except InputError:
        return None
    return Continuation(f"{url}&ancestor={run.champion_id}", "New run from its champion", "")


def get_own_problem_context(request: HttpRequest) -> dict[str, Any]:
    """Return the environments and the newest stored tables that the user can choose from."""
    datasets = Dataset.objects.visible_to(request.user).defer("splits").order_by("-stored_at")
    context: dict[str, Any] = {
        "datasets": datasets[:MAX_LISTED_DATASETS],
        "selected_environment": request.POST.get("preset", DEFAULT_ENVIRONMENT),
    }
    try:
        ids = list_environment_ids()
    except InputError as error:
        return context | {"environment_error": str(error)}
    return context | {"environments": {ENVIRONMENT_PREFIX + each: each for each in ids}}


def get_allowed_preset(request: HttpRequest, name: str) -> Preset:
    """Return the preset, or raise `InputError` if the user may not run it from the admin."""
    if name.startswith(TABLE_PREFIX):
        get_dataset_id(name, request.user)
    elif name.startswith(ENVIRONMENT_PREFIX):
        # Gymnasium would import the module in "module:Name".
        environment_id = name.removeprefix(ENVIRONMENT_PREFIX)
        if environment_id not in list_environment_ids():
            raise InputError(
                f"The admin runs only Gymnasium's registered environments, got "
                f"{environment_id[:100]!r}. Run any other with “neuroweb evolve”."
            )
    return get_preset(name)


def build_submission_key(request: HttpRequest, values: object) -> str:
    """Return a key for the user, the rendered form and the JSON `values`, or "" without a token."""
    if not (token := request.POST.get("submission_token")):
        return ""
    content = json.dumps([request.user.pk, token, values], sort_keys=True)
    return hashlib.sha256(content.encode()).hexdigest()


def _submit_runs(request: HttpRequest, preset_name: str, **options: Any) -> HttpResponse:
    """Queue the runs once for each combination of user, rendered form and submitted values."""
    key = build_submission_key(request, [preset_name, options])
    runs = queue_sweep(preset_name, owner=request.user, submission_key=key, **options)
    return redirect(get_results_url(runs))


def _get_form_defaults(request: HttpRequest) -> FormDefaults:
    runs = Run.objects.visible_to(request.user)
    if "like" in request.GET:
        run = get_object_or_404(runs, pk=_parse_id(request, "like"))
        preset = get_allowed_preset(request, run.preset).with_algorithm(run.algorithm)
        note = f"The settings are those of {run}."
        return FormDefaults(
            preset,
            run.budget,
            RERUN_SEED_COUNT,
            run.settings,
            run.ancestor,
            note,
            run.ancestor_lineage,
        )
    preset = get_allowed_preset(request, request.GET["preset"])
    preset = preset.with_algorithm(request.GET.get("algorithm", ""))
    defaults = FormDefaults(preset, preset.budget)
    if "ancestor" in request.GET:
        genome = get_object_or_404(Genome, run__in=runs, pk=_parse_id(request, "ancestor"))
        preset.check_ancestor(genome.load_network())
        defaults.ancestor, defaults.ancestor_lineage = genome.document, compute_lineage(genome.run)
        defaults.note = (
            f"It descends from a network of {genome.run}, generation {genome.generation}."
        )
    return defaults


def _parse_id(request: HttpRequest, name: str) -> int:
    try:
        return int(request.GET[name])
    except ValueError:
        raise Http404 from None


def _list_algorithms(request: HttpRequest, preset: Preset) -> list[dict[str, Any]]:
    """Return each algorithm with the URL of its form, and the reason if it does not fit."""
    query = {"preset": preset.name}
    if "ancestor" in request.GET:
        query["ancestor"] = request.GET["ancestor"]
    choices = []
    for name, algorithm in ALGORITHMS.items():
        reason = algorithm.get_incompatibility(preset.task)
        if not reason and "ancestor" in query and not algorithm.accepts_ancestor:
            reason = "it cannot start from a saved network"
        url = reverse("admin:evolution_run_add", query={**query, "algorithm": name})
        choices.append({"name": name, "title": algorithm.title, "url": url, "reason": reason})
    return choices


def _handle_settings_form(
    request: HttpRequest, defaults: FormDefaults, context: dict[str, Any]
) -> HttpResponse:
    preset, budget = defaults.preset, access.clamp_budget(defaults.budget, request.user)
    data = request.POST if request.method == "POST" else None
    initial = {**asdict(budget), "seeds": defaults.seeds}
    form = StartForm(preset, data, request.FILES or None, initial=initial)
    settings_form = SettingsForm(preset, data, defaults.settings)
    if all([form.is_valid(), settings_form.is_valid()]):
        options = {**form.cleaned_data, "overrides": settings_form.cleaned_data}
        if not options["ancestor"]:
            options.update(ancestor=defaults.ancestor, ancestor_lineage=defaults.ancestor_lineage)
        try:
            return _submit_runs(request, preset.name, algorithm=preset.algorithm.name, **options)
        except InputError as error:
            form.add_error(None, str(error))
    context |= {
        "title": preset.title,
        "defaults": defaults,
        "algorithms": _list_algorithms(request, preset),
        "form": form,
        "settings_form": settings_form,
        "max_seconds": access.get_max_seconds(request.user),
    }
    return render(request, "admin/evolution/run/start.html", context)
