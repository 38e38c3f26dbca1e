"""Exact assessment of a policy over every game that an opponent can play against it."""

import numpy as np

from evolution.engine.arrays import BoolArray, Float64Array
from evolution.engine.jit import kernel
from evolution.engine.task import Assessment
from games.tictactoe.graph import ROOT, GameGraph, get_full_graph

METRIC_NAME = "Possible games not lost, %"


def assess_policy(is_played: BoolArray) -> Assessment:
    """Assess the policy that is uniform over the moves in `is_played`, of shape (moves,)."""
    graph = get_full_graph()
    tables = np.empty((2, 3, len(graph.mark_counts)))
    suboptimal_count = sum(
        _count_outcomes(graph, is_played, side, *tables[side]) for side in (0, 1)
    )
    game_count, loss_count, win_probability_sum = tables[:, :, ROOT].sum(axis=0).tolist()
    win_probability = win_probability_sum / 2
    metrics = {
        "games_lost": int(loss_count),
        "games_possible": int(game_count),
        "wrong_positions": suboptimal_count,
        "beats_random": win_probability,
    }
    summary = (
        f"Loses {loss_count:,.0f} of {game_count:,.0f} possible games, "
        f"plays {suboptimal_count:,} of {graph.nonterminal_count:,} positions wrongly "
        f"and beats a random player {win_probability:.1%} of the time"
    )
    test_score = 100 * (1 - loss_count / game_count)
    tiebreak = (-suboptimal_count, win_probability_sum)
    return Assessment(test_score, summary, loss_count == 0, metrics, tiebreak=tiebreak)


@kernel
def _count_outcomes(
    graph: GameGraph,
    is_played: BoolArray,
    side: int,
    game_counts: Float64Array,
    loss_counts: Float64Array,
    win_probabilities: Float64Array,
) -> int:
    """Fill the three per-position output arrays by backward induction.

    `side` is 0 for X and 1 for O; `win_probabilities` is against a uniformly random opponent.
    Return the number of that side's positions in which the policy can play a suboptimal move.
    """
    nonterminal_count, suboptimal_count = len(graph.starts) - 1, 0
    for position in range(nonterminal_count, len(game_counts)):
        is_own_turn = graph.mark_counts[position] % 2 == side
        game_counts[position] = 1
        loss_counts[position] = graph.is_won[position] & is_own_turn
        win_probabilities[position] = graph.is_won[position] & (not is_own_turn)
    for position in range(nonterminal_count - 1, -1, -1):
        is_own_turn = graph.mark_counts[position] % 2 == side
        move_count = game_sum = loss_sum = win_sum = 0.0
        is_suboptimal = False
        for move in range(graph.starts[position], graph.starts[position + 1]):
            is_possible, target = is_played[move] | (not is_own_turn), graph.targets[move]
            move_count += is_possible
            game_sum += is_possible * game_counts[target]
            loss_sum += is_possible * loss_counts[target]
            win_sum += is_possible * win_probabilities[target]
            is_suboptimal |= is_possible & (not graph.is_optimal[move])
        game_counts[position], loss_counts[position], win_probabilities[position] = (
            game_sum,
            loss_sum,
            win_sum / move_count,
        )
        suboptimal_count += is_suboptimal & is_own_turn
    return suboptimal_count
