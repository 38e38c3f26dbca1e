"""A run's species, as its species pages show them."""

from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Query, Router
from pydantic import Field

from evolution.models import Run, Species
from evolution.web.lookups import get_run_or_404
from evolution.web.summary import get_latest_species_sizes, pair_species_with_sizes
from evolution.web.views.species import get_ranked_species
from neuroweb.json_api.pagination import Page, PageQuery, paginate_rows
from neuroweb.json_api.schema import Score, ScoredSchema, read_attribute

router = Router(tags=["species"])


class SpeciesItem(ScoredSchema):
    """A species, whose number is unique in its run."""

    number: int = read_attribute("species.number")
    created_generation: int = read_attribute("species.created_generation")
    extinct_generation: int | None = read_attribute(
        "species.extinct", description="The first generation without it."
    )
    size: int = Field(description="In the last stored generation.")
    peak_size: int = read_attribute("species.peak_size")
    best_fitness: Score = read_attribute("species.best_fitness")
    best_genome: int | None = read_attribute("species.best_id", description="Null if not retained.")


@router.get("/runs/{int:run_id}/species/", response=Page[SpeciesItem])
def list_species(request: HttpRequest, run_id: int, query: Query[PageQuery]) -> dict[str, Any]:
    """List a run's species, by descending best fitness."""
    run = get_run_or_404(request, run_id)
    return paginate_rows(
        request, query, get_ranked_species(run), lambda rows: _build_items(run, rows)
    )


@router.get("/runs/{int:run_id}/species/{int:number}/", response=SpeciesItem)
def get_species(request: HttpRequest, run_id: int, number: int) -> SimpleNamespace:
    """Return one species of a run."""
    run = get_run_or_404(request, run_id)
    return _build_items(run, [get_object_or_404(run.species, number=number)])[0]


def _build_items(run: Run, rows: Sequence[Species]) -> list[SimpleNamespace]:
    pairs = pair_species_with_sizes(rows, get_latest_species_sizes(run))
    return [SimpleNamespace(run=run, species=species, size=size) for species, size in pairs]
