"""Scoring strategies: how closed matches become rows on a game's leaderboard of people."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, ClassVar

from django.db.models import F, QuerySet

from games.arena import user_ratings
from games.arena.leaderboards import get_period_keys
from games.arena.policies import get_player
from games.base import Game, Outcome, Position
from games.models import Champion, Match, Standing
from games.models.match import IS_COUNTED
from games.rating import MARGIN_DEVIATIONS
from games.registry import find_game

# The fields of a match that `record_matches` reads.
SCORING_FIELDS = ("game", "ranked", "exclusion_reason", "score", "moved_at")


class ScoringStrategy(ABC):
    """The rules of one game's leaderboard.

    Its templates are leaderboard.html and profile.html in templates/games/scoring/NAME/.
    """

    name: ClassVar[str]
    # The labels of its leaderboards, by the keys of `get_period_keys`.
    periods: ClassVar[dict[str, str]] = {Standing.ALL_TIME: "All time"}

    def __init__(self, game: Game) -> None:
        self.game = game

    @property
    def template_prefix(self) -> str:
        return f"games/scoring/{self.name}/"

    @abstractmethod
    def compute_score(self, match: Match, position: Position, outcome: Outcome) -> int:
        """Return `Match.score` for a match that closes in `position`."""

    @abstractmethod
    def update_standings(self, user_id: int, matches: Sequence[Match]) -> None:
        """Apply a user's newly closed ranked matches of this game, oldest first."""

    @abstractmethod
    def rebuild_standings(self, user_id: int) -> None:
        """Recompute a user's standings in this game from all their counted matches."""

    @abstractmethod
    def describe_standing(self, standing: Standing, match: Match) -> str:
        """Return the start of the sentence that tells a player their rank after `match`."""

    def explain_unscored_match(self, match: Match, own_matches: QuerySet[Match]) -> str:
        """Return why a ranked match cannot improve its player's standing, or "" if it can."""
        return ""

    def get_profile_context(self, own_matches: QuerySet[Match]) -> dict[str, Any]:
        """Return what its profile.html needs besides the standing."""
        return {}


class BestScoreStrategy(ScoringStrategy):
    """Ranks each person's highest `Game.get_score`: of all time, of the week and of the day."""

    name = "best_score"
    periods = {Standing.ALL_TIME: "All time", "week": "This week", "today": "Today"}

    def compute_score(self, match: Match, position: Position, outcome: Outcome) -> int:
        return self.game.get_score(position)

    def update_standings(self, user_id: int, matches: Sequence[Match]) -> None:
        for match in filter(lambda match: match.score, matches):
            fields = {"score": match.score, "reached_at": match.moved_at, "match": match}
            for period in get_period_keys(match.moved_at).values():
                standing, _ = Standing.objects.get_or_create(
                    user_id=user_id, game=match.game, period=period, defaults=fields
                )
                Standing.objects.filter(pk=standing.pk, score__lt=match.score).update(**fields)

    def rebuild_standings(self, user_id: int) -> None:
        identity = {"user_id": user_id, "game": self.game.name}
        scored = Match.objects.filter(IS_COUNTED, **identity, score__gt=0)
        worst_first = scored.order_by("score", "-moved_at").values_list("pk", "score", "moved_at")
        best_by_period = {
            period: {"match_id": pk, "score": score, "reached_at": moved_at}
            for pk, score, moved_at in worst_first
            for period in get_period_keys(moved_at).values()
        }
        Standing.objects.filter(**identity).delete()
        Standing.objects.bulk_create(
            Standing(**identity, period=period, **best) for period, best in best_by_period.items()
        )

    def describe_standing(self, standing: Standing, match: Match) -> str:
        if standing.match_id == match.pk:
            return "This is your best game"
        return f"Your best is {standing.score:,}"


class PointsStrategy(ScoringStrategy):
    """Sums a person's best result against each bundled level on each side.

    Points belong to the level, so they remain when a new network supersedes its champion.
    """

    name = "points"
    win_points = 3
    draw_points = 1

    @property
    def sides(self) -> Sequence[str]:
        return self.game.sides or ("",)

    @property
    def max_points(self) -> int:
        return self.win_points * len(self.sides) * len(self.game.bundled_levels)

    def compute_score(self, match: Match, position: Position, outcome: Outcome) -> int:
        if outcome is not Outcome.DRAW:
            return self.win_points if outcome is Outcome.WIN else 0
        opponent = get_player(match.network, match.depth)
        return (
            self.draw_points if self.game.can_be_beaten(opponent, match.side) else self.win_points
        )

    def update_standings(self, user_id: int, matches: Sequence[Match]) -> None:
        if any(match.score for match in matches):
            self.rebuild_standings(user_id)

    def rebuild_standings(self, user_id: int) -> None:
        own_matches = Match.objects.filter(user=user_id)
        best_matches = self._get_best_matches(own_matches).values()
        if not best_matches:
            Standing.objects.filter(user=user_id, game=self.game.name).delete()
            return
        latest = max(best_matches, key=lambda match: match.moved_at)
        # Open and unranked matches count too, or abandoning a lost position would be rewarded.
        attempted = self._filter_bundled(own_matches).filter(
            attempts__gt=0, created_at__lte=latest.moved_at
        )
        Standing.objects.update_or_create(
            user_id=user_id,
            game=self.game.name,
            period=Standing.ALL_TIME,
            defaults={
                "score": sum(match.score for match in best_matches),
                "match_count": attempted.count(),
                "reached_at": latest.moved_at,
                "match": latest,
            },
        )

    def describe_standing(self, standing: Standing, match: Match) -> str:
        return f"You have {standing.score} of {self.max_points} points"

    def explain_unscored_match(self, match: Match, own_matches: QuerySet[Match]) -> str:
        if not (match.champion and match.champion.source == Champion.Source.BUNDLED):
            return "No points: only the champions that come with Neuroweb give any."
        best = self._get_best_matches(own_matches).get((match.champion.key, match.side))
        if best and best != match and best.score == self.win_points:
            return f"No points: you already have all {best.score} for this opponent and side."
        return ""

    def get_profile_context(self, own_matches: QuerySet[Match]) -> dict[str, Any]:
        best_matches = self._get_best_matches(own_matches)
        current = Champion.objects.filter(game=self.game.name, superseded=False).exclude(key="")
        names = dict(current.values_list("key", "name"))
        return {
            "results": [
                (names[level], [best_matches.get((level, side)) for side in self.sides])
                for level in self.game.bundled_levels
                if level in names
            ]
        }

    def _filter_bundled(self, matches: QuerySet[Match]) -> QuerySet[Match]:
        return matches.filter(game=self.game.name, champion__source=Champion.Source.BUNDLED)

    def _get_best_matches(self, matches: QuerySet[Match]) -> dict[tuple[str, str], Match]:
        """Return the earliest match with the most points, by (level, side)."""
        worst_first = (
            self._filter_bundled(matches)
            .filter(IS_COUNTED, score__gt=0)
            .order_by("score", "-moved_at")
            .only("side", "key", "user", *SCORING_FIELDS)
            .annotate(level=F("champion__key"))
        )
        return {(match.level, match.side): match for match in worst_first}


class RatingStrategy(ScoringStrategy):
    """Ranks people by the lower bound of their rating, which is on the champions' scale."""

    name = "rating"
    max_matches_per_opponent = user_ratings.MAX_MATCHES_PER_OPPONENT

    def compute_score(self, match: Match, position: Position, outcome: Outcome) -> int:
        return 0

    def update_standings(self, user_id: int, matches: Sequence[Match]) -> None:
        self.rebuild_standings(user_id)

    def rebuild_standings(self, user_id: int) -> None:
        user_ratings.update_standing(user_id, self.game.name)

    def describe_standing(self, standing: Standing, match: Match) -> str:
        margin = MARGIN_DEVIATIONS * (standing.rating_deviation or 0)
        return f"Your rating is {standing.rating:,} ±{margin:,}"

    def explain_unscored_match(self, match: Match, own_matches: QuerySet[Match]) -> str:
        if not match.rated:
            return (
                "This game counts in the champion's record, but not in your rating. "
                "Only games that you start while signed in change that."
            )
        if match.champion and match.champion.rating is None:
            return "This game counts in your rating once its opponent has been rated."
        return ""


SCORING_STRATEGIES: dict[str, type[ScoringStrategy]] = {
    BestScoreStrategy.name: BestScoreStrategy,
    PointsStrategy.name: PointsStrategy,
    RatingStrategy.name: RatingStrategy,
}


def get_strategy(game: Game) -> ScoringStrategy:
    """Return the strategy that `game.scoring` names."""
    return SCORING_STRATEGIES[game.scoring](game)


def record_matches(user_id: int, closed_matches: Iterable[Match]) -> None:
    """Put a user's closed matches, oldest first, on the leaderboards. Call it in a transaction."""
    ranked_by_game = defaultdict(list)
    for match in closed_matches:
        if match.ranked and not match.is_excluded:
            ranked_by_game[match.game].append(match)
    for game_name, matches in ranked_by_game.items():
        if game := find_game(game_name):
            user_ratings.lock_standings(user_id)
            get_strategy(game).update_standings(user_id, matches)


def rebuild_standings(user_id: int, game_name: str) -> None:
    """Recompute a user's rows after a match was excluded or restored. Call it in a transaction."""
    if game := find_game(game_name):
        user_ratings.lock_standings(user_id)
        get_strategy(game).rebuild_standings(user_id)
