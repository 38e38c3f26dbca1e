"""The built-in games' presets, as an entry for the setting NEUROWEB_PRESET_MODULES."""

from games.registry import GAMES

PRESETS = [preset for game in GAMES.values() for preset in game.presets]
