"""A run's generations, paginated by number so that a client can follow a live run."""

from typing import Any

from django.http import HttpRequest
from ninja import Query, Router
from pydantic import Field

from evolution.runs.export import COLUMNS
from evolution.runs.scores import select_reported
from evolution.web.lookups import get_run_or_404
from neuroweb.json_api.pagination import Page, build_page_url
from neuroweb.json_api.schema import MAX_INTEGER, QuerySchema, ResponseSchema

MAX_LIMIT = 1000
SOURCES = COLUMNS | {"species_sizes": "species_sizes", "details": "details"}

router = Router(tags=["generations"])


class GenerationQuery(QuerySchema):
    limit: int = Field(MAX_LIMIT, ge=1, le=MAX_LIMIT, description="Items on a page.")
    after: int = Field(0, ge=0, le=MAX_INTEGER, description="Start after this generation.")


class GenerationItem(ResponseSchema):
    """The columns of the CSV export, then the data that only the charts show."""

    generation: int
    best_fitness: float | None
    mean_fitness: float | None
    species: int
    population: int
    fitness_spread: float | None
    strength: float
    neurons: int
    links: int
    mean_neurons: float
    mean_links: float
    threshold: float | None
    evaluations: int
    moves: int
    seconds: float
    species_sizes: list[list[int]] = Field(description="Pairs of a species' number and size.")
    details: dict[str, Any] = Field(description="Metrics of the algorithm and of the task.")


@router.get("/runs/{int:run_id}/generations/", response=Page[GenerationItem])
def list_generations(
    request: HttpRequest, run_id: int, query: Query[GenerationQuery]
) -> dict[str, Any]:
    """List a run's stored generations in order."""
    run = get_run_or_404(request, run_id)
    generations = run.generations.order_by("number")
    fields = [select_reported(run, source) for source in SOURCES.values()]
    later = generations.filter(number__gt=query.after).values_list(*fields)
    rows = list(later[: query.limit + 1])
    items = [dict(zip(SOURCES, row, strict=True)) for row in rows[: query.limit]]
    has_next = len(rows) > query.limit
    return {
        "count": generations.count(),
        "next": build_page_url(request, after=items[-1]["generation"]) if has_next else None,
        "items": items,
    }
