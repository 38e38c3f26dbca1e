"""Rating people by their matches, against the opponents' current ratings."""

from collections import Counter
from datetime import datetime, timedelta
from typing import Any

from django.contrib.auth import get_user_model
from django.db import connection, transaction
from django.db.models import Exists, F, Max, OuterRef, Q, QuerySet
from django.db.models.functions import Coalesce
from django.utils import timezone

from games.base import Outcome
from games.models import Champion, Match, Standing
from games.rating import Rating, RatingPosterior, estimate_rating

PRIOR_RATING = Rating(800, 350)
# Only the latest matches against each network count, so repeating a win adds nothing.
MAX_MATCHES_PER_OPPONENT = 10
# An open match counts as a loss after this long without a move, until it is finished.
IDLE_TIMEOUT = timedelta(minutes=10)
REFRESH_BATCH_SIZE = 200
OUTCOME_SCORES = {Outcome.WIN.value: 1.0, Outcome.DRAW.value: 0.5}


def get_counted_matches(matches: QuerySet[Match]) -> list[dict[str, Any]]:
    """Return those of one person's `matches` of one game that determine a rating, newest first.

    Each has its "pk", its opponent's "rating" and "deviation", and the person's "result".
    """
    last_closed_at = matches.exclude(outcome="").aggregate(time=Max("moved_at"))["time"]
    is_abandoned = Q(moved_at__lte=timezone.now() - IDLE_TIMEOUT)
    if last_closed_at:
        is_abandoned |= Q(created_at__lt=last_closed_at)
    is_decided = ~Q(outcome="") | Q(ranked=False) | (Q(attempts__gt=0) & is_abandoned)
    rows = _filter_rated_opponents(matches.filter(is_decided, exclusion_reason="")).order_by("-pk")
    match_counts: Counter[tuple[str, int]] = Counter()
    counted = []
    for row in rows.values("pk", "network", "depth", "ranked", "outcome", "rating", "deviation"):
        opponent = row["network"], row["depth"]
        match_counts[opponent] += 1
        if match_counts[opponent] <= MAX_MATCHES_PER_OPPONENT:
            result = OUTCOME_SCORES.get(row["outcome"], 0.0) if row["ranked"] else 0.0
            counted.append({**row, "result": result})
    return counted


def compute_posterior(counted_matches: list[dict[str, Any]]) -> RatingPosterior:
    """Return the rating that the result of `get_counted_matches` implies."""
    results = [(Rating(row["rating"], row["deviation"]), row["result"]) for row in counted_matches]
    return estimate_rating(results, PRIOR_RATING)


def lock_standings(user_id: int) -> None:
    """Serialize the transactions that change a user's standings, as those of two tabs."""
    if connection.features.has_select_for_update:
        users = get_user_model().objects.select_for_update(no_key=True)
        list(users.filter(pk=user_id).values("pk"))


@transaction.atomic
def update_standing(user_id: int, game_name: str) -> None:
    """Recompute a user's rating. The standing's `score` is its lower bound."""
    lock_standings(user_id)
    now = timezone.now()
    identity = {"user_id": user_id, "game": game_name, "period": Standing.ALL_TIME}
    counted = get_counted_matches(Match.objects.filter(user=user_id, game=game_name, rated=True))
    if not counted:
        Standing.objects.filter(**identity).delete()
        return
    posterior = compute_posterior(counted)
    fields = {
        "score": max(0, round(posterior.lower_bound)),
        "rating": round(posterior.value),
        "rating_deviation": round(posterior.deviation),
        "match_count": len(counted),
        "match_id": counted[0]["pk"],
        "rated_at": now,
    }
    Standing.objects.update_or_create(
        **identity, defaults=fields, create_defaults={**fields, "reached_at": now}
    )


def refresh_stale_standings() -> None:
    """Update standings that predate the champions' ratings, or the IDLE_TIMEOUT of a match.

    The work does not grow with the number of closed matches.
    """
    stale = list(_find_idle_players())
    rated_champions = Champion.objects.exclude(rated_at=None)
    for game_name, rated_at in rated_champions.values_list("game").annotate(Max("rated_at")):
        stale += [(pk, game_name) for pk in _find_outdated_players(game_name, rated_at)]
    for user_id, game_name in dict.fromkeys(stale):
        update_standing(user_id, game_name)


def preserve_opponent_rating(champion: Champion) -> None:
    """Copy the rating of a champion that is being deleted to its matches, so they still count."""
    champion.matches.update(
        opponent_rating=champion.rating, opponent_deviation=champion.rating_deviation
    )


def _filter_rated_opponents(matches: QuerySet[Match]) -> QuerySet[Any]:
    return matches.annotate(
        rating=Coalesce("champion__rating", "opponent_rating"),
        deviation=Coalesce("champion__rating_deviation", "opponent_deviation"),
    ).filter(rating__isnull=False)


def _find_idle_players() -> QuerySet[Any]:
    """Select the (user ID, game name) of open matches that have become a loss since the rating."""
    cutoff = timezone.now() - IDLE_TIMEOUT
    idle = Match.objects.filter(outcome="", moved_at__lte=cutoff, rated=True, attempts__gt=0)
    timed_out = _filter_rated_opponents(idle).annotate(timed_out_at=F("moved_at") + IDLE_TIMEOUT)
    current = Standing.objects.filter(
        user=OuterRef("user"), game=OuterRef("game"), rated_at__gte=OuterRef("timed_out_at")
    )
    stale: QuerySet[Any] = timed_out.filter(~Exists(current))
    return stale.values_list("user", "game")[:REFRESH_BATCH_SIZE]


def _find_outdated_players(game_name: str, rated_at: datetime) -> list[int]:
    """Return the IDs of users whose first opponent has been rated, or whose rating is older."""
    standings = Standing.objects.filter(game=game_name, period=Standing.ALL_TIME)
    decided = Match.objects.filter(
        ~Q(outcome="") | Q(ranked=False),
        user=OuterRef("pk"),
        game=game_name,
        rated=True,
        exclusion_reason="",
    )
    unrated = get_user_model().objects.exclude(pk__in=standings.values("user"))
    unrated_players = unrated.filter(Exists(_filter_rated_opponents(decided)))
    outdated = standings.filter(rated_at__lt=rated_at).order_by("rated_at")
    return [
        *unrated_players.values_list("pk", flat=True)[:REFRESH_BATCH_SIZE],
        *outdated.values_list("user", flat=True)[:REFRESH_BATCH_SIZE],
    ]
