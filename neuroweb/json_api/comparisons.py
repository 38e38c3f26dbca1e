"""The comparison of runs, as its page shows it."""

from types import SimpleNamespace
from typing import TYPE_CHECKING, Annotated, Any, Literal

from django.http import Http404, HttpRequest
from ninja import Query, Router
from pydantic import Field

from evolution.web.comparison import compare_runs
from evolution.web.comparison.history import AXES, METRICS
from evolution.web.comparison.statistics import Verdict
from evolution.web.views.compare import MAX_BUDGET, MAX_RUNS
from evolution.web.views.run_list import load_runs
from neuroweb.json_api.guard import REQUEST_LIMIT
from neuroweb.json_api.schema import MAX_INTEGER, QuerySchema, ResponseSchema, read_attribute

router = Router(tags=["comparisons"])

if TYPE_CHECKING:
    Axis = str
    Metric = str
else:
    Axis = Literal[*AXES]
    Metric = Literal[*METRICS]


class ComparisonQuery(QuerySchema):
    run: list[Annotated[int, Field(ge=0, le=MAX_INTEGER)]] = Field(
        max_length=MAX_RUNS, description="A run's ID. Repeat it for each run."
    )
    x: Axis = Field("evaluations", description="The budget's unit. `number` is generations.")
    y: Metric = Field("strength", description="The metric of `quartiles`.")
    budget: float | None = Field(
        None, ge=0, le=MAX_BUDGET, description="The default is the most that every run covers."
    )


class MeanEstimate(ResponseSchema):
    value: float
    margin: float | None = Field(description="The half-width of the 95% confidence interval.")


class GroupDifference(ResponseSchema):
    """A group's mean score minus the first group's."""

    value: float
    p_value: float | None
    verdict: Verdict


class ComparedGroup(ResponseSchema):
    """Runs that differ only in their seed, and their results at the comparison's budget."""

    label: str = read_attribute("group.label")
    runs: list[int]
    settings: dict[str, Any] = read_attribute(
        "group.differences", description="The values in which the groups differ."
    )
    seed_count: int = read_attribute("result.seed_count")
    strength: MeanEstimate = read_attribute("result.test_score")
    difference: GroupDifference | None = read_attribute("result.difference")
    solved_count: int = read_attribute("result.solved_count")
    solution_cost: MeanEstimate | None = read_attribute(
        "result.solution_cost", description="The budget to solve it, if every seed did."
    )
    quartiles: list[list[float | None]] = Field(description="Three curves of `y` over `grid`.")


class RunComparison(ResponseSchema):
    """Groups of runs at an equal budget."""

    budget: float = read_attribute("comparison.budget")
    budget_unit: str = read_attribute("comparison.budget_unit")
    is_budget_clamped: bool = read_attribute("comparison.is_budget_clamped")
    metric_name: str = read_attribute("comparison.metric_name")
    omitted_runs: list[int] = Field(description="Missing, private or without a generation.")
    groups: list[ComparedGroup]
    grid: list[float] = Field(description="Budgets, ascending.")


@router.get("/comparisons/", response=RunComparison)
def get_comparison(request: HttpRequest, query: Query[ComparisonQuery]) -> SimpleNamespace:
    """Compare runs at an equal budget. Each run counts as a request for the rate limit."""
    ids = set(query.run)
    REQUEST_LIMIT.consume(request, len(ids))
    comparison = compare_runs(load_runs(request, ids), query.x, query.y, query.budget)
    if comparison is None:
        raise Http404(f"None of the runs {sorted(ids)} exists and has a generation.")
    groups = [
        SimpleNamespace(group=group, result=result, runs=[run.pk for run in group.runs], **curves)
        for (group, result), curves in zip(comparison.rows, comparison.chart["groups"], strict=True)
    ]
    omitted_ids = ids.difference(*(group.runs for group in groups))
    return SimpleNamespace(
        comparison=comparison,
        groups=groups,
        omitted_runs=sorted(omitted_ids),
        grid=comparison.chart["grid"],
    )
