"""Keeps a game for each `make_game` preset of the current task files."""

import threading
from collections.abc import Callable
from functools import cache
from pathlib import Path

from evolution.engine.preset import Preset
from evolution.task_paths import get_task_file_paths
from evolution.tasks.registry import PresetRegistry
from games.custom.game import GridGame
from games.custom.task import FileGameTask

# How long after the start of an import pages wait for its result. Until it ends, they show
# the file's previous games.
IMPORT_WAIT_SECONDS = 3.0


class UserGames:
    """One game, with its child processes, lasts as long as its file's contents stay the same."""

    def __init__(self) -> None:
        # The site replaces this with the registry of its settings.
        self.get_preset_registry: Callable[[], PresetRegistry] = _get_environment_registry
        self._games: dict[str, GridGame] = {}
        self._lock = threading.Lock()

    def get_games(self) -> list[GridGame]:
        """Return the games of all task files."""
        presets = self.get_preset_registry().load(IMPORT_WAIT_SECONDS).presets
        names = dict.fromkeys([*presets, *self._games])
        return [game for name in names if (game := self._update_game(name, presets.get(name)))]

    def find_game(self, name: str) -> GridGame | None:
        """Return the game with this name, as its file defines it now."""
        preset = self.get_preset_registry().find_file_preset(name, IMPORT_WAIT_SECONDS)
        return self._update_game(name, preset)

    def _update_game(self, name: str, preset: Preset | None) -> GridGame | None:
        task = preset.task if preset else None
        with self._lock:
            game = self._games.get(name)
            if game and isinstance(task, FileGameTask) and task.reference == game.task.reference:
                return game
            if game:
                self._games.pop(name).close()
            if preset and isinstance(task, FileGameTask):
                self._games[name] = GridGame(preset, task)
            return self._games.get(name)


def _get_environment_registry() -> PresetRegistry:
    return _create_registry(tuple(get_task_file_paths()))


@cache
def _create_registry(paths: tuple[str, ...]) -> PresetRegistry:
    return PresetRegistry([], [Path(path) for path in paths])
