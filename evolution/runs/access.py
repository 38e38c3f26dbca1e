"""Permissions and quotas. An Experimenter controls only their own runs, within a time limit."""

from dataclasses import replace
from typing import Any

from django.conf import settings
from django.contrib.auth.models import Group, Permission
from django.db import transaction
from django.db.models import QuerySet

from evolution.engine.budget import Budget
from evolution.engine.errors import InputError
from evolution.models import Run

# A user or an anonymous visitor. The user model is in a higher layer, so it cannot be imported.
Account = Any

EXPERIMENTER_GROUP_NAME = "Experimenters"
MAX_ACTIVE_RUNS_PER_EXPERIMENTER = 30


def can_manage_runs(user: Account) -> bool:
    """Return whether the user controls all runs, without quotas."""
    return bool(user.has_perm("evolution.manage_runs"))


def can_control_run(user: Account, run: Run) -> bool:
    """Return whether the user may pause, resume, stop and extend the run.

    The owner of a group's run may not, or they could resume one that its supervisor has paused.
    """
    if not (user.is_staff and user.has_perm("evolution.change_run")):
        return False
    return (run.owner_id == user.pk and not run.group_id) or can_manage_runs(user)


def get_max_seconds(user: Account | None) -> float | None:
    """Return the user's time limit per run. The command line has no user, and no limit."""
    if user is None or can_manage_runs(user):
        return None
    return float(settings.NEUROWEB_EXPERIMENTER_SECONDS)


def clamp_budget(budget: Budget, user: Account | None) -> Budget:
    """Return the budget with its seconds reduced to the user's time limit."""
    limit = get_max_seconds(user)
    return budget if limit is None else replace(budget, seconds=min(budget.seconds or limit, limit))


def validate_budget(budget: Budget, user: Account | None) -> Budget:
    """Return the budget with the user's time limit, or raise `InputError` if it asks for more."""
    allowed = clamp_budget(budget, user)
    if budget.seconds not in (None, allowed.seconds):
        raise InputError(
            f"Your runs may last at most {allowed.seconds:g} seconds each, got {budget.seconds:g}."
        )
    return allowed


def check_queue_capacity(user: Account | None, excluded: Run | None = None) -> None:
    """Raise `InputError` if the user's active runs, other than `excluded`, fill their quota."""
    if user is None or can_manage_runs(user):
        return
    limit = MAX_ACTIVE_RUNS_PER_EXPERIMENTER
    active = Run.objects.filter(owner=user, group=None, status__in=Run.ACTIVE)
    if (active.exclude(pk=excluded.pk) if excluded else active).count() >= limit:
        raise InputError(f"You may have at most {limit} runs in the queue at a time.")


@transaction.atomic
def grant_experimenter_role(users: QuerySet[Any]) -> int:
    """Give the users admin access to start runs and control their own. Return their count."""
    group, _ = Group.objects.get_or_create(name=EXPERIMENTER_GROUP_NAME)
    codenames = [f"{verb}_run" for verb in ("add", "view", "change", "delete")]
    group.permissions.add(
        *Permission.objects.filter(content_type__app_label="evolution", codename__in=codenames)
    )
    for user in users:
        user.groups.add(group)
    return users.update(is_staff=True)
