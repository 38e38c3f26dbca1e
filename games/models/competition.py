"""Competitions, their entrants and entries, and the final results."""

import secrets
from typing import Any

from django.conf import settings as site_settings
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.urls import reverse
from django.utils import timezone

from evolution.models import Dataset, Run, RunGroup
from evolution.models.permissions import can_view_all_runs

MAX_ENTRY_COUNT = 20
DELETED_ACCOUNT_NAME = "Deleted account"


def generate_join_token() -> str:
    """Return the secret part of a join link."""
    return secrets.token_hex(12)


class CompetitionQuerySet(models.QuerySet["Competition"]):
    def managed_by(self, user: Any) -> "CompetitionQuerySet":
        """Keep the user's own competitions, or all for staff who manage all runs."""
        if can_view_all_runs(user):
            return self.all()
        return self.filter(supervisor=user.pk) if user.pk else self.none()

    def visible_to(self, user: Any) -> "CompetitionQuerySet":
        """Exclude those on a table that the user may not see, unless they teach or have joined."""
        tables = Dataset.objects.visible_to(user).values("pk")
        condition = models.Q(dataset=None) | models.Q(dataset__in=tables)
        if user.pk:
            joined_ids = Entrant.objects.filter(user=user.pk).values("competition")
            condition |= models.Q(supervisor=user.pk) | models.Q(pk__in=joined_ids)
        return self.filter(condition)


class Competition(RunGroup):
    """One preset and budget for all entries, which are the group's runs."""

    class Status(models.TextChoices):
        OPEN = "open"
        EVALUATING = "evaluating"
        FINISHED = "finished"

    title = models.CharField(max_length=80)
    description = models.TextField(
        blank=True, max_length=5000, help_text="Optional. Shown to entrants as plain text."
    )
    preset = models.CharField(max_length=100)
    algorithm = models.CharField(max_length=40)
    # As of its creation, so that pages need not load the preset, and all entries get the same.
    preset_title = models.TextField()
    metric_name = models.TextField()
    is_minimized = models.BooleanField(default=False)
    settings = models.JSONField()
    # The two-player game whose round robin decides it. Blank: the task's test set does.
    game = models.CharField(max_length=50, blank=True)
    allowed_settings = models.JSONField(default=list)
    max_evaluations = models.PositiveBigIntegerField("evaluations for each entry")
    max_entries = models.PositiveSmallIntegerField(
        "entries for each entrant",
        default=3,
        validators=[MinValueValidator(1), MaxValueValidator(MAX_ENTRY_COUNT)],
    )
    join_token = models.CharField(max_length=24, unique=True, default=generate_join_token)
    # The idempotency key of the form submission that created it.
    submission_key = models.CharField(max_length=64, unique=True)

    # Drawn when the final entries are fixed, after the deadline.
    test_seed = models.PositiveBigIntegerField(null=True)
    # The version of the task behind the final scores.
    task_fingerprint = models.CharField(max_length=64, blank=True)
    # Set when it finishes. A round robin needs a two-player game and two final entries.
    has_round_robin = models.BooleanField(default=False)
    final_metric_name = models.TextField(blank=True)
    # The worker that evaluates it. The claim lasts as long as that worker's heartbeat.
    worker_id = models.UUIDField(null=True)
    next_step_at = models.DateTimeField(default=timezone.now)
    # For the teacher: why the final evaluation cannot continue at present.
    error_message = models.TextField(blank=True)
    finished_at = models.DateTimeField(null=True, db_index=True)

    objects = CompetitionQuerySet.as_manager()  # type: ignore[misc]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("competitions:competition", args=[self.pk])

    def get_join_url(self) -> str:
        """Return the path of the join link."""
        return reverse("competitions:join", args=[self.join_token])

    def is_managed_by(self, user: Any) -> bool:
        """Return whether the user is its teacher, or manages all runs."""
        return Competition.objects.managed_by(user).filter(pk=self.pk).exists()

    @property
    def status(self) -> Status:
        if self.finished_at:
            return self.Status.FINISHED
        return self.Status.OPEN if self.is_open else self.Status.EVALUATING


class Entrant(models.Model):
    """An account's membership of one competition. It outlives the account, without its name."""

    competition = models.ForeignKey(Competition, on_delete=models.CASCADE, related_name="entrants")
    user = models.ForeignKey(
        site_settings.AUTH_USER_MODEL, null=True, on_delete=models.SET_NULL, related_name="+"
    )
    # The number of the entry that they chose as final. Null: their best.
    chosen_number = models.PositiveSmallIntegerField(null=True)
    is_excluded = models.BooleanField(default=False)

    class Meta:
        default_permissions = ()
        constraints = [
            models.UniqueConstraint(fields=["competition", "user"], name="unique_entrant")
        ]

    def __str__(self) -> str:
        return str(self.user or DELETED_ACCOUNT_NAME)


class Entry(models.Model):
    """One of an entrant's attempts. It stays used if its run is deleted."""

    entrant = models.ForeignKey(Entrant, on_delete=models.CASCADE, related_name="entries")
    # From 1.
    number = models.PositiveSmallIntegerField()
    run = models.OneToOneField(Run, null=True, on_delete=models.SET_NULL, related_name="+")
    # The idempotency key of the form submission that started it.
    submission_key = models.CharField(max_length=64)

    class Meta:
        default_permissions = ()
        constraints = [
            models.UniqueConstraint(fields=["entrant", "number"], name="unique_entry_number")
        ]

    def __str__(self) -> str:
        return f"Entry {self.number}"


class FinalResult(models.Model):
    """A final entry as it stood at the deadline, and then its score. It outlives the run."""

    entrant = models.OneToOneField(Entrant, on_delete=models.CASCADE, related_name="result")
    entry_number = models.PositiveSmallIntegerField()
    run = models.ForeignKey(Run, null=True, on_delete=models.SET_NULL, related_name="+")
    neurons = models.PositiveIntegerField()
    links = models.PositiveIntegerField()
    evaluations = models.PositiveBigIntegerField()
    validation_score = models.FloatField()
    validation_interval = models.JSONField(null=True)
    is_evaluated = models.BooleanField(default=False)
    # Null until it is evaluated, and if the score is not finite.
    score = models.FloatField(null=True)
    # The 95% interval [lower, upper]. Null for an exact score.
    interval = models.JSONField(null=True)
    # The content of a network file. Last, so that SQLite reads the other columns quickly.
    document = models.JSONField()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"Result of entrant {self.entrant_id}"


class RoundRobinPairing(models.Model):
    """The games between two final entries. `first` has the first side in those of even index."""

    first = models.ForeignKey(
        FinalResult, on_delete=models.CASCADE, related_name="+", db_index=False
    )
    second = models.ForeignKey(FinalResult, on_delete=models.CASCADE, related_name="+")
    # For each game: the points of `first` (0, 0.5 or 1), and the list of actions.
    points = models.JSONField()
    actions = models.JSONField()

    class Meta:
        default_permissions = ()
        constraints = [
            models.UniqueConstraint(fields=["first", "second"], name="unique_round_robin_pairing")
        ]

    def __str__(self) -> str:
        return f"Pairing of results {self.first_id} and {self.second_id}"
