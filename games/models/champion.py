"""The networks that people play against."""

import hashlib
import json
from typing import Any, Self

from django.conf import settings
from django.db import models

from games.base import Game
from games.registry import find_game, get_game

MAX_GAME_NAME_LENGTH = 50
MAX_CHAMPION_NAME_LENGTH = 100


def compute_network_fingerprint(document: dict[str, Any]) -> str:
    """Return a digest that ignores a network's origin, innovation numbers and disabled links."""
    neurons = sorted(
        (neuron["id"], neuron["transfer"], float(neuron["steepness"]), float(neuron["bias"]))
        for neuron in document["neurons"]
    )
    links = sorted(
        (link["source"], link["target"], link["recurrent"], float(link["weight"]))
        for link in document["links"]
        if link["enabled"]
    )
    text = json.dumps([document["task"], document["inputs"], neurons, links])
    return hashlib.sha256(text.encode()).hexdigest()


class NetworkCopy(models.Model):
    """An immutable copy of a network file, so that champions and matches outlive its source."""

    digest = models.CharField(primary_key=True, max_length=64)
    document = models.JSONField()

    def __str__(self) -> str:
        return self.digest[:12]

    @classmethod
    def from_document(cls, document: dict[str, Any]) -> Self:
        """Build an unsaved copy."""
        text = json.dumps(document, sort_keys=True)
        return cls(digest=hashlib.sha256(text.encode()).hexdigest(), document=document)

    @classmethod
    def store_document(cls, document: dict[str, Any]) -> Self:
        """Return the stored copy of `document`, creating it if there is none."""
        digest = cls.from_document(document).pk
        return cls.objects.get_or_create(pk=digest, defaults={"document": document})[0]

    def has_same_network(self, document: dict[str, Any]) -> bool:
        """Return whether `document` differs from this copy in nothing but its "origin"."""
        return bool(self.document | {"origin": None} == document | {"origin": None})


class Champion(models.Model):
    """An entry on the champions' leaderboard. Its network never changes."""

    class Source(models.TextChoices):
        BUNDLED = "bundled"
        RUN = "run"
        UPLOAD = "upload"
        # A reference player has no network, and cannot be played.
        REFERENCE = "reference"

    name = models.CharField(max_length=MAX_CHAMPION_NAME_LENGTH)
    game = models.CharField(max_length=MAX_GAME_NAME_LENGTH)
    source = models.CharField(max_length=10, choices=Source)
    # A bundled champion's level, or a reference player's name. Renaming does not change it.
    key = models.CharField(max_length=100, blank=True)
    run = models.ForeignKey(
        "evolution.Run", null=True, blank=True, on_delete=models.SET_NULL, related_name="+"
    )
    featured = models.BooleanField(default=False, help_text="Offer it on the Play page.")
    hidden = models.BooleanField(
        default=False, help_text="Keep it off the Play page and the leaderboard."
    )
    # Its run or bundled file has a newer network, in another row. It remains for its matches.
    superseded = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)

    network = models.ForeignKey(
        NetworkCopy, null=True, on_delete=models.PROTECT, related_name="champions"
    )
    # `compute_network_fingerprint` of its network. The leaderboard lists each one once.
    fingerprint = models.CharField(max_length=64, blank=True)
    neurons = models.PositiveIntegerField("hidden neurons", null=True)
    links = models.PositiveIntegerField(null=True)

    # Whoever started its run or uploaded it.
    owner = models.ForeignKey(
        settings.AUTH_USER_MODEL,
        null=True,
        blank=True,
        on_delete=models.SET_NULL,
        related_name="champions",
    )
    # The fields of its run's `Lineage`. Null where they are unknown.
    run_count = models.PositiveIntegerField(null=True)
    generation_count = models.PositiveBigIntegerField(null=True)
    evaluation_count = models.PositiveBigIntegerField(null=True)
    seconds = models.FloatField(null=True)
    descends_from_file = models.BooleanField(default=False)

    # The people's outcomes in counted matches against it, which `games.arena.records` maintains.
    person_win_count = models.IntegerField(default=0)
    person_draw_count = models.IntegerField(default=0)
    person_loss_count = models.IntegerField(default=0)

    # `Assessment.to_record`, and the two sort keys from it. All are null until it is evaluated.
    assessment = models.JSONField(null=True)
    strength = models.FloatField(null=True)
    tiebreak = models.FloatField(null=True)

    # In Elo points, for a game with ratings. Null until it has played another champion.
    rating = models.IntegerField(null=True)
    rating_deviation = models.IntegerField(null=True)
    # The games against champions that the rating was fitted to, and when it last changed.
    rating_game_count = models.PositiveIntegerField(default=0)
    rated_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["game", "key"],
                condition=~models.Q(key="") & models.Q(superseded=False),
                name="unique_current_champion_key",
            ),
            models.UniqueConstraint(
                fields=["run"],
                condition=models.Q(superseded=False),
                name="unique_current_champion_run",
            ),
        ]
        indexes = [
            models.Index(fields=["game", "-strength", "-tiebreak"]),
            models.Index(fields=["game", "fingerprint"], name="champion_fingerprints"),
            models.Index(
                fields=["game", "featured"],
                condition=models.Q(featured=True),
                name="featured_champions",
            ),
        ]

    def __str__(self) -> str:
        return self.name

    def get_game(self) -> Game:
        """Return the registered game that it plays."""
        return get_game(self.game)

    @property
    def depth(self) -> int:
        """The depth to which it searches."""
        game = find_game(self.game)
        return game.get_match_depth(self.key) if game else 1

    @property
    def public_owner_name(self) -> str:
        """Its owner's name, or "" if it has no owner or staff have hidden the name."""
        return self.owner.username if self.owner and not self.owner.hidden else ""

    @property
    def is_playable(self) -> bool:
        """Whether a new match can start against it."""
        return self.network_id is not None and not (self.hidden or self.superseded)
