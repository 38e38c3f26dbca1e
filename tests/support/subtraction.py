"""Small games of turns for the tests of shared code. Their players ignore the network."""

from dataclasses import dataclass

from games.arena import policies
from games.registry import GAMES
from games.turn_based import TurnBasedGame


@dataclass(frozen=True)
class TakeElevenPlayer:
    def move(self, count):
        return min(count, 11)

    def values(self, count):
        return {self.move(count): 1.0}


class SubtractionGame(TurnBasedGame):
    """Players take 1 to 12 of 30 counters in turn, and whoever takes the last one wins."""

    name = "subtraction-" + "x" * 38
    title = "Subtraction"
    tagline = "Take the last counter."
    asset_directory = "subtraction"
    actions = tuple(range(1, 13))
    sides = ("First player", "Second player")
    presets = ()
    match_depth = 9
    level_depths = {"novice": 4}
    bundled_levels = ("novice",)
    preview = {"count": 30}

    def create_player(self, network, depth):
        assert depth == 4
        return TakeElevenPlayer()

    def new_initial_state(self):
        return {"count": 30, "player": 0}

    def current_player(self, position):
        return position["player"]

    def legal_actions(self, position):
        return self.actions[: position["count"]]

    def apply_action(self, position, action):
        return {"count": position["count"] - action, "player": 1 - position["player"]}

    def is_terminal(self, position):
        return position["count"] == 0

    def returns(self, position):
        return (1, -1) if position["player"] else (-1, 1)

    def get_observation(self, position):
        return position["count"]


@dataclass(frozen=True)
class EndgamePlayer:
    """Plays optimally once at most `depth` counters remain, and takes one until then."""

    depth: int

    def move(self, count):
        return (count % 4 or 1) if count <= self.depth else 1

    def values(self, count):
        return {self.move(count): 1.0}


class RatedSubtractionGame(SubtractionGame):
    """Players take 1 to 3 counters. Whoever leaves a multiple of 4 wins, so the first side can."""

    name = "rated-subtraction"
    actions = (1, 2, 3)
    scoring = "rating"
    match_depth = 30
    level_depths = {"novice": 3, "club": 11}
    bundled_levels = ("novice", "club", "master")

    def create_player(self, network, depth):
        return EndgamePlayer(depth)


def install_game(game, monkeypatch, settings, template_directory):
    """Register `game` for one test, with an empty match page."""
    monkeypatch.setitem(GAMES, game.name, game)
    monkeypatch.setattr(policies, "create_player", game.create_player)
    (directory := template_directory / game.static_prefix).mkdir(parents=True)
    (directory / "match.html").write_text('{% extends "games/match/page.html" %}')
    engine = settings.TEMPLATES[0]
    settings.TEMPLATES = [engine | {"DIRS": [*engine["DIRS"], template_directory]}]
    policies.get_player.cache_clear()
