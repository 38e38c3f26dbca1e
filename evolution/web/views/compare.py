"""The comparison page. Its whole state is in the query string, so its URL can be shared."""

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from evolution.web.comparison import compare_runs
from evolution.web.comparison.history import AXES, METRICS
from evolution.web.views.run_list import RunIdsField, load_runs

MAX_RUNS = 100
MAX_BUDGET = 1e18


class CompareForm(forms.Form):
    """The comparison's query parameters."""

    run = RunIdsField(max_count=MAX_RUNS, required=False)
    y = forms.ChoiceField(label="Show", choices=METRICS.items(), required=False)
    x = forms.ChoiceField(label="Over", choices=AXES.items(), required=False)
    log = forms.BooleanField(required=False)
    budget = forms.FloatField(label="Budget", min_value=0, max_value=MAX_BUDGET, required=False)


@require_safe
def show_comparison(request: HttpRequest) -> HttpResponse:
    """Render the comparison of the runs in the query string."""
    form = CompareForm(request.GET, auto_id=False)
    if not form.is_valid():
        return render(request, "evolution/compare.html", {"form": form}, status=400)
    query = form.cleaned_data
    runs = load_runs(request, query["run"])
    comparison = compare_runs(
        runs, query["x"] or "evaluations", query["y"] or "strength", query["budget"]
    )
    context = {
        "form": form,
        "comparison": comparison,
        "unfinished_count": sum(not run.has_ended for run in runs),
        "missing_count": len(set(request.GET.getlist("run"))) - len(runs),
    }
    return render(request, "evolution/compare.html", context)
