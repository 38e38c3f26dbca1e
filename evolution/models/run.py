from typing import Any

from django.conf import settings as site_settings
from django.contrib.auth.models import AnonymousUser
from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from evolution.engine.budget import Budget
from evolution.engine.preset import LOCAL_PREFIX
from evolution.models.dataset import Dataset
from evolution.models.permissions import can_view_all_runs
from evolution.models.run_group import RunGroup, get_closed_groups


class RunQuerySet(models.QuerySet["Run"]):
    def visible_to(self, user: Any) -> "RunQuerySet":
        """Keep the runs that the user may see. Every page, socket and download applies this.

        A run is hidden if its table is, since even a network reveals data, and while its group is
        open. A group's run is always visible to its owner and to the group's supervisor.
        """
        if can_view_all_runs(user):
            return self.all()
        condition = _build_shared_condition(Dataset.objects.visible_to(user))
        if user.pk:
            condition |= Q(owner=user.pk, group__isnull=False)
            condition |= Q(group__in=RunGroup.objects.filter(supervisor=user.pk))
        return self.filter(condition)

    def public(self) -> "RunQuerySet":
        """Keep the runs that every visitor may see."""
        return self.visible_to(AnonymousUser())


def _build_shared_condition(datasets: models.QuerySet[Dataset]) -> Q:
    # Negated, because SQLite takes "IS NULL" for selective, and would sort all runs to find one.
    hidden_datasets = Dataset.objects.exclude(pk__in=datasets)
    open_groups = RunGroup.objects.exclude(pk__in=get_closed_groups())
    return ~Q(dataset__in=hidden_datasets) & ~Q(group__in=open_groups)


class Run(models.Model):
    """A preset with settings, a seed and a budget, and its progress."""

    class Status(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        PAUSED = "paused"
        FINISHED = "finished"
        STOPPED = "stopped"
        FAILED = "failed"

    ACTIVE = (Status.QUEUED, Status.RUNNING)
    ENDED = (Status.FINISHED, Status.STOPPED, Status.FAILED)

    name = models.CharField(max_length=100, blank=True)
    # The setting that differs between the runs of a sweep, such as "population=50".
    variation = models.CharField(max_length=100, blank=True)
    owner = models.ForeignKey(
        site_settings.AUTH_USER_MODEL, null=True, blank=True, on_delete=models.SET_NULL
    )
    preset = models.CharField(max_length=100, db_index=True)
    task = models.CharField(max_length=100)
    dataset = models.ForeignKey(
        Dataset, null=True, blank=True, on_delete=models.PROTECT, related_name="runs"
    )
    group = models.ForeignKey(
        RunGroup, null=True, blank=True, on_delete=models.PROTECT, related_name="runs"
    )
    # The task's attributes when queued, so that pages need not load it. Blank in older runs.
    metric_name = models.TextField(blank=True)
    visualization = models.TextField(blank=True)
    # If so, every stored fitness and score is the negated value of the user's function.
    is_minimized = models.BooleanField(default=False)
    # The algorithm's registered name. Blank: the preset's own.
    algorithm = models.CharField(max_length=40, blank=True)
    # The task's {"inputs": [...], "outputs": [...]} names, and `Task.fingerprint`, when queued.
    task_signature = models.JSONField(null=True, blank=True)
    task_fingerprint = models.CharField(max_length=64, blank=True)
    # False if the task uses randomness that the seed does not control.
    is_reproducible = models.BooleanField(default=True)
    # Every resolved value, so that a preset may change without changing its past runs.
    settings = models.JSONField()
    seed = models.BigIntegerField()
    # The network file that the first population descends from.
    ancestor = models.JSONField(null=True, blank=True)
    # `compute_lineage` of the run that `ancestor` is from. Null if it is from a file, or absent.
    ancestor_lineage = models.JSONField(null=True, blank=True)
    max_generations = models.PositiveBigIntegerField(null=True, blank=True)
    max_seconds = models.FloatField(null=True, blank=True)
    max_evaluations = models.PositiveBigIntegerField(null=True, blank=True)
    version = models.CharField(max_length=40)
    # The idempotency key of the form submission that queued the run, and its index in the sweep.
    submission_key = models.CharField(max_length=64, blank=True)
    submission_index = models.PositiveSmallIntegerField(null=True, blank=True)

    status = models.CharField(max_length=10, choices=Status, default=Status.QUEUED, db_index=True)
    # Public: the run's current activity, what it waits for, or why it ended.
    message = models.CharField(max_length=300, blank=True)
    # A `StopReason` value. Blank unless the evolution loop ended or was interrupted.
    stop_reason = models.CharField(max_length=20, blank=True)
    # For staff only.
    traceback = models.TextField(blank=True)
    created_at = models.DateTimeField(auto_now_add=True)
    ended_at = models.DateTimeField(null=True, blank=True)

    # As of the last stored generation.
    generation = models.PositiveBigIntegerField(default=0)
    evaluations = models.PositiveBigIntegerField(default=0)
    moves = models.PositiveBigIntegerField(default=0)
    seconds = models.FloatField(default=0)
    best_fitness = models.FloatField(null=True, blank=True)
    # The maximum of `best_fitness` over all generations.
    peak_fitness = models.FloatField(null=True, blank=True)
    # The champion's test score.
    strength = models.FloatField(null=True, blank=True)
    solved = models.BooleanField(default=False)
    # The first generation whose champion solved the task, if known.
    solved_generation = models.PositiveBigIntegerField(null=True, blank=True)
    champion = models.ForeignKey(
        "Genome", null=True, blank=True, on_delete=models.SET_NULL, related_name="+"
    )
    # The maximum fitness in each of a few equal buckets of generations; None if none was finite.
    curve = models.JSONField(default=list, blank=True)

    # Only the token's holder may write. The lease expires unless the holder renews it.
    lease_token = models.UUIDField(null=True, blank=True)
    lease_renewed_at = models.DateTimeField(null=True, blank=True)
    # Lease holders that crashed since the run last made progress.
    crash_count = models.PositiveSmallIntegerField(default=0)
    queued_at = models.DateTimeField(default=timezone.now)

    objects = RunQuerySet.as_manager()

    class Meta:
        permissions = [("manage_runs", "Can control everyone's runs, with any budget")]
        constraints = [
            models.UniqueConstraint(
                fields=["submission_key", "submission_index"], name="unique_run_per_submission"
            )
        ]
        indexes = [
            models.Index(fields=["owner", "lease_renewed_at"], name="run_fair_share_index"),
            # Covers `visible_to` and the run list's search and sort keys, which then read no row.
            models.Index(
                fields=[
                    *("preset", "dataset", "group", "owner"),
                    *("name", "strength", "peak_fitness", "generation"),
                ],
                name="run_list_index",
            ),
        ]

    def __str__(self) -> str:
        label = self.name or f"{self.preset} #{self.pk}"
        return f"{label} ({self.variation})" if self.variation else label

    def get_absolute_url(self) -> str:
        return reverse("evolution:run", args=[self.pk])

    @property
    def budget(self) -> Budget:
        return Budget(self.max_generations, self.max_seconds, self.max_evaluations)

    @property
    def is_local(self) -> bool:
        """Whether only the script or notebook that started the run can evolve it."""
        return self.preset.startswith(LOCAL_PREFIX)

    @property
    def has_ended(self) -> bool:
        return self.status in self.ENDED
