"""The list of competitions, a competition's page with its live panels, and its CSV file."""

from typing import Any
from urllib.parse import urljoin

from django.conf import settings
from django.core.paginator import Paginator
from django.db.models import Count, Exists, OuterRef, Q
from django.db.models.functions import Now
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.http.request import split_domain_port
from django.shortcuts import render
from django.template.loader import render_to_string
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from evolution.runs.field_specs import format_cli_value
from evolution.runs.scheduler.status import get_live_workers
from evolution.web.downloads import build_download
from evolution.web.summary import summarize_runs
from games.competitions import board, export
from games.competitions.entries import find_entrant
from games.competitions.final_entries import select_final_entries
from games.competitions.finals import get_progress
from games.competitions.views.lookups import get_competition_or_404
from games.models import Competition, Entrant

COMPETITIONS_PER_PAGE = 12
ROWS_PER_PAGE = 50
LOOPBACK_HOSTS = ("localhost", "127.0.0.1", "[::1]")
# The polls of all entrants together. A larger class polls less often.
MAX_POLLS_PER_SECOND = 10


@require_safe
def list_competitions(request: HttpRequest) -> HttpResponse:
    """Render the competitions, open and joined ones first, and the first one's live board."""
    memberships = Entrant.objects.filter(competition=OuterRef("pk"), user=request.user.pk or 0)
    competitions = Competition.objects.visible_to(request.user).annotate(
        has_joined=Exists(memberships), is_past=Q(deadline__lte=Now())
    )
    ordered = competitions.order_by("is_past", "-has_joined", "-deadline", "-pk")
    page = Paginator(ordered, COMPETITIONS_PER_PAGE).get_page(request.GET.get("page"))
    entrants = Entrant.objects.filter(competition__in=[each.pk for each in page], is_excluded=False)
    counts = dict(entrants.values_list("competition").annotate(Count("pk")))
    context = {"page": page, "cards": [(each, counts.get(each.pk, 0)) for each in page]}
    if page and page.number == 1:
        context |= _build_board_context(request, page[0], board.compute_standings(page[0]))
    return render(request, "competitions/list.html", context)


@require_safe
def show_competition(request: HttpRequest, pk: int) -> HttpResponse:
    """Render the board, the rules, and the visitor's entries or the teacher's controls."""
    competition = get_competition_or_404(request, pk)
    context = _build_board_context(request, competition, board.compute_standings(competition))
    context |= _build_entries_context(request, competition)
    context["fixed_settings"] = {
        name: format_cli_value(value)
        for name, value in sorted(competition.settings.items())
        if name not in competition.allowed_settings
    }
    if context["is_teacher"]:
        context |= _build_join_context(request, competition)
    return render(request, "competitions/page.html", context)


@require_safe
@never_cache
def get_panels(request: HttpRequest, pk: int) -> HttpResponse:
    """Return the status, the deadline, and the HTML of each element with a `data-panel`."""
    competition = get_competition_or_404(request, pk)
    context = _build_board_context(request, competition, board.get_cached_standings(competition))
    context |= _build_entries_context(request, competition)
    names = ["board", "entries"] if context["entrant"] else ["board"]
    panels = {
        name: render_to_string(f"competitions/{name}.html", context, request) for name in names
    }
    state = {"status": competition.status, "deadline": competition.deadline.isoformat()}
    return JsonResponse({**state, "poll_seconds": context["poll_seconds"], "panels": panels})


@require_safe
def download_results(request: HttpRequest, pk: int) -> HttpResponse:
    """Return the whole board as a CSV file."""
    competition = get_competition_or_404(request, pk)
    text = export.format_results_csv(competition, board.get_board(competition, request.user))
    return build_download(f"competition-{pk}-results.csv", "text/csv", text)


def _build_board_context(
    request: HttpRequest, competition: Competition, standings: board.Standings
) -> dict[str, Any]:
    """The visitor's own row is shown on every page."""
    page = Paginator(standings.rows, ROWS_PER_PAGE).get_page(request.GET.get("page"))
    rows, user_id = list(page), request.user.pk
    if user_id:
        own = (row for row in standings.rows if standings.user_ids[row.entrant_id] == user_id)
        rows += [row for row in own if row not in rows]
    context = {
        "competition": competition,
        "board_page": page,
        "rows": board.adapt_rows(competition, standings, rows, request.user),
        "is_teacher": competition.is_managed_by(request.user),
        "poll_seconds": max(board.CACHE_SECONDS, len(standings.rows) // MAX_POLLS_PER_SECOND),
    }
    if competition.status == Competition.Status.EVALUATING:
        context |= {
            "progress": get_progress(competition),
            "has_worker": get_live_workers().exists(),
        }
    return context


def _build_join_context(request: HttpRequest, competition: Competition) -> dict[str, Any]:
    """A teacher at the server itself gets its network address, which students can open."""
    path = competition.get_join_url()
    is_local = split_domain_port(request.get_host())[0] in LOOPBACK_HOSTS
    if is_local and settings.NEUROWEB_NETWORK_URLS:
        return {"join_url": urljoin(settings.NEUROWEB_NETWORK_URLS[0], path)}
    return {"join_url": request.build_absolute_uri(path), "is_join_url_local": is_local}


def _build_entries_context(request: HttpRequest, competition: Competition) -> dict[str, Any]:
    if (entrant := find_entrant(competition, request.user)) is None:
        return {"entrant": None}
    entries = list(entrant.entries.select_related("run").order_by("number"))
    runs = [entry.run for entry in entries if entry.run]
    summaries = {summary.run.pk: summary for summary in summarize_runs(runs)}
    final = select_final_entries(competition.entrants.filter(pk=entrant.pk)).get(entrant.pk)
    final_number = final and final.number
    if result := getattr(entrant, "result", None):
        final_number = result.entry_number
    return {
        "entrant": entrant,
        "entries": [(entry, summaries.get(entry.run_id or 0)) for entry in entries],
        "final_number": final_number,
        "remaining_count": competition.max_entries - len(entries),
    }
