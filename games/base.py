"""The interface between one game and the shared code. It needs no Django."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple, Protocol

from evolution.engine.errors import InputError
from evolution.engine.network import Network
from evolution.engine.preset import Preset
from evolution.engine.task import Assessment

Action = int | str
# A game state as JSON. It is stored and sent to the browser, so it must not reveal the secret.
Position = dict[str, Any]
# The result of `Assessment.to_record`.
AssessmentRecord = Mapping[str, Any]


class RulesError(InputError):
    """A game's own code has failed. No player is at fault."""


class Policy(Protocol):
    """Chooses actions."""

    def move(self, board: Any) -> Any:
        """Return a legal action for `board`, in the game's own notation."""


class NetworkPlayer(Policy, Hashable, Protocol):
    """A policy that a network drives. Threads may share one."""

    def values(self, board: Any) -> dict[Any, float]:
        """Return the value of each legal action. Higher is better."""


class Outcome(StrEnum):
    """A match's result, from the person's side."""

    WIN = "win"
    DRAW = "draw"
    LOSS = "loss"

    @classmethod
    def from_return(cls, value: float) -> "Outcome":
        """Classify the person's return by its sign."""
        return cls.WIN if value > 0 else cls.LOSS if value < 0 else cls.DRAW


@dataclass(frozen=True)
class MatchContext:
    """What is constant during one match."""

    # 32 hexadecimal digits: the key of `draw_random_bits`.
    secret: str
    # The person's side, or "" in a game without sides.
    side: str
    opponent: Policy


@dataclass(frozen=True)
class MatchResult:
    """A closed match, with the names by which one viewer knows its players."""

    position: Position
    side: str
    outcome: Outcome
    player_name: str
    opponent_name: str


@dataclass(frozen=True)
class AgreementRule:
    """When a person's agreement with a strong champion is implausible. See games/agreement.py."""

    # The weakest bundled level that counts as strong. Every later one does too.
    min_level: str
    # The search depths at which each strong champion is tried.
    depths: Sequence[int]
    # The lowest implausible fraction of agreeing decisions.
    threshold: float
    # A game with fewer decisions is pooled with the person's other games.
    min_decision_count: int
    # A longer game is judged by this many consecutive decisions, where agreement is highest.
    window_size: int


class MetricCell(NamedTuple):
    """A cell of the champions' leaderboard."""

    text: str
    # A second, smaller line.
    detail: str = ""


def draw_random_bits(secret: str, index: int) -> int:
    """Return 64 uniform bits that reveal neither `secret` nor the draw at any other `index`."""
    digest = hashlib.blake2b(index.to_bytes(8), key=bytes.fromhex(secret), digest_size=8)
    return int.from_bytes(digest.digest())


def format_percent(fraction: float, decimals: int = 0) -> str:
    """Format a fraction as a percentage that is 0% or 100% only if it is exactly that."""
    step = 10 ** -(2 + decimals)
    clamped = min(max(fraction, step), 1 - step) if 0 < fraction < 1 else fraction
    return f"{clamped:.{decimals}%}"


class Game(ABC):
    """Everything that the shared code knows about a game. One stateless instance is registered.

    A method that advances a match yields every position that it passes through: these are the
    frames of the replay. Given the context and the actions, it must be deterministic.
    """

    # Stored with matches and champions, and used in URLs. At most 50 characters.
    name: str
    title: str
    # One sentence for the Play page.
    tagline: str
    # The subdirectory of templates/games/ and static/games/ that draws the game.
    asset_directory: str
    # A match stores indices into this sequence, so a new action must be appended.
    actions: Sequence[Action]
    # In order of play, at most 30 characters each. Empty if the person has no choice of side.
    sides: Sequence[str] = ()
    presets: Sequence[Preset]
    # The search depth of the opponent in a match.
    match_depth = 1
    # The bundled levels that search to another depth.
    level_depths: Mapping[str, int] = {}
    # A key of `games.arena.scoring.SCORING_STRATEGIES`.
    scoring: str
    # Weakest first. Each has a file games/champions/NAME-LEVEL.json.
    bundled_levels: Sequence[str] = ()
    # Players without a network that give the champions' leaderboard a scale, by name.
    reference_players: Mapping[str, Callable[[], Assessment]] = {}
    # The data from which board.js draws the thumbnail on the Play page.
    preview: Mapping[str, Any]
    # The headings of `format_metrics`. A narrow screen shows only the first.
    metric_headings: Sequence[str] = ("Strength",)
    # Explains those columns.
    metrics_caption = ""
    # Explains the thumbnails on a run's or a genome's page.
    visualization_caption = ""
    # Changes when the rules do, which discards the games that rate champions.
    rules_version = ""
    # The player that moves at random and anchors the ratings. It can be in `reference_players`.
    anchor_name = "Random moves"
    # With a rule, finished ranked matches are compared with the moves of the strong champions.
    agreement_rule: AgreementRule | None = None

    @property
    def static_prefix(self) -> str:
        """The path of the game's templates, and of its static files."""
        return f"games/{self.asset_directory}/"

    @property
    def is_watchable(self) -> bool:
        """Whether a network can play it alone."""
        return isinstance(self, WatchableGame)

    @property
    def is_rated(self) -> bool:
        """Whether its people and champions have ratings. It must then be a `TurnBasedGame`."""
        return self.scoring == "rating"

    @property
    def has_search(self) -> bool:
        """Whether any opponent searches past depth 1, so that pages label every depth."""
        return max([self.match_depth, *self.level_depths.values()]) > 1

    def get_match_depth(self, level: str = "") -> int:
        """Return the search depth of a bundled level, or of any other network for ""."""
        return self.level_depths.get(level, self.match_depth)

    @abstractmethod
    def create_player(self, network: Network, depth: int) -> NetworkPlayer:
        """Build a player. Raise `InputError` if the network or the search depth does not fit."""

    def choose_action(self, player: NetworkPlayer, board: Any, secret: str) -> Any:
        """Return the action of `player` in a match. Override it to vary play by `secret`.

        The action is recorded, so a replay does not call this method.
        """
        return player.move(board)

    @abstractmethod
    def start_match(self, context: MatchContext) -> Iterator[Position]:
        """Yield the positions from the initial one to the person's first turn."""

    @abstractmethod
    def play_turn(
        self, context: MatchContext, position: Position, action: Any
    ) -> Iterator[Position]:
        """Apply the person's action and the opponent's reply. Raise `InputError` if illegal."""

    def play_remaining_moves(self, context: MatchContext, position: Position) -> Iterator[Position]:
        """Yield the moves that the opponent still makes once the person has finished."""
        yield from ()

    def skip_remaining_moves(
        self, context: MatchContext, position: Position, get_player: Callable[[], NetworkPlayer]
    ) -> tuple[Position, list[int]]:
        """Return a later position of `play_remaining_moves`, and the action indices up to it.

        Override it if those moves are faster without the positions between them.
        """
        return position, []

    @abstractmethod
    def is_terminal(self, position: Position) -> bool:
        """Return whether the person has no further turn."""

    @abstractmethod
    def get_outcome(self, context: MatchContext, position: Position) -> Outcome:
        """Judge a closed match. If `position` is not terminal, the person has resigned."""

    @abstractmethod
    def get_action_values(
        self, context: MatchContext, position: Position, player: NetworkPlayer
    ) -> dict[Any, float]:
        """Return `player`'s value for each of the person's legal actions."""

    def find_preferred_actions(
        self, context: MatchContext, position: Position, player: NetworkPlayer
    ) -> Collection[Any]:
        """Return the actions that `player` might take for the person: empty if any would do."""
        values = self.get_action_values(context, position, player)
        best_value = max(values.values())
        preferred = [action for action, value in values.items() if value == best_value]
        return preferred if len(preferred) < len(values) else []

    def accepts_network(self, document: Mapping[str, Any]) -> bool:
        """Return whether a stored network of this game's task fits its `rules_version`."""
        return True

    def can_continue(self, position: Position) -> bool:
        """Return False if the rules of an open match no longer exist. It then closes unranked."""
        return True

    def get_stored_frames(self, position: Position) -> list[Position] | None:
        """Return the replay if `position` contains it, or None to replay through the rules."""
        return None

    def get_score(self, position: Position) -> int:
        """Return the person's final score, which "best_score" scoring ranks."""
        return 0

    def can_be_beaten(self, player: NetworkPlayer, side: str) -> bool:
        """Return False only if no line of play as `side` beats `player`."""
        return True

    def describe_result(self, result: MatchResult) -> dict[str, Any]:
        """Return JSON with a "headline" and a "detail", and any data for the game's match.js."""
        winner = result.player_name if result.outcome is Outcome.WIN else result.opponent_name
        return {
            "headline": "A draw" if result.outcome is Outcome.DRAW else f"{winner} won",
            "detail": ""
            if self.is_terminal(result.position)
            else f"{result.player_name} resigned.",
        }

    def summarize_position(self, position: Position) -> str:
        """Return a few words for a list of matches, such as the score."""
        return ""

    def get_thumbnail_data(self, position: Position) -> Mapping[str, Any]:
        """Return the data from which board.js draws `position` as a thumbnail."""
        return position

    def describe_strength(self, assessment: AssessmentRecord) -> str:
        """Return a sentence that tells a player how strong a champion is."""
        return f"{assessment['summary']}."

    def format_metrics(self, assessment: AssessmentRecord) -> list[MetricCell]:
        """Return a champion's cell for each of `metric_headings`."""
        return [MetricCell(f"{assessment['strength']:,.4g}")]


class WatchableGame(Game):
    """A game that a network can play alone, while people watch."""

    # By search depth, the moves per second that all spectators of one web process share.
    spectator_move_rates: Mapping[int, int]
    # Explains the choice of depth.
    depth_caption = ""

    @abstractmethod
    def start_watched_game(self, secret: str) -> Position:
        """Return the first frame. Every frame has the keys "score", "moves" and "is_terminal"."""

    @abstractmethod
    def play_watched_game(self, frame: Position, policy: Policy, secret: str) -> Iterator[Position]:
        """Yield the frame after each of `policy`'s moves, until the game ends."""
