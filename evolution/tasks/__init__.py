"""The preset registry, the tasks that are not games, and `make_preset` for a user's own task."""

from evolution.tasks.function_preset import make_preset

__all__ = ["make_preset"]
