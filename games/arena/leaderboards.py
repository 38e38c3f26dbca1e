"""Queries for the leaderboards of people and of champions."""

from datetime import datetime
from functools import cache

from django.contrib.auth import get_user_model
from django.db.models import Case, Count, Exists, F, OuterRef, Q, QuerySet, Subquery, When
from django.utils import timezone

from games.arena.opponents import (
    exclude_incompatible,
    get_compatible_champions,
    get_featured_champions,
    get_playable_champions,
)
from games.base import Game, Outcome
from games.models import Champion, Match, Standing
from games.registry import find_game

# The champions that the Play page offers for a game in which none is featured.
FALLBACK_CHAMPION_COUNT = 3
# With fewer rating games, a champion that is not bundled is listed last, however lucky it was.
PROVISIONAL_GAME_COUNT = 20
# Among champions with one network, the leaderboard lists the lowest value, and then the earliest.
PRECEDENCE = Case(
    When(source=Champion.Source.BUNDLED, then=0), When(descends_from_file=False, then=1), default=2
)


def get_period_keys(time: datetime) -> dict[str, str]:
    """Return the `Standing.period` that contains `time`, for "all", "week" and "today"."""
    day = timezone.localdate(time)
    return {"all": Standing.ALL_TIME, "week": f"{day:%G-W%V}", "today": day.isoformat()}


def get_standings(game_name: str, period: str = "all") -> QuerySet[Standing]:
    """Return the visible users' standings, best first. `period` is a key of `get_period_keys`."""
    hidden_users = get_user_model().objects.filter(hidden=True)
    return (
        Standing.objects.filter(game=game_name, period=get_period_keys(timezone.now())[period])
        .exclude(user__in=hidden_users)
        .order_by("-score", "match_count", "reached_at", "user")
    )


def get_rank(standing: Standing, standings: QuerySet[Standing]) -> int:
    """Return the rank, from 1, that `standing` has in the result of `get_standings`."""
    same_count = Q(match_count=standing.match_count)
    is_ahead = (
        Q(score__gt=standing.score)
        | Q(match_count__lt=standing.match_count)
        | (same_count & Q(reached_at__lt=standing.reached_at))
        | (same_count & Q(reached_at=standing.reached_at, user__lt=standing.user_id))
    )
    return standings.filter(is_ahead, score__gte=standing.score).count() + 1


def order_by_strength(champions: QuerySet[Champion]) -> QuerySet[Champion]:
    """Sort descending by rating, and without a rating by the assessment."""
    is_established = Q(rating_game_count__gte=PROVISIONAL_GAME_COUNT) | Q(
        source=Champion.Source.BUNDLED, rating__isnull=False
    )
    keys = (F(name).desc(nulls_last=True) for name in ("rating", "strength", "tiebreak"))
    return champions.order_by(Case(When(is_established, then=0), default=1), *keys, "pk")


def get_offered_champions(game: Game) -> list[Champion]:
    """Return the featured champions, or else the strongest few. The weakest is first."""
    if featured := list(get_featured_champions(game.name)):
        return featured
    return list(order_by_strength(get_compatible_champions(game))[:FALLBACK_CHAMPION_COUNT])[::-1]


def get_ranked_champions(game_name: str) -> QuerySet[Champion]:
    """Return the listed champions and reference players that are measured, strongest first.

    Each network appears once.
    """
    return exclude_incompatible(_build_ranking_query().filter(game=game_name), find_game(game_name))


def get_owned_champions(user_id: int) -> QuerySet[Champion]:
    """Return a user's playable champions, newest first, with the "original_name" of a duplicate."""
    owned = get_playable_champions().filter(owner=user_id).alias(precedence=PRECEDENCE)
    originals = _select_originals().order_by(PRECEDENCE, "pk")
    return owned.annotate(original_name=Subquery(originals.values("name")[:1])).order_by("-pk")


def count_outcomes_against_opponent(matches: QuerySet[Match], match: Match) -> dict[str, int]:
    """Count the outcomes of those `matches` that have the same opponent as `match`.

    The passing champions of a live run count as one opponent.
    """
    if match.champion_id:
        same_opponent = matches.filter(champion=match.champion_id)
    elif match.run_id and match.run_was_live:
        same_opponent = matches.filter(run=match.run_id, run_was_live=True, champion=None)
    else:
        same_opponent = matches.filter(network=match.network_id)
    counts = dict(same_opponent.values_list("outcome").annotate(Count("pk")))
    return {outcome.value: counts.get(outcome.value, 0) for outcome in Outcome}


@cache
def _build_ranking_query() -> QuerySet[Champion]:
    """Cached, because building it takes longer than running it. Evaluate only its copies."""
    originals = _get_listed_champions().exclude(Exists(_select_originals()))
    return order_by_strength(originals).select_related("owner")


def _get_listed_champions() -> QuerySet[Champion]:
    visible = Champion.objects.filter(hidden=False, superseded=False)
    return visible.exclude(strength=None, rating=None).alias(precedence=PRECEDENCE)


def _select_originals() -> QuerySet[Champion]:
    """Select the listed champions with the outer query's network that take precedence over it."""
    same_network = _get_listed_champions().filter(
        ~Q(fingerprint=""), game=OuterRef("game"), fingerprint=OuterRef("fingerprint")
    )
    return same_network.filter(
        Q(precedence__lt=OuterRef("precedence"))
        | Q(precedence=OuterRef("precedence"), pk__lt=OuterRef("pk"))
    )
