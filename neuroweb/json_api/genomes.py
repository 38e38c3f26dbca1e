"""Stored networks, as the genome page shows them."""

from types import SimpleNamespace
from typing import Annotated, Any

from django.http import HttpRequest
from ninja import Query, Router
from pydantic import Field

from evolution.engine.fitness import restore_assessment_signs
from evolution.models import Genome, Run
from evolution.runs.export import build_genome_document
from evolution.web import genome_cache
from evolution.web.lookups import get_genome_or_404, get_run_or_404, get_visible_genomes
from neuroweb.json_api.pagination import Page, PageQuery, paginate_rows
from neuroweb.json_api.schema import (
    ResponseSchema,
    Score,
    ScoredSchema,
    create_url_validator,
    read_attribute,
)

router = Router(tags=["genomes"])


class GenomeAssessment(ResponseSchema):
    """A champion's result, as `assess --json` prints it."""

    strength: float
    summary: str
    interval: list[float] | None = Field(None, description="The 95% confidence interval.")
    figures: dict[str, float | None] = {}


class GenomeItem(ScoredSchema):
    """A stored network. Its ID means the same network for ever."""

    id: int = read_attribute("genome.pk")
    run: int = read_attribute("genome.run_id")
    generation: int = read_attribute("genome.generation")
    species: int | None = read_attribute("genome.species_number")
    fitness: Score = read_attribute("genome.fitness")
    neurons: int = read_attribute("genome.neurons", description="Hidden neurons.")
    links: int = read_attribute("genome.links", description="Enabled links.")
    is_champion: bool = read_attribute("genome.is_champion")
    assessment: GenomeAssessment | None
    page: Annotated[str, create_url_validator("evolution:genome")] = read_attribute("genome.pk")


class GenomeDetail(GenomeItem):
    """A stored network with its genes."""

    network: dict[str, Any] = Field(description="The content of its network file.")


@router.get("/runs/{int:run_id}/champions/", response=Page[GenomeItem])
def list_champions(request: HttpRequest, run_id: int, query: Query[PageQuery]) -> dict[str, Any]:
    """List a run's stored champions, oldest first."""
    run = get_run_or_404(request, run_id)
    champions = get_visible_genomes(request).filter(run=run, is_champion=True)
    rows = champions.select_related(None).order_by("generation")
    return paginate_rows(request, query, rows, lambda page: [_build_item(run, row) for row in page])


@router.get("/genomes/{int:genome_id}/", response=GenomeDetail)
def get_genome(request: HttpRequest, genome_id: int) -> SimpleNamespace:
    """Return a genome with its network."""
    genome = get_genome_or_404(request, genome_id)
    genome_cache.consume_quota(request, genome)
    return _build_item(genome.run, genome, network=build_genome_document(genome))


def _build_item(run: Run, genome: Genome, **fields: Any) -> SimpleNamespace:
    assessment = genome.assessment and restore_assessment_signs(genome.assessment, run.is_minimized)
    return SimpleNamespace(run=run, genome=genome, assessment=assessment, **fields)
