"""Baseline policies that are ranked beside the champions."""

from collections.abc import Callable

import numpy as np

from evolution.engine.task import Assessment
from games.tictactoe.assessment import assess_policy
from games.tictactoe.graph import get_full_graph
from games.tictactoe.rules import LINES


def assess_random_player() -> Assessment:
    """Assess the uniformly random policy."""
    return assess_policy(np.ones(len(get_full_graph().cells), bool))


def assess_win_or_block_player() -> Assessment:
    """Assess the policy that completes a line, or else blocks one, or else moves at random."""
    graph = get_full_graph()
    is_on_line = (graph.cells[:, None, None] == LINES).any(axis=2)
    line_sums = graph.inputs[:, LINES].sum(axis=2)[graph.sources] * is_on_line
    priority = np.select([(line_sums == 2).any(axis=1), (line_sums == -2).any(axis=1)], [2, 1])
    return assess_policy(
        priority == np.maximum.reduceat(priority, graph.starts[:-1])[graph.sources]
    )


BASELINES: dict[str, Callable[[], Assessment]] = {
    "Random": assess_random_player,
    "Win or block": assess_win_or_block_player,
}
