"""Connect Four as a registered game."""

from typing import Any, cast

from evolution.engine.network import Network
from games.base import (
    AgreementRule,
    AssessmentRecord,
    MatchContext,
    MatchResult,
    MetricCell,
    NetworkPlayer,
    Outcome,
    Position,
    draw_random_bits,
    format_percent,
)
from games.connect4 import rules
from games.connect4.assessment import REFERENCE_DEPTHS
from games.connect4.bitboard import CELL_COUNT
from games.connect4.player import Connect4Player
from games.connect4.presets import PRESETS
from games.connect4.task import TASK
from games.turn_based import TurnBasedGame


def create_position(moves: str) -> Position:
    """Return the position after the columns in `moves`."""
    return {"history": moves, "line": [list(cell) for cell in rules.find_winning_cells(moves)]}


class Connect4Game(TurnBasedGame):
    """A position has the "history" of columns played, and the cells of the winning "line"."""

    name = "connect4"
    title = "Connect Four"
    tagline = "Four in a row. It learned by playing itself."
    asset_directory = "connect4"
    actions = rules.COLUMNS
    sides = ("Red", "Yellow")
    presets = PRESETS
    scoring = "rating"
    match_depth = 10
    bundled_levels = ("novice", "club", "master")
    level_depths = {"novice": 1, "club": 4}
    agreement_rule = AgreementRule(
        "master", depths=(match_depth,), threshold=0.95, min_decision_count=10, window_size=21
    )
    preview = create_position("32334244525425")
    metric_headings = ("Points", f"Against depth {REFERENCE_DEPTHS[-1]}")
    metrics_caption = (
        "Its share of the points against searches of depth "
        f"{' and '.join(map(str, REFERENCE_DEPTHS))} that know the rules and have no network."
    )
    visualization_caption = (
        "The network's value for each column at depth 1, for the player to move. "
        "The more golden, the higher."
    )

    def create_player(self, network: Network, depth: int) -> NetworkPlayer:
        return TASK.create_player(network, depth)

    def new_initial_state(self) -> Position:
        return create_position("")

    def current_player(self, position: Position) -> int:
        return len(position["history"]) % 2

    def legal_actions(self, position: Position) -> list[int]:
        return [] if self.is_terminal(position) else rules.get_open_columns(position["history"])

    def apply_action(self, position: Position, action: int) -> Position:
        return create_position(f"{position['history']}{action:d}")

    def is_terminal(self, position: Position) -> bool:
        return bool(position["line"]) or len(position["history"]) == CELL_COUNT

    def returns(self, position: Position) -> tuple[float, float]:
        if not position["line"]:
            return 0, 0
        return (1, -1) if len(position["history"]) % 2 else (-1, 1)

    def get_observation(self, position: Position) -> str:
        return str(position["history"])

    def describe_illegal_action(self, position: Position, action: int) -> str:
        return "That column is full."

    def choose_action(self, player: NetworkPlayer, board: str, secret: str) -> int:
        """Vary among near-equal moves, so that a winning line of play does not win again."""
        return cast(Connect4Player, player).draw_move(board, draw_random_bits(secret, len(board)))

    def find_preferred_actions(
        self, context: MatchContext, position: Position, player: NetworkPlayer
    ) -> list[int]:
        return cast(Connect4Player, player).find_preferred_columns(position["history"])

    def describe_result(self, result: MatchResult) -> dict[str, Any]:
        description = super().describe_result(result)
        if result.position["line"]:
            description["detail"] = f"Four in a row at move {len(result.position['history'])}."
        elif result.outcome is Outcome.DRAW:
            description["detail"] = "The board is full."
        return description

    def summarize_position(self, position: Position) -> str:
        move_count = len(position["history"])
        return f"{move_count} move{'' if move_count == 1 else 's'}"

    def describe_strength(self, assessment: AssessmentRecord) -> str:
        points = format_percent(assessment["figures"]["points"])
        return f"Takes {points} of the points against searches without a network."

    def format_metrics(self, assessment: AssessmentRecord) -> list[MetricCell]:
        metrics = assessment["figures"]
        return [
            MetricCell(format_percent(metrics["points"], 1), f"at depth {metrics['depth']:.0f}"),
            MetricCell(format_percent(metrics[f"points_against_depth_{REFERENCE_DEPTHS[-1]}"])),
        ]
