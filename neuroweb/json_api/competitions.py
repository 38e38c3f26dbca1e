"""Competitions and their boards, as their pages show them."""

from datetime import datetime
from typing import Annotated, Any

from django.http import HttpRequest
from ninja import Query, Router
from pydantic import Field

from games.competitions.board import get_board
from games.competitions.views.lookups import get_competition_or_404
from games.models import Competition
from neuroweb.json_api.pagination import Page, PageQuery, paginate_rows
from neuroweb.json_api.schema import ResponseSchema, create_url_validator, read_attribute

router = Router(tags=["competitions"])


class CompetitionItem(ResponseSchema):
    """A competition's status and rules."""

    id: int = read_attribute("pk")
    title: str
    description: str
    status: Competition.Status
    deadline: datetime
    finished_at: datetime | None
    preset_title: str
    algorithm: str
    max_evaluations: int = Field(description="For each entry.")
    max_entries: int = Field(description="For each entrant.")
    settings: dict[str, Any] = Field(description="Every entry's defaults.")
    allowed_settings: list[str] = Field(description="Those that entrants may change.")
    metric_name: str = Field(description="What a validation score measures.")
    final_metric_name: str = Field(description="What a final score measures. Empty until then.")
    is_minimized: bool = Field(description="Whether lower scores are better.")
    page: Annotated[str, create_url_validator("competitions:competition")] = read_attribute("pk")


class EntrantItem(ResponseSchema):
    """An entrant and the entry that counts. Without one, the optional fields are null."""

    rank: int | None
    best_rank: int | None = Field(description="The best rank that is within noise.")
    worst_rank: int | None = Field(description="The worst rank that is within noise.")
    is_tied: bool
    name: str
    is_own: bool
    entry_count: int
    entry_number: int | None
    run: int | None = read_attribute(
        "run_id", description="Null if the visitor may not see the run."
    )
    score: float | None = Field(description="The validation score, until the status is finished.")
    interval: list[float] | None = Field(description="The score's 95% confidence interval.")
    validation_score: float | None
    neurons: int | None
    links: int | None
    evaluations: int | None
    error: str = Field(description="Why a final entry has no score.")


@router.get("/competitions/", response=Page[CompetitionItem])
def list_competitions(request: HttpRequest, query: Query[PageQuery]) -> dict[str, Any]:
    """List the competitions that the visitor may see, newest first."""
    return paginate_rows(
        request, query, Competition.objects.visible_to(request.user).order_by("-pk")
    )


@router.get("/competitions/{int:competition_id}/", response=CompetitionItem)
def get_competition(request: HttpRequest, competition_id: int) -> Competition:
    """Return a competition's status and rules."""
    return get_competition_or_404(request, competition_id)


@router.get("/competitions/{int:competition_id}/board/", response=Page[EntrantItem])
def list_entrants(
    request: HttpRequest, competition_id: int, query: Query[PageQuery]
) -> dict[str, Any]:
    """List the entrants, best first: live until the competition is finished, and then final."""
    competition = get_competition_or_404(request, competition_id)
    return paginate_rows(request, query, get_board(competition, request.user))
