from django.db import models


class Worker(models.Model):
    """A worker's latest heartbeat, from which a queued run's status message is derived."""

    id = models.UUIDField(primary_key=True)
    seen_at = models.DateTimeField()
    # Public: why the worker cannot process runs at present. Blank if it can.
    error_message = models.CharField(max_length=300, blank=True)

    def __str__(self) -> str:
        return f"Worker {self.id}"
