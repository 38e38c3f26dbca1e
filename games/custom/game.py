"""A user's game as a registered game."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from typing import Any, Self

from evolution.engine.errors import InputError
from evolution.engine.network import Network
from evolution.engine.preset import Preset
from games.base import (
    Action,
    AssessmentRecord,
    MatchContext,
    MatchResult,
    MetricCell,
    NetworkPlayer,
    Position,
    draw_random_bits,
    format_percent,
)
from games.custom.rules import GameSpec
from games.custom.rules_process import RulesProcess
from games.custom.search import compute_action_values
from games.custom.task import FileGameTask
from games.turn_based import TurnBasedGame

# Within this many moves from the start, an opponent takes either of its two best actions.
VARIED_MOVE_COUNT = 6


@dataclass(frozen=True)
class GridPlayer:
    """Searches with a network. Its notation for a state is the list of the actions so far."""

    process: RulesProcess
    network: Network
    depth: int

    def values(self, board: Sequence[Action]) -> dict[Action, float]:
        """Return each legal action's value: within [-1, 1], unless the search sees who wins."""
        tree = self.process.expand_tree(board, self.depth)
        return compute_action_values(tree, self.network, self.process.task.spec)

    def move(self, board: Sequence[Action]) -> Action:
        """Return the best action."""
        values = self.values(board)
        return max(values, key=values.__getitem__)


class StoredGridGame(TurnBasedGame):
    """Shows the matches of a game whose task file is gone. A position holds all that pages show:

    - "grid": the title and the board's description, and "rules_version": the file's fingerprint;
    - "history" and "movers": each action so far, and the player who took it;
    - "boards": the initial board, and the one after each action;
    - "player", "legal_actions" and "returns", as in `StateView`.
    """

    asset_directory = "grid"
    scoring = "rating"
    tagline = ""
    actions: Sequence[Action] = ()
    presets: Sequence[Preset] = ()
    metric_headings = ("Beats random", "Against search")
    metrics_caption = (
        "The games that it wins against a random player, and its share of the points against "
        "the same search without a network."
    )

    def __init__(self, name: str, grid: Mapping[str, Any]) -> None:
        self.name, self.title, self.sides = name, grid["title"], tuple(grid["sides"])

    def create_player(self, network: Network, depth: int) -> NetworkPlayer:
        raise self._create_missing_error()

    def new_initial_state(self) -> Position:
        raise self._create_missing_error()

    def apply_action(self, position: Position, action: Action) -> Position:
        raise self._create_missing_error()

    def accepts_network(self, document: Mapping[str, Any]) -> bool:
        return False

    def can_continue(self, position: Position) -> bool:
        return False

    def current_player(self, position: Position) -> int:
        return int(position["player"])

    def legal_actions(self, position: Position) -> list[Action]:
        return list(position["legal_actions"])

    def is_terminal(self, position: Position) -> bool:
        return position["returns"] is not None

    def returns(self, position: Position) -> tuple[float, float]:
        first, second = position["returns"]
        return first, second

    def get_observation(self, position: Position) -> list[Action]:
        return list(position["history"])

    def describe_illegal_action(self, position: Position, action: Action) -> str:
        return "That move is not possible now."

    def get_stored_frames(self, position: Position) -> list[Position]:
        return [_get_frame(position, index) for index in range(len(position["boards"]))]

    def get_thumbnail_data(self, position: Position) -> Position:
        return _get_frame(position, len(position["history"]))

    def describe_result(self, result: MatchResult) -> dict[str, Any]:
        description, position = super().describe_result(result), result.position
        if self.is_terminal(position):
            # Rewards of -1, 0 and 1 say no more than the headline.
            if not set(position["returns"]) <= {-1, 0, 1}:
                scores = zip(position["grid"]["sides"], position["returns"], strict=True)
                description["detail"] = ", ".join(f"{side} {n:g}" for side, n in scores) + "."
        elif result.outcome == "draw":
            description["headline"] = "No result"
            description["detail"] = "The rules were changed or removed, so this game did not count."
        return description

    def describe_strength(self, assessment: AssessmentRecord) -> str:
        win_rate = format_percent(assessment["figures"]["beats_random"])
        return f"Wins {win_rate} of its games against a random player."

    def format_metrics(self, assessment: AssessmentRecord) -> list[MetricCell]:
        names = ("beats_random", "points_against_search")
        return [MetricCell(format_percent(assessment["figures"][name])) for name in names]

    def _create_missing_error(self) -> InputError:
        return InputError(f"{self.title} is no longer available.")


class GridGame(StoredGridGame):
    """The game of a preset from a task file. Every call of its rules goes to a child process."""

    def __init__(self, preset: Preset, task: FileGameTask) -> None:
        spec, self._grid = task.spec, _describe_grid(task.spec)
        super().__init__(spec.name, self._grid)
        self.task, self.process = task, RulesProcess(task)
        self._duel_process = RulesProcess(task)
        self.tagline, self.actions, self.presets = spec.description, spec.actions, (preset,)
        self.match_depth, self.rules_version = spec.depth, task.fingerprint
        self.preview = {"grid": self._grid, "board": task.preview_board}

    def get_duel_game(self) -> Self:
        """Return a copy that calls the rules in a second child process."""
        game = copy(self)
        game.process = self._duel_process
        return game

    def close(self) -> None:
        """Kill the child processes."""
        self.process.close()
        self._duel_process.close()

    def create_player(self, network: Network, depth: int) -> GridPlayer:
        self.task.check(network)
        self.task.check_depth(depth)
        return GridPlayer(self.process, network, depth)

    def new_initial_state(self) -> Position:
        return self._create_position(history=[], movers=[], earlier_boards=[])

    def apply_action(self, position: Position, action: Action) -> Position:
        history, movers = [*position["history"], action], [*position["movers"], position["player"]]
        return self._create_position(history, movers, position["boards"])

    def accepts_network(self, document: Mapping[str, Any]) -> bool:
        return tuple(document["inputs"]) == self.task.signature.inputs

    def can_continue(self, position: Position) -> bool:
        return bool(position["rules_version"] == self.rules_version)

    def choose_action(self, player: NetworkPlayer, board: Sequence[Action], secret: str) -> Action:
        """Choose by `secret` among equal actions, so that one winning line cannot be repeated."""
        values = self._rebind_player(player).values(board)
        ranked = sorted(values.values(), reverse=True)
        is_undecided = all(abs(value) <= 1 for value in ranked[:2])
        min_value = ranked[:2][-1] if len(board) < VARIED_MOVE_COUNT and is_undecided else ranked[0]
        actions = [action for action, value in values.items() if value >= min_value]
        return actions[draw_random_bits(secret, len(board)) % len(actions)]

    def get_action_values(
        self, context: MatchContext, position: Position, player: NetworkPlayer
    ) -> dict[Any, float]:
        return super().get_action_values(context, position, self._rebind_player(player))

    def _rebind_player(self, player: NetworkPlayer) -> GridPlayer:
        """A cached player may have been created before the task file was edited."""
        assert isinstance(player, GridPlayer)
        return replace(player, process=self.process)

    def _create_position(
        self, history: list[Action], movers: list[int], earlier_boards: list[str]
    ) -> Position:
        view = self.process.view_state(history)
        return {
            "grid": self._grid,
            "rules_version": self.rules_version,
            "history": history,
            "movers": movers,
            "boards": [*earlier_boards, view.board],
            "player": view.player,
            "legal_actions": view.legal_actions,
            "returns": view.returns,
        }


def _describe_grid(spec: GameSpec) -> dict[str, Any]:
    return {
        "title": spec.title,
        "rows": spec.rows,
        "columns": spec.columns,
        "pieces": {key: piece._asdict() for key, piece in spec.pieces.items()},
        "sides": list(spec.sides),
        "buttons": list(spec.buttons),
    }


def _get_frame(position: Position, move_count: int) -> Position:
    """Return what board.js shows after `move_count` actions."""
    return {
        "grid": position["grid"],
        "board": position["boards"][move_count],
        "last_action": position["history"][move_count - 1] if move_count else None,
    }
