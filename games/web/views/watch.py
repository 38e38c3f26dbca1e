"""A network playing alone: live, or as a few frames of a sample game."""

from django.core.cache import cache
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render

from evolution.engine.errors import InputError
from evolution.web.rate_limits import ClientRateLimit, handle_rate_limit
from games.arena.watching import SpectatorSession
from games.base import Position

SAMPLE_CACHE_SECONDS = 24 * 60 * 60
# Counts the sample games that are not in the cache.
SAMPLE_GAME_LIMIT = ClientRateLimit("game previews", "600 per 5 minutes")


def show_watch_page(request: HttpRequest, kind: str, pk: str) -> HttpResponse:
    """Render the page on which a champion or a genome plays alone."""
    spectator = _get_spectator_or_404(request, kind, pk)
    context = {
        "opponent": spectator.opponent,
        "game": spectator.game,
        "depths": spectator.depths,
        "kind": kind,
        "pk": pk,
    }
    return render(request, "games/watch.html", context)


@handle_rate_limit
def get_sample_frames(request: HttpRequest, kind: str, pk: str) -> HttpResponse:
    """Return frames of the network's sample game, which is cached by the network's digest."""
    spectator = _get_spectator_or_404(request, kind, pk)

    def play_sample_game() -> list[Position]:
        SAMPLE_GAME_LIMIT.consume(request)
        return spectator.sample_frames()

    key = f"sample-frames:{spectator.opponent.network.pk}"
    return JsonResponse({"boards": cache.get_or_set(key, play_sample_game, SAMPLE_CACHE_SECONDS)})


def _get_spectator_or_404(request: HttpRequest, kind: str, pk: str) -> SpectatorSession:
    try:
        return SpectatorSession(kind, pk, request.user)
    except InputError as error:
        raise Http404(error) from None
