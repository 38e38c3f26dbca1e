"""The games among champions from which their ratings are fitted."""

from django.db import models
from django.utils import timezone

from games.models.champion import Champion


class Pairing(models.Model):
    """Two games between two champions, from one opening and with each on both sides.

    Creating the row claims the work, so that only one process does it.
    """

    GAME_COUNT = 2

    # `first` has the lower primary key.
    first = models.ForeignKey(Champion, on_delete=models.CASCADE, related_name="+", db_index=False)
    second = models.ForeignKey(Champion, on_delete=models.CASCADE, related_name="+")
    # Selects the opening.
    index = models.PositiveIntegerField()
    # A digest of the rules and the search depths under which it was played.
    fingerprint = models.CharField(max_length=64)
    claimed_at = models.DateTimeField(default=timezone.now)
    # The wins plus half the draws of `first`. Null while it is played, and after a failure.
    points = models.FloatField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["first", "second", "index"], name="unique_pairing")
        ]

    def __str__(self) -> str:
        return f"{self.first} against {self.second}"
