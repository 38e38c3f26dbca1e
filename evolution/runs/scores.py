"""Stored fitness and scores are higher for better networks. Users see their function's own sign."""

from typing import Any

from django.db.models import F

from evolution.engine.fitness import SIGNED_FIELDS
from evolution.models import Run


def select_reported(run: Run, field: Any) -> Any:
    """Return the `values_list` argument that reads a field of `Generation` as users see it."""
    # Subtracting from 0 never gives -0.0.
    return 0.0 - F(field) if run.is_minimized and field in SIGNED_FIELDS else field
