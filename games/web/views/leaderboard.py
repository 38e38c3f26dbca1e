"""A game's leaderboards, and a person's profile."""

from typing import Any

from django.contrib.auth import get_user_model
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from games.arena import leaderboards, records, scoring
from games.arena.visitors import Visitor
from games.base import Game
from games.models import Champion, Match, Standing
from games.registry import find_game, get_games

PAGE_SIZE = 20
# What the rows of the people's table show.
STANDING_FIELDS = (
    *("score", "match_count", "rating", "rating_deviation", "user__username"),
    *("match__key", "match__outcome", "match__network_name", "match__champion__name"),
)


def show_leaderboard(request: HttpRequest) -> HttpResponse:
    """Render the people and the champions of the game in the query string."""
    game = find_game(request.GET.get("game", get_games()[0].name))
    if game is None:
        raise Http404("There is no such game.")
    strategy = scoring.get_strategy(game)
    has_periods = len(strategy.periods) > 1
    period = request.GET.get("period", Standing.ALL_TIME) if has_periods else Standing.ALL_TIME
    if period not in strategy.periods:
        raise Http404("There is no such period.")
    context = {
        "game": game,
        "games": get_games(),
        "strategy": strategy,
        "period": period,
        **_build_people_table(request, game, period),
        **_build_champions_table(request, game),
    }
    return render(request, "games/leaderboard/page.html", context)


def show_profile(request: HttpRequest, username: str) -> HttpResponse:
    """Render a person's standings, champions and matches. Only they see their open matches."""
    person = get_object_or_404(get_user_model().objects.filter_by_name(username))
    is_own = person == request.user
    if person.hidden and not (is_own or request.user.is_staff):
        raise Http404("There is no such player.")
    matches = Visitor(person.pk).get_matches().filter(attempts__gt=0)
    listed = matches if is_own else matches.exclude(outcome="")
    paginator = Paginator(listed.select_related("champion").order_by("-pk"), PAGE_SIZE)
    games = {game.name: game for game in get_games()}
    owned = leaderboards.get_owned_champions(person.pk).filter(game__in=list(games))
    champions_page = Paginator(owned, PAGE_SIZE).get_page(request.GET.get("champions"))
    context = {
        "person": person,
        "is_own": is_own,
        "page": paginator.get_page(request.GET.get("page")),
        "cards": [_build_profile_card(game, person.pk, matches) for game in games.values()],
        "champions_page": champions_page,
        "champions": [(champion, games[champion.game]) for champion in champions_page],
    }
    return render(request, "games/profile.html", context)


def _build_people_table(request: HttpRequest, game: Game, period: str) -> dict[str, Any]:
    """Return a page of (rank, standing, is_own), plus the visitor's row if it is not on it."""
    standings = leaderboards.get_standings(game.name, period)
    page = Paginator(standings.values_list("pk", flat=True), PAGE_SIZE).get_page(
        request.GET.get("page")
    )
    ranks = {pk: rank for rank, pk in enumerate(page, start=page.start_index())}
    own = standings.filter(user=request.user).first() if request.user.is_authenticated else None
    if own and own.pk not in ranks:
        ranks[own.pk] = leaderboards.get_rank(own, standings)
    # In a query of its own, or the join would be computed for every row that the offset skips.
    loaded = Standing.objects.select_related("user", "match__champion").only(*STANDING_FIELDS)
    rows = [(ranks[each.pk], each, each == own) for each in loaded.filter(pk__in=list(ranks))]
    own_matches = Visitor(request.user.pk).get_matches().filter(game=game.name)
    excluded = own_matches.exclude(exclusion_reason="").only("key")
    return {
        "people_page": page,
        "people": sorted(rows, key=lambda row: row[0]),
        "excluded_match": excluded.last(),
    }


def _build_champions_table(request: HttpRequest, game: Game) -> dict[str, Any]:
    # One query ranks and counts, and only the page's rows are loaded.
    ranked_ids = list(leaderboards.get_ranked_champions(game.name).values_list("pk", flat=True))
    page = Paginator(ranked_ids, PAGE_SIZE).get_page(request.GET.get("champions"))
    champions = Champion.objects.select_related("owner").in_bulk(page.object_list)
    rows = [
        (rank, champions[pk], records.get_record(champions[pk]))
        for rank, pk in enumerate(page, start=page.start_index())
        if pk in champions
    ]
    return {"champions_page": page, "champions": rows}


def _build_profile_card(game: Game, user_id: int, matches: QuerySet[Match]) -> dict[str, Any]:
    strategy = scoring.get_strategy(game)
    own_standings = Standing.objects.filter(user=user_id, period=Standing.ALL_TIME)
    standing = own_standings.filter(game=game.name).first()
    return {
        "game": game,
        "strategy": strategy,
        "standing": standing,
        "rank": standing and leaderboards.get_rank(standing, leaderboards.get_standings(game.name)),
        **strategy.get_profile_context(matches),
    }
