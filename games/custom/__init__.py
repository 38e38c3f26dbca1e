"""A user's own game on a grid, from plain Python rules. docs/own-game.md is the guide."""

from games.custom.preset import make_game
from games.custom.rules import Piece, Rules

__all__ = ["Piece", "Rules", "make_game"]
