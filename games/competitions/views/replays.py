"""The games of a finished round robin: one entrant's list, and a replay."""

from http import HTTPStatus
from typing import Any

from django.core.paginator import Paginator
from django.db.models import Q
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_safe

from evolution.engine.errors import InputError
from evolution.web.rate_limits import ClientRateLimit, handle_rate_limit
from games.competitions import round_robin
from games.competitions.board import BoardRow, get_board
from games.competitions.views.lookups import get_competition_or_404
from games.models import Competition, RoundRobinPairing
from games.registry import get_game
from games.turn_based import TurnBasedGame

OPPONENTS_PER_PAGE = 50
OUTCOME_NAMES = {0: "loss", 0.5: "draw", 1: "win"}
# A user's game is replayed through its rules, in a child process.
REPLAY_LIMIT = ClientRateLimit("replays", "1200 per 5 minutes")


@require_safe
def list_games(request: HttpRequest, pk: int, result_id: int) -> HttpResponse:
    """Render one final entry's games against each opponent, in the order of the board."""
    competition = get_competition_or_404(request, pk)
    rows = _get_rows_by_result_id(request, competition)
    if (row := rows.pop(result_id, None)) is None:
        raise Http404("There is no such result.")
    page = Paginator(list(rows.values()), OPPONENTS_PER_PAGE).get_page(request.GET.get("page"))
    ids = [opponent.result_id for opponent in page]
    pairings = RoundRobinPairing.objects.defer("actions").filter(
        Q(first=result_id, second__in=ids) | Q(second=result_id, first__in=ids)
    )
    records = {}
    for pairing in pairings:
        is_first = pairing.first_id == result_id
        points = [each if is_first else 1 - each for each in pairing.points]
        records[pairing.second_id if is_first else pairing.first_id] = {
            "pairing_id": pairing.pk,
            "points": sum(points),
            "outcomes": [OUTCOME_NAMES[each] for each in points],
        }
    opponents = [(each, records[each.result_id]) for each in page if each.result_id in records]
    context = {"competition": competition, "row": row, "page": page, "opponents": opponents}
    return render(request, "competitions/games.html", context)


@require_safe
@handle_rate_limit
def show_game(request: HttpRequest, pk: int, pairing_id: int, index: int) -> HttpResponse:
    """Render the replay of one stored game."""
    competition = get_competition_or_404(request, pk)
    rows = _get_rows_by_result_id(request, competition)
    pairing = get_object_or_404(round_robin.get_pairings(competition), pk=pairing_id)
    if index >= len(pairing.points):
        raise Http404("There is no such game.")
    REPLAY_LIMIT.consume(request)
    players = [rows[pairing.first_id], rows[pairing.second_id]][:: -1 if index % 2 else 1]
    context: dict[str, Any] = {"competition": competition, "players": players}
    try:
        game = get_game(competition.game)
        assert isinstance(game, TurnBasedGame)
        positions = round_robin.replay_game(game.get_duel_game(), pairing, index)
    except InputError as error:
        context["error"] = error
        return render(request, "competitions/replay.html", context, status=HTTPStatus.CONFLICT)
    context |= {
        "game": game,
        "frames": [game.get_thumbnail_data(position) for position in positions],
        "score": round_robin.get_first_side_score(pairing, index),
    }
    return render(request, "competitions/replay.html", context)


def _get_rows_by_result_id(request: HttpRequest, competition: Competition) -> dict[int, BoardRow]:
    if not competition.has_round_robin:
        raise Http404("This competition has no finished round robin.")
    return {row.result_id: row for row in get_board(competition, request.user) if row.result_id}
