"""The player interface of a tic-tac-toe network."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from evolution.engine.network import Network
from games.tictactoe.graph import get_nonterminal_index
from games.tictactoe.policy import TabularPolicy
from games.tictactoe.selfplay import SELFPLAY_TASK
from games.tictactoe.task import AFTERSTATE_TASK, LANGHOFF_TASK, TicTacToeTask


@dataclass(frozen=True, eq=False)
class TicTacToePlayer:
    """Plays the same tabular policy that assessment evaluates."""

    task: TicTacToeTask[Any]
    network: Network

    def move(self, board: str) -> int:
        """Return the selected cell, from 0 to 8."""
        position = get_nonterminal_index(board)
        return self._policy.get_cell(position)

    def values(self, board: str) -> dict[int, float]:
        """Return the network's score for each legal move. Higher is better."""
        position = get_nonterminal_index(board)
        return self._policy.get_scores(position)

    @cached_property
    def _policy(self) -> TabularPolicy:
        return self.task.compute_policy(self.network)


def create_player(network: Network) -> TicTacToePlayer:
    """Return a player; raise InputError if `network` fits no tic-tac-toe task."""
    if network.signature.task == SELFPLAY_TASK.name:
        SELFPLAY_TASK.check(network)
        return TicTacToePlayer(SELFPLAY_TASK.policy_task, network)
    task = LANGHOFF_TASK if network.signature.task == LANGHOFF_TASK.name else AFTERSTATE_TASK
    task.check(network)
    return TicTacToePlayer(task, network)
