"""A lease is the exclusive right to write a run.

It is a token in the run's row. Every write is conditional on the token, so a holder that froze and
was replaced, or whose run was paused, stopped or deleted, can change nothing. Neither can one
whose run's group has passed its deadline.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.db.models.functions import Now
from django.utils import timezone

from evolution.engine.budget import StopReason
from evolution.models import Run
from evolution.models.run_group import get_closed_groups

MAX_MESSAGE_LENGTH = 300


class LeaseLostError(Exception):
    """The run's row no longer has this lease's token."""


class Lease:
    """One holder's access to a run."""

    def __init__(self, run: Run, token: UUID) -> None:
        self.run = run
        self._token = token
        self._is_lost = False

    def renew(self) -> None:
        """Extend the lease, or record that it is lost."""
        if not self._filter_by_token().update(lease_renewed_at=Now()):
            self._is_lost = True

    def check(self) -> None:
        """Raise `LeaseLostError` if the last renewal failed. This makes no query."""
        if self._is_lost:
            raise LeaseLostError

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Open a transaction that locks the run's row, so the lease holds until the commit."""
        with transaction.atomic():
            self.renew()
            self.check()
            yield

    def update(self, **fields: object) -> None:
        """Set fields of the run, in the database and in `run`, or raise `LeaseLostError`."""
        if not self._filter_by_token().update(**fields):
            raise LeaseLostError
        for name, value in fields.items():
            setattr(self.run, name, value)

    def release(
        self,
        status: Run.Status = Run.Status.QUEUED,
        message: str = "",
        stop_reason: StopReason | None = None,
    ) -> None:
        """Give up the run with this status. A lost lease changes nothing."""
        self._is_lost = True
        self._filter_by_token().update(**build_release_fields(status, message, stop_reason))

    def _filter_by_token(self) -> QuerySet[Run]:
        row = Run.objects.filter(pk=self.run.pk, lease_token=self._token)
        return row.exclude(group__in=get_closed_groups()) if self.run.group_id else row


def get_lease_duration() -> timedelta:
    """Return the time without a heartbeat after which a lease expires."""
    return timedelta(seconds=settings.NEUROWEB_LEASE_SECONDS)


def build_release_fields(
    status: Run.Status, message: str = "", stop_reason: StopReason | None = None
) -> dict[str, object]:
    """Return the fields of a run without a holder. If it is queued, it is last in the queue."""
    now = timezone.now()
    return {
        "status": status,
        "message": message[:MAX_MESSAGE_LENGTH].replace("\0", ""),
        "stop_reason": stop_reason.value if stop_reason else "",
        "lease_token": None,
        "queued_at": now,
        "ended_at": now if status in Run.ENDED else None,
    }
