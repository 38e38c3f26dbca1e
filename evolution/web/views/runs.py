"""Views of one run: its page, its chart points and its downloads."""

from http import HTTPStatus

from django import forms
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse, StreamingHttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from evolution.engine.algorithms import ALGORITHMS
from evolution.engine.network import format_document
from evolution.models.dataset import Dataset
from evolution.runs import access, export
from evolution.web.downloads import build_download, stream_download
from evolution.web.lookups import get_run_or_404
from evolution.web.rate_limits import ClientRateLimit, handle_rate_limit
from evolution.web.series import POINT_FIELDS, DownsampledSeries, read_points
from evolution.web.summary import find_preset, find_task, get_setting_rows, summarize_runs
from evolution.web.visualizations import (
    get_algorithm_template,
    get_task_chart_template,
    get_task_template,
)

# Each request costs the number of rows that it reads.
CSV_LIMIT = ClientRateLimit("CSV downloads", "3000000 per 5 minutes")
POINTS_LIMIT = ClientRateLimit("requests for chart data", "20000000 per 5 minutes")


class PointsForm(forms.Form):
    """An inclusive range of generations, and optionally a species to keep unmerged."""

    first = forms.IntegerField(min_value=1)
    last = forms.IntegerField(min_value=1)
    species = forms.IntegerField(min_value=0, required=False)


@require_safe
def show_run(request: HttpRequest, pk: int) -> HttpResponse:
    """Render the run page."""
    run = get_run_or_404(request, pk)
    preset, task = find_preset(run), find_task(run)
    algorithm = preset.algorithm if preset else ALGORITHMS.get(run.algorithm)
    settings = get_setting_rows(run, preset)
    context = {
        "run": run,
        "genome": run.champion,
        "summary": summarize_runs([run])[0],
        "preset": preset,
        "task": task,
        "task_template": get_task_template(run),
        "task_chart_template": get_task_chart_template(run),
        "algorithm": algorithm,
        "algorithm_template": get_algorithm_template(run, algorithm),
        "is_private": run.dataset_id
        and Dataset.objects.filter(pk=run.dataset_id, is_private=True).exists(),
        "has_species": run.species.exists(),
        "settings": settings,
        "override_count": sum(setting.is_overridden for setting in settings),
        "command": export.build_reproduce_command(run) if preset else "",
        "has_task_changed": task and run.task_fingerprint not in ("", task.fingerprint),
        "can_control_run": access.can_control_run(request.user, run),
    }
    return render(request, "evolution/run/page.html", context)


@require_safe
@handle_rate_limit
def get_points(request: HttpRequest, pk: int) -> HttpResponse:
    """Return the chart points of a range of generations, downsampled over that range only."""
    run = get_run_or_404(request, pk)
    form = PointsForm(request.GET)
    if not form.is_valid():
        message = "first and last must be generation numbers, and species a species ID."
        return JsonResponse({"error": message}, status=HTTPStatus.BAD_REQUEST)
    query = form.cleaned_data
    generations = run.generations.filter(number__gte=query["first"], number__lte=query["last"])
    POINTS_LIMIT.consume(request, generations.count())
    numbers = DownsampledSeries().extend(generations).generation_numbers
    points = read_points(run, numbers, query["species"])
    return JsonResponse({"fields": POINT_FIELDS, "points": points})


@require_safe
@handle_rate_limit
def download_csv(request: HttpRequest, pk: int) -> StreamingHttpResponse:
    """Stream the run's generations as a CSV file."""
    run = get_run_or_404(request, pk)
    CSV_LIMIT.consume(request, run.generations.count())
    return stream_download(f"run-{run.pk}.csv", "text/csv", export.iterate_csv(run))


@require_safe
def download_ancestor(request: HttpRequest, pk: int) -> HttpResponse:
    """Return the network file that the run's first population descends from."""
    run = get_run_or_404(request, pk)
    if run.ancestor is None:
        raise Http404("This run did not start from a saved genome.")
    return build_download("ancestor.json", "application/json", format_document(run.ancestor))
