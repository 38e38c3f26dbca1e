"""The run list. Its filters, ordering and page number are in the query string."""

from typing import Any

import django_filters
from django import forms
from django.core.paginator import Paginator
from django.db.models import F, Q, QuerySet
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import render
from django.views.decorators.http import require_safe

from evolution.models import Run
from evolution.web.summary import RunSummary, summarize_runs

PAGE_SIZE = 25
# Any number of this length fits a 64-bit primary key.
MAX_ID_DIGITS = 18
ORDERINGS = {
    "oldest": F("pk").asc(),
    "strongest": F("strength").desc(nulls_last=True),
    "fittest": F("peak_fitness").desc(nulls_last=True),
    "longest": F("generation").desc(),
}


class RunFilter(django_filters.FilterSet):
    """The run list's query parameters."""

    q = django_filters.CharFilter(label="Search", method="search_runs", max_length=100)
    preset = django_filters.ChoiceFilter(label="Preset", empty_label="All presets")
    status = django_filters.ChoiceFilter(
        label="Status", choices=Run.Status.choices, empty_label="Any status"
    )
    sort = django_filters.ChoiceFilter(
        label="Order",
        method="sort_runs",
        choices=[(name, f"{name.capitalize()} first") for name in ORDERINGS],
        empty_label="Newest first",
    )

    def __init__(self, data: QueryDict, runs: QuerySet[Run]) -> None:
        super().__init__(data, runs)
        presets = runs.order_by("preset").values_list("preset", "preset").distinct()
        self.filters["preset"].extra["choices"] = list(presets)

    def search_runs(self, runs: QuerySet[Run], name: str, text: str) -> QuerySet[Run]:
        """Keep the runs whose name, preset or id matches every word of `text`."""
        for word in text.split():
            condition = Q(name__icontains=word) | Q(preset__icontains=word)
            if (digits := word.removeprefix("#")).isdecimal():
                condition |= Q(pk=int(digits))
            runs = runs.filter(condition)
        return runs

    def sort_runs(self, runs: QuerySet[Run], name: str, ordering: str) -> QuerySet[Run]:
        """Sort by one of `ORDERINGS`, and newest first among equals."""
        return runs.order_by(ORDERINGS[ordering], "-pk")


def filter_runs(request: HttpRequest) -> RunFilter:
    """Return the query string's filter over the runs that the visitor may see, newest first."""
    return RunFilter(request.GET, Run.objects.visible_to(request.user).order_by("-pk"))


def load_summaries(ids: list[int]) -> list[RunSummary]:
    """Return the runs' summaries in the order of `ids`, without those deleted meanwhile."""
    runs = Run.objects.defer("ancestor", "traceback", "settings").in_bulk(ids)
    return summarize_runs([runs[pk] for pk in ids if pk in runs])


class RunIdsField(forms.Field):
    """Cleans `?run=1&run=2` to a set of IDs."""

    widget = forms.MultipleHiddenInput

    def __init__(self, *, max_count: int, **options: Any) -> None:
        super().__init__(**options)
        self.max_count = max_count

    def to_python(self, value: list[str] | None) -> set[int]:
        ids = set(value or [])
        if len(ids) > self.max_count:
            raise forms.ValidationError(f"Choose at most {self.max_count} runs, not {len(ids)}.")
        for pk in ids:
            if not pk.isdecimal() or len(pk) > MAX_ID_DIGITS:
                raise forms.ValidationError(
                    f"A run is named by its number, as in ?run=1&run=2, not by {pk!r}."
                )
        return set(map(int, ids))


def load_runs(request: HttpRequest, ids: set[int]) -> list[Run]:
    """Return the runs, oldest first. Deleted and private ones are skipped, so URLs stay valid."""
    runs = Run.objects.visible_to(request.user).defer("ancestor", "traceback")
    return list(runs.filter(pk__in=ids).order_by("pk"))


class RunRowsForm(forms.Form):
    """The runs whose rows a list page refreshes."""

    run = RunIdsField(max_count=PAGE_SIZE)


@require_safe
def list_runs(request: HttpRequest) -> HttpResponse:
    """Render one page of the filtered run list."""
    run_filter = filter_runs(request)
    # Sorting only the ids keeps a large OFFSET cheap.
    ids = run_filter.qs.values_list("pk", flat=True)
    id_page = Paginator(ids, PAGE_SIZE).get_page(request.GET.get("page"))
    context: dict[str, Any] = {
        "form": run_filter.form,
        "page": id_page,
        "summaries": load_summaries(list(id_page)),
    }
    return render(request, "evolution/run_list.html", context)


@require_safe
def list_run_rows(request: HttpRequest) -> HttpResponse:
    """Render the current table rows of the requested runs."""
    form = RunRowsForm(request.GET)
    if not form.is_valid():
        return HttpResponse(form.errors.as_text(), content_type="text/plain", status=400)
    context = {"summaries": summarize_runs(load_runs(request, form.cleaned_data["run"]))}
    return render(request, "evolution/run_rows.html", context)
