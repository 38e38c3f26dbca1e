import json
from typing import Any

from django.conf import settings
from django.db import models
from django.utils import timezone

from evolution.models.permissions import can_view_all_runs


class DatasetQuerySet(models.QuerySet["Dataset"]):
    def visible_to(self, user: Any) -> "DatasetQuerySet":
        """Keep the public tables and the user's own, or all for staff who manage all runs."""
        if can_view_all_runs(user):
            return self.all()
        is_public = models.Q(is_private=False)
        return self.filter(is_public | models.Q(owner=user.pk) if user.pk else is_public)


class Dataset(models.Model):
    """A prepared table. Its content never changes, so its name identifies it in any process."""

    # Also the name of its preset and task, such as "csv:wine.csv@1a2b3c4d".
    name = models.CharField(max_length=100, unique=True)
    owner = models.ForeignKey(
        settings.AUTH_USER_MODEL, null=True, blank=True, on_delete=models.SET_NULL
    )
    # True for an upload. It stays private when its owner's account is deleted.
    is_private = models.BooleanField(default=False)
    # When it was last submitted.
    stored_at = models.DateTimeField(default=timezone.now)
    fingerprint = models.CharField(max_length=64)
    description = models.TextField()
    # `Preprocessing` as JSON text, so that the database cannot change its numbers' format.
    preprocessing = models.TextField()
    # `Splits.to_bytes()`. Last, so that SQLite reads the other columns without passing over it.
    splits = models.BinaryField()

    objects = DatasetQuerySet.as_manager()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.name

    @property
    def target_name(self) -> str:
        return str(json.loads(self.preprocessing)["target"]["name"])
