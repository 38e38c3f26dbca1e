from django.db import models
from django.utils import timezone


class Episode(models.Model):
    """A request to record a genome's episode, and then its result."""

    class Status(models.TextChoices):
        PENDING = "pending"
        READY = "ready"
        FAILED = "failed"

    # Without constraints, a request that races with a deletion cannot fail a run's transaction.
    genome = models.OneToOneField(
        "Genome", primary_key=True, on_delete=models.CASCADE, db_constraint=False
    )
    # The worker that has claimed it. The claim lasts as long as that worker's heartbeat.
    worker = models.ForeignKey(
        "Worker", null=True, on_delete=models.SET_NULL, related_name="+", db_constraint=False
    )
    status = models.CharField(max_length=10, choices=Status, default=Status.PENDING, db_index=True)
    requested_at = models.DateTimeField(default=timezone.now)
    # The version of the task file at the time of the request. Blank for other tasks.
    task_fingerprint = models.CharField(max_length=64, blank=True)
    # Public: why it failed.
    message = models.CharField(max_length=300, blank=True)
    # True if a script recorded it, so that no worker could record it again.
    is_from_script = models.BooleanField(default=False)
    # Its approximate size in bytes, which counts toward the storage limit of all episodes.
    size = models.PositiveIntegerField(default=0)
    # `Recording.to_json()`. It is the last column, so that SQLite reads the others quickly.
    recording = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"Episode of genome {self.pk}"
