"""A match's page: the board while it is open, and the replay afterwards."""

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.cache import cache_page, never_cache
from django.views.decorators.gzip import gzip_page

from evolution.web.rate_limits import ClientRateLimit, handle_rate_limit
from games.arena import leaderboards, matches, opponents, scoring
from games.arena.visitors import Visitor
from games.base import Position
from games.models import Match
from games.web.serializers import get_player_name, serialize_match

REPLAY_CACHE_SECONDS = 600
# Counts the actions of the replays that are not in the cache.
REPLAY_LIMIT = ClientRateLimit("replays", "500000 per 5 minutes")


@never_cache
def show_match(request: HttpRequest, key: str) -> HttpResponse:
    """Render a match. Only its player sees it while it is open."""
    queryset = Match.objects.select_related("champion", "user", "run")
    match = get_object_or_404(queryset, key=key)
    matches.close_if_obsolete(match)
    visitor = Visitor.from_session(request.user, request.session)
    is_own = visitor.owns(match)
    if not (is_own or match.is_closed):
        return render(request, "games/match/unfinished.html", {"match": match})
    game, own_matches = match.get_game(), visitor.get_matches()
    context = {
        "match": match,
        "game": game,
        "state": serialize_match(match, is_own=is_own),
        "is_own": is_own,
        "player_name": get_player_name(match, is_own),
        "other_side": next((side for side in game.sides if side != match.side), ""),
        "tally": leaderboards.count_outcomes_against_opponent(own_matches, match),
        "next_champion": match.champion and opponents.find_next_stronger(match.champion),
    }
    if is_own and match.ranked:
        context["unscored_reason"] = scoring.get_strategy(game).explain_unscored_match(
            match, own_matches
        )
    return render(request, f"{game.static_prefix}match.html", context)


@handle_rate_limit
@cache_page(REPLAY_CACHE_SECONDS)
@gzip_page
def get_replay(request: HttpRequest, key: str) -> HttpResponse:
    """Return a closed match's frames, each with the keys that differ from the previous position."""
    match = get_object_or_404(Match.objects.exclude(outcome=""), key=key)
    REPLAY_LIMIT.consume(request, cost=1 + len(match.actions) + len(match.opponent_actions))
    previous: Position = {}
    frames = []
    for position in matches.replay_match(match):
        frames.append({k: v for k, v in position.items() if k not in previous or v != previous[k]})
        previous = position
    return JsonResponse({"frames": frames}, json_dumps_params={"separators": (",", ":")})
