"""The permission that overrides the visibility of tables, runs and groups of runs."""

from typing import Any


def can_view_all_runs(user: Any) -> bool:
    """Return whether the user is staff who manage all runs."""
    return bool(user.is_staff and user.has_perm("evolution.manage_runs"))
