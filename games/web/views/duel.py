"""A game between two champions, for anyone to watch."""

import secrets
import threading
from collections import defaultdict
from collections.abc import Sequence
from http import HTTPStatus
from typing import Any

from django import forms
from django.core.cache import cache
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.http import urlencode

from evolution.engine.errors import InputError
from evolution.web.rate_limits import ClientRateLimit, ClientRateLimitError, handle_rate_limit
from games.arena import duels, leaderboards, opponents
from games.models import Champion
from games.registry import find_game, get_games
from games.turn_based import TurnBasedGame

CACHE_SECONDS = 600
# Counts the games that are not in the cache.
DUEL_LIMIT = ClientRateLimit("games between champions", "120 per 5 minutes")
LOCK_TIMEOUT_SECONDS = 10
MAX_LISTED_CHAMPIONS = 50
SEED_COUNT = 1_000_000

# By game name. Spectators of a game use at most one core of a web process.
_locks: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)


class DuelForm(forms.Form):
    """The query string. A missing champion is one of the strongest, and a missing seed is drawn."""

    first = forms.ModelChoiceField(Champion.objects, required=False)
    second = forms.ModelChoiceField(Champion.objects, required=False)
    seed = forms.IntegerField(min_value=0, max_value=SEED_COUNT - 1, required=False)


@handle_rate_limit
def show_duel(request: HttpRequest) -> HttpResponse:
    """Play the game that the query string determines, and render its replay."""
    form, game_name = DuelForm(request.GET), request.GET.get("game")
    turn_based_games = (game for game in get_games() if isinstance(game, TurnBasedGame))
    game = find_game(game_name) if game_name else next(turn_based_games, None)
    if not isinstance(game, TurnBasedGame):
        raise Http404("There is no such game for two players.")
    if not form.is_valid():
        raise Http404("There is no such champion or seed.")
    playable = opponents.get_compatible_champions(game)
    listed = list(leaderboards.order_by_strength(playable)[:MAX_LISTED_CHAMPIONS])
    if not listed:
        return render(request, "games/duel.html", {"game": game})
    champions = [
        form.cleaned_data["first"] or listed[0],
        form.cleaned_data["second"] or listed[:2][-1],
    ]
    if any(not playable.contains(champion) for champion in champions):
        raise Http404("That champion is not there to be watched.")
    query = {"game": game.name, "first": champions[0].pk, "second": champions[1].pk}
    if (seed := form.cleaned_data["seed"]) is None:
        query["seed"] = secrets.randbelow(SEED_COUNT)
        return redirect(f"{request.path}?{urlencode(query)}")
    context = {
        "game": game,
        "side_fields": list(zip(("first", "second"), game.sides, champions, strict=True)),
        "champions": champions,
        "choices": list(dict.fromkeys(listed + champions)),
        "opening_move_count": duels.OPENING_MOVE_COUNT,
    }
    try:
        context["duel"] = _get_or_play_duel(request, game, champions, seed)
    except ClientRateLimitError:
        raise
    except InputError as error:
        context["error"] = error
        return render(request, "games/duel.html", context, status=HTTPStatus.CONFLICT)
    return render(request, "games/duel.html", context)


def _get_or_play_duel(
    request: HttpRequest, game: TurnBasedGame, champions: Sequence[Champion], seed: int
) -> dict[str, Any]:
    """Return the board's "frames", and the first side's "score"."""
    players = [(champion.network_id, champion.depth) for champion in champions]
    key = f"duel:{duels.derive_secret(game.name, game.rules_version, players, seed)}"
    duel: dict[str, Any] | None = cache.get(key)
    if duel is not None:
        return duel
    DUEL_LIMIT.consume(request)
    lock = _locks[game.name]
    if not lock.acquire(timeout=LOCK_TIMEOUT_SECONDS):
        raise ClientRateLimitError(DUEL_LIMIT.name, LOCK_TIMEOUT_SECONDS)
    try:
        positions = duels.play_duel(game, champions, duels.derive_secret(seed))
    finally:
        lock.release()
    duel = {
        "frames": [game.get_thumbnail_data(position) for position in positions],
        "score": duels.compute_first_side_score(game, positions[-1]),
    }
    cache.set(key, duel, CACHE_SECONDS)
    return duel
