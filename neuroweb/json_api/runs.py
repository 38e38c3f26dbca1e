"""Runs, as the run list and the run page show them."""

from datetime import datetime
from types import SimpleNamespace
from typing import TYPE_CHECKING, Annotated, Any, Literal

from django.http import HttpRequest
from ninja import Query, Router
from pydantic import BeforeValidator, Field

from evolution.models import Run
from evolution.runs.export import build_reproduce_command
from evolution.web.lookups import get_run_or_404
from evolution.web.summary import find_preset, get_metric_name, summarize_runs
from evolution.web.views.run_list import ORDERINGS, filter_runs, load_summaries
from neuroweb.json_api.pagination import Page, PageQuery, paginate_rows
from neuroweb.json_api.schema import (
    ResponseSchema,
    Score,
    ScoredSchema,
    create_url_validator,
    read_attribute,
)

router = Router(tags=["runs"])

if TYPE_CHECKING:
    Ordering = str
else:
    Ordering = Literal[*ORDERINGS]


class RunQuery(PageQuery):
    q: str = Field("", max_length=100, description="Words in the name or preset, or an ID.")
    preset: str = Field("", description="A preset's name.")
    status: Run.Status | None = None
    sort: Ordering | None = Field(None, description="The default is newest first.")


class RunBudget(ResponseSchema):
    """The limits that end a run. Null is no limit."""

    generations: int | None
    seconds: float | None
    evaluations: int | None


class RunItem(ScoredSchema):
    """A run, as of its last stored generation."""

    id: int = read_attribute("run.pk")
    name: Annotated[str, BeforeValidator(str)] = read_attribute("run")
    preset: str = read_attribute("run.preset")
    seed: int = read_attribute("run.seed")
    status: str
    message: str = Field(description="What the run does or waits for, or why it ended.")
    has_ended: bool = read_attribute("run.has_ended")
    created_at: datetime = read_attribute("run.created_at")
    budget: RunBudget = read_attribute("run.budget")
    generations: int = read_attribute("run.generation")
    evaluations: int = read_attribute("run.evaluations")
    seconds: float = read_attribute("run.seconds")
    best_fitness: Score = read_attribute("run.best_fitness", description="Most recent.")
    peak_fitness: Score = read_attribute("run.peak_fitness", description="Of all generations.")
    strength: Score = read_attribute("run.strength", description="The champion's score.")
    metric_name: str = Field(description="What `strength` measures.")
    solved: bool = read_attribute("run.solved")
    result: str = Field(description="The champion's assessment, as a sentence.")
    champion: int | None = read_attribute("run.champion_id", description="A genome's ID.")
    page: Annotated[str, create_url_validator("evolution:run")] = read_attribute("run.pk")


class RunDetail(RunItem):
    """A run with all that determines its results."""

    algorithm: str
    settings: dict[str, Any] = read_attribute("run.settings")
    version: str = read_attribute("run.version", description="The Neuroweb version that queued it.")
    is_reproducible: bool = read_attribute("run.is_reproducible")
    command: str | None = Field(description="Repeats the run. Null if its preset is unavailable.")


@router.get("/runs/", response=Page[RunItem])
def list_runs(request: HttpRequest, query: Query[RunQuery]) -> dict[str, Any]:
    """List the runs that the visitor may see."""
    run_filter = filter_runs(request)
    # The filter rejects a preset that no visible run has.
    runs = run_filter.qs if run_filter.is_valid() else run_filter.qs.none()
    return paginate_rows(request, query, runs.values_list("pk", flat=True), load_summaries)


@router.get("/runs/{int:run_id}/", response=RunDetail)
def get_run(request: HttpRequest, run_id: int) -> SimpleNamespace:
    """Return a run with its settings."""
    run = get_run_or_404(request, run_id)
    preset = find_preset(run)
    summary = summarize_runs([run])[0]
    return SimpleNamespace(
        **vars(summary),
        metric_name=get_metric_name(run),
        algorithm=preset.algorithm.name if preset else run.algorithm,
        command=build_reproduce_command(run) if preset else None,
    )
