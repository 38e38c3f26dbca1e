"""People's matches, and their rows on the leaderboards."""

import secrets

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone

from evolution.models import Run
from games.base import Game, Outcome
from games.models.champion import MAX_GAME_NAME_LENGTH
from games.registry import get_game_for_match

MAX_OPPONENT_NAME_LENGTH = 150
OUTCOME_LABELS = {Outcome.WIN.value: "Won", Outcome.DRAW.value: "Drew", Outcome.LOSS.value: "Lost"}


def generate_key() -> str:
    """Return a random identifier for a match's URL."""
    return secrets.token_hex(6)


def generate_secret() -> str:
    """Return 128 random bits in hexadecimal, for `draw_random_bits`."""
    return secrets.token_hex(16)


# A match that counts on the leaderboards once it is closed.
IS_COUNTED = models.Q(ranked=True, exclusion_reason="")
# An account's closed, ranked match that the agreement check has not reached.
IS_UNCHECKED = models.Q(is_checked=False, ranked=True, user__isnull=False) & ~models.Q(outcome="")


class Match(models.Model):
    """One person against one network. The secret and the actions determine every position."""

    key = models.CharField(max_length=12, unique=True, default=generate_key)
    game = models.CharField(max_length=MAX_GAME_NAME_LENGTH)
    side = models.CharField(max_length=30, blank=True)
    ranked = models.BooleanField()
    # Whether it counts in its user's rating. If so, it is a loss once it is no longer `ranked`.
    rated = models.BooleanField(default=False)

    # The owner is an account, or else the token in a guest's session.
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, null=True, on_delete=models.CASCADE, related_name="matches"
    )
    guest = models.CharField(max_length=32, blank=True, db_index=True)

    network = models.ForeignKey("NetworkCopy", on_delete=models.PROTECT, related_name="matches")
    # The depth to which the network searches.
    depth = models.PositiveSmallIntegerField(default=1)
    network_name = models.CharField(max_length=MAX_OPPONENT_NAME_LENGTH)
    champion = models.ForeignKey(
        "Champion", null=True, on_delete=models.SET_NULL, related_name="matches", db_index=False
    )
    # The champion's last rating, once it has been deleted.
    opponent_rating = models.IntegerField(null=True)
    opponent_deviation = models.IntegerField(null=True)
    # The run that evolved the network, and whether it had not yet ended when the match started.
    run = models.ForeignKey("evolution.Run", null=True, on_delete=models.SET_NULL, related_name="+")
    run_was_live = models.BooleanField(default=False)

    secret = models.CharField(max_length=32, default=generate_secret)
    # Lists of indices into `Game.actions`: the person's, and the network's.
    actions = models.JSONField(default=list)
    opponent_actions = models.JSONField(default=list)
    # Counts illegal moves too, because the browser numbers its moves without knowing the rules.
    attempts = models.PositiveIntegerField(default=0)
    # The current position, so that a move need not replay the earlier ones.
    position = models.JSONField()

    created_at = models.DateTimeField(default=timezone.now)
    # The time of the last attempt, or of closing.
    moved_at = models.DateTimeField(default=timezone.now)
    # Blank while the match is open.
    outcome = models.CharField(max_length=4, choices=OUTCOME_LABELS, blank=True)
    # Its value on the people's leaderboard, if it is ranked.
    score = models.PositiveIntegerField(default=0)

    # Whether the agreement check is done with it, and its `Agreement` with each strong champion
    # and depth. The agreements are null without any decision, and once staff have restored it.
    is_checked = models.BooleanField(default=False)
    agreements = models.JSONField(null=True)
    # Why it counts on no leaderboard, for its player and for staff. Blank unless it is excluded.
    exclusion_reason = models.TextField(blank=True)

    class Meta:
        verbose_name_plural = "matches"
        indexes = [
            models.Index(fields=["champion", "ranked", "outcome"]),
            models.Index(fields=["moved_at"], condition=models.Q(outcome=""), name="open_matches"),
            models.Index(fields=["user"], condition=models.Q(outcome=""), name="own_open_matches"),
            models.Index(
                fields=["user", "moved_at"],
                condition=~models.Q(outcome=""),
                name="own_closed_matches",
            ),
            models.Index(
                fields=["user", "game"], condition=models.Q(rated=True), name="own_rated_matches"
            ),
            models.Index(fields=["game", "id"], condition=IS_UNCHECKED, name="unchecked_matches"),
            models.Index(
                fields=["user", "game"],
                condition=~models.Q(exclusion_reason=""),
                name="own_excluded_matches",
            ),
        ]

    def __str__(self) -> str:
        return f"{self.get_game().title} against {self.opponent_name}"

    def get_absolute_url(self) -> str:
        return reverse("games:match", args=[self.key])

    def get_game(self) -> Game:
        """Return the game that is played, which is read-only if it is no longer registered."""
        return get_game_for_match(self.game, self.position)

    @property
    def opponent_name(self) -> str:
        return self.champion.name if self.champion else self.network_name

    @property
    def is_closed(self) -> bool:
        return bool(self.outcome)

    @property
    def is_excluded(self) -> bool:
        return bool(self.exclusion_reason)

    @property
    def followed_run(self) -> Run | None:
        """The opponent's run, if it is live now or was at the start.

        Its chart is shown beside the board, and a rematch takes its newest champion.
        """
        return self.run if self.run and (self.run_was_live or not self.run.has_ended) else None


class FinishedMatch(Match):
    """The admin's view of a match. Registering `Match` would make its page guard user deletion."""

    class Meta:
        proxy = True
        verbose_name = "finished game"
        default_permissions = ("change", "view")


class Standing(models.Model):
    """A person's row on one leaderboard. It is updated as matches close, so a page only sorts."""

    ALL_TIME = "all"

    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, on_delete=models.CASCADE, related_name="standings", db_index=False
    )
    game = models.CharField(max_length=MAX_GAME_NAME_LENGTH)
    # "all", an ISO week such as "2027-W01", or a day such as "2027-01-04".
    period = models.CharField(max_length=10)
    score = models.PositiveIntegerField()
    # The matches needed for the score. A tie goes to the lower count, then to the earlier time.
    match_count = models.PositiveIntegerField(default=1)
    reached_at = models.DateTimeField()
    # The match that completed the score.
    match = models.ForeignKey(Match, on_delete=models.CASCADE, related_name="+")
    # In Elo points, for a game with ratings. `score` is then the rating's lower bound.
    rating = models.IntegerField(null=True)
    rating_deviation = models.IntegerField(null=True)
    rated_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["user", "game", "period"], name="unique_user_standing")
        ]
        indexes = [
            models.Index(
                fields=["game", "period", "-score", "match_count", "reached_at", "user"],
                name="standing_rank_order",
            )
        ]

    def __str__(self) -> str:
        return f"{self.score:,} in {self.game}"
