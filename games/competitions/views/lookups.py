"""Finds the competition that a request names, and the visitor's role in it."""

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest
from django.shortcuts import get_object_or_404

from games.competitions.entries import find_entrant
from games.models import Competition, Entrant


def get_competition_or_404(request: HttpRequest, pk: int) -> Competition:
    """Return the competition, if the visitor may see it."""
    # `pk` is a relation here, and Django checks only the range of `id` before SQLite overflows.
    return get_object_or_404(Competition.objects.visible_to(request.user), id=pk)


def get_entrant_or_403(request: HttpRequest, pk: int) -> Entrant:
    """Return the visitor's membership of the competition."""
    if entrant := find_entrant(get_competition_or_404(request, pk), request.user):
        return entrant
    raise PermissionDenied("Open the join link from your teacher first.")


def get_managed_competition_or_403(request: HttpRequest, pk: int) -> Competition:
    """Return the competition, if the visitor is its teacher."""
    if (competition := get_competition_or_404(request, pk)).is_managed_by(request.user):
        return competition
    raise PermissionDenied("Only the competition's teacher may do that.")
