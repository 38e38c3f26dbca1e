"""Tic-tac-toe as a registered game. The opponent sees the board under a random symmetry."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from evolution.engine.errors import InputError
from evolution.engine.network import Network
from games.base import (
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
from games.tictactoe import rules, solver
from games.tictactoe.baselines import BASELINES
from games.tictactoe.player import create_player
from games.tictactoe.presets import PRESETS
from games.turn_based import TurnBasedGame


class TicTacToeGame(TurnBasedGame):
    """A position has the "board", the "history" of cells played, and the winning "line"."""

    name = "tictactoe"
    title = "Tic-tac-toe"
    tagline = "Three in a row. Find the hole in its play."
    asset_directory = "tictactoe"
    actions = tuple(range(9))
    sides = ("X", "O")
    presets = PRESETS
    bundled_levels = ("novice", "club", "master")
    reference_players = BASELINES
    preview = {"board": "X.O.XO..X", "line": [0, 4, 8]}
    metric_headings = ("Not lost", "Mistakes", "Beats random")
    metrics_caption = (
        "Exact figures, over every possible game on both sides. "
        "Mistakes are positions in which it misses a best move."
    )
    visualization_caption = (
        "The more golden a cell, the higher the network rates that move. "
        "Its choice is framed: dashed if right, solid red if wrong."
    )

    def create_player(self, network: Network, depth: int) -> NetworkPlayer:
        if depth != 1:
            raise InputError(f"The depth for a tic-tac-toe network must be 1, not {depth}.")
        return create_player(network)

    def new_initial_state(self) -> Position:
        return {"board": rules.EMPTY_BOARD, "history": [], "line": None}

    def current_player(self, position: Position) -> int:
        return self.sides.index(rules.get_current_player(position["board"]))

    def legal_actions(self, position: Position) -> list[int]:
        return rules.legal_actions(position["board"])

    def apply_action(self, position: Position, action: int) -> Position:
        board = rules.apply_action(position["board"], action)
        line = rules.find_winning_line(board)
        history = [*position["history"], action]
        return {"board": board, "history": history, "line": line and list(line)}

    def is_terminal(self, position: Position) -> bool:
        return rules.is_terminal(position["board"])

    def returns(self, position: Position) -> tuple[float, float]:
        return {"X": (1, -1), "O": (-1, 1), None: (0, 0)}[rules.get_winner(position["board"])]

    def get_observation(self, position: Position) -> str:
        return str(position["board"])

    def describe_illegal_action(self, position: Position, action: int) -> str:
        return f"Cell {action} is taken."

    def choose_opponent_action(self, context: MatchContext, position: Position) -> int:
        symmetry = get_symmetry(context.secret)
        return symmetry[int(context.opponent.move(self._permute_board(position, symmetry)))]

    def get_action_values(
        self, context: MatchContext, position: Position, player: NetworkPlayer
    ) -> dict[int, float]:
        symmetry = get_symmetry(context.secret)
        values = player.values(self._permute_board(position, symmetry))
        return {symmetry[cell]: value for cell, value in values.items()}

    def can_be_beaten(self, player: NetworkPlayer, side: str) -> bool:
        return _has_winning_line_of_play(player, side)

    def describe_result(self, result: MatchResult) -> dict[str, Any]:
        description = super().describe_result(result)
        if mistake := find_losing_move(result.position):
            loser = result.player_name if mistake["side"] == result.side else result.opponent_name
            description["detail"] = (
                f"{loser} lost the game at move {mistake['ply']}, framed in red."
            )
        elif result.outcome is Outcome.DRAW:
            description["detail"] = "Nobody made a line."
        return {**description, "mistake": mistake}

    def describe_strength(self, assessment: AssessmentRecord) -> str:
        metrics = assessment["figures"]
        if not metrics["games_lost"]:
            return "Cannot be beaten: a draw is the best there is."
        return (
            f"Can be beaten in {metrics['games_lost']:,.0f} "
            f"of its {metrics['games_possible']:,.0f} possible games."
        )

    def format_metrics(self, assessment: AssessmentRecord) -> list[MetricCell]:
        metrics = assessment["figures"]
        return [
            MetricCell(
                format_percent(assessment["strength"] / 100, 1).replace(".0%", "%"),
                f"loses {metrics['games_lost']:,.0f} of {metrics['games_possible']:,.0f}",
            ),
            MetricCell(f"{metrics['wrong_positions']:,.0f}"),
            MetricCell(format_percent(metrics["beats_random"], 1)),
        ]

    def _permute_board(self, position: Position, symmetry: Sequence[int]) -> str:
        board = self.get_observation(position)
        return "".join(board[cell] for cell in symmetry)


def get_symmetry(secret: str) -> tuple[int, ...]:
    """Return the permutation of cells under which the opponent sees a match's board."""
    return rules.SYMMETRIES[draw_random_bits(secret, 0) % len(rules.SYMMETRIES)]


def find_losing_move(position: Position) -> dict[str, Any] | None:
    """Find the loser's last move from a non-losing position to a lost one, and the optimal ones."""
    winner = rules.get_winner(position["board"])
    board, mistake = rules.EMPTY_BOARD, None
    for ply, cell in enumerate(position["history"], start=1):
        side, next_board = rules.get_current_player(board), rules.apply_action(board, cell)
        could_draw = winner not in (None, side) and solver.compute_minimax_value(board) >= 0
        if could_draw and solver.compute_minimax_value(next_board) > 0:
            optimal_cells = list(solver.get_optimal_actions(board))
            mistake = {"ply": ply, "side": side, "cell": cell, "optimal_cells": optimal_cells}
        board = next_board
    return mistake


# Cached, because the search costs about ten moves and every drawn match needs it.
@lru_cache
def _has_winning_line_of_play(opponent: NetworkPlayer, side: str) -> bool:
    """Search the game tree for a win as `side`. The result is the same under every symmetry."""

    def can_win(board: str) -> bool:
        if rules.is_terminal(board):
            return rules.get_winner(board) == side
        is_own_turn = rules.get_current_player(board) == side
        cells = rules.legal_actions(board) if is_own_turn else [opponent.move(board)]
        return any(can_win(rules.apply_action(board, cell)) for cell in cells)

    return can_win(rules.EMPTY_BOARD)
