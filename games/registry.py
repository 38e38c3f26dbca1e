"""The registered games. This is the only shared module that names one."""

from collections import UserDict
from functools import cached_property

from evolution.engine.errors import InputError
from games.base import Game, Position
from games.custom.game import StoredGridGame
from games.custom.user_games import UserGames


class BuiltInGames(UserDict[str, Game]):
    """The built-in games by name, imported on first use: most commands need none."""

    def __init__(self) -> None:
        """Leave `data` unset."""

    @cached_property
    def data(self) -> dict[str, Game]:  # type: ignore[override]
        from games.connect4.game import Connect4Game
        from games.tictactoe.game import TicTacToeGame
        from games.twenty48.game import Twenty48Game

        return {game.name: game for game in (TicTacToeGame(), Twenty48Game(), Connect4Game())}


# Users' games come and go with their files, so use the functions below.
GAMES = BuiltInGames()
USER_GAMES = UserGames()
# The `Task.visualization` of every game's task is one of these, or None.
GAME_VISUALIZATIONS = ("game", "selfplay")


def get_games() -> list[Game]:
    """Return the games by title. This may wait a few seconds for an edited task file."""
    return sorted([*GAMES.values(), *USER_GAMES.get_games()], key=lambda game: game.title)


def get_asset_directories() -> list[str]:
    """Return the directory of every board that a page may show, also for a removed user's game."""
    return [game.asset_directory for game in GAMES.values()] + [StoredGridGame.asset_directory]


def find_game(name: str) -> Game | None:
    """Return the game with this name, if there is one now."""
    return GAMES.get(name) or USER_GAMES.find_game(name)


def get_game(name: str) -> Game:
    """Return a game by its name, or raise `InputError`."""
    game = find_game(name)
    if game is None:
        names = ", ".join([*GAMES, *(each.name for each in USER_GAMES.get_games())])
        raise InputError(f"Unknown game {name[:50]!r}. The games are: {names}.")
    return game


def get_game_for_match(name: str, position: Position) -> Game:
    """Return a match's game. A user's game that is gone can still show the match."""
    if "grid" in position:
        return USER_GAMES.find_game(name) or StoredGridGame(name, position["grid"])
    return get_game(name)


def find_game_for_task(task_name: str) -> Game | None:
    """Return the game that networks of this task play, if there is one."""
    for game in GAMES.values():
        if any(preset.task.name == task_name for preset in game.presets):
            return game
    return USER_GAMES.find_game(task_name)


def get_game_for_task(task_name: str) -> Game:
    """Return the game that networks of this task play, or raise `InputError`."""
    game = find_game_for_task(task_name)
    if game is None:
        raise InputError(f"This network is for the task {task_name[:40]!r}, which is not a game.")
    return game
