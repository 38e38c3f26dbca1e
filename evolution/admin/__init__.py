"""Starting and controlling runs."""

from evolution.admin.runs import RunAdmin

__all__ = ["RunAdmin"]
