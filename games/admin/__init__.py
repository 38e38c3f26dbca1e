"""The admin pages of the games. Importing a module registers its pages."""

from games.admin import champions, matches

__all__ = ["champions", "matches"]
