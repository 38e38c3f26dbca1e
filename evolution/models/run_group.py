from django.conf import settings
from django.db import models
from django.db.models.functions import Now
from django.utils import timezone

from evolution.models.dataset import Dataset


class RunGroup(models.Model):
    """Runs that are compared under equal rules, such as the entries of a competition.

    Such a run never uses its task's test set, never exceeds its budget of evaluations, and stores
    nothing after the deadline. Until then, only its owner and the supervisor see it.
    """

    supervisor = models.ForeignKey(
        settings.AUTH_USER_MODEL, null=True, on_delete=models.SET_NULL, related_name="+"
    )
    deadline = models.DateTimeField(db_index=True)
    # The table that its runs use, which is kept even while there is no run.
    dataset = models.ForeignKey(
        Dataset, null=True, on_delete=models.PROTECT, related_name="run_groups"
    )

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"Run group {self.pk}"

    @property
    def is_open(self) -> bool:
        """Whether the deadline is in the future."""
        return timezone.now() < self.deadline


def get_closed_groups() -> models.QuerySet[RunGroup]:
    """Return the groups whose deadline has passed, by the database's clock."""
    return RunGroup.objects.filter(deadline__lte=Now())
