"""The loss terms of graded fitness over all positions, with one network per SIMD lane."""

from typing import NamedTuple

import numpy as np

from evolution.engine.arrays import Float32Array, Float64Array, IntArray
from evolution.engine.jit import inlined, kernel
from evolution.engine.jit.primitives import LANES, Lanes, heaviside, load, maximum, splat, store
from evolution.engine.network import exp
from games.tictactoe.graph import ROOT, GameGraph

# The hinge loss's margin between the best optimal and the best suboptimal score.
MARGIN = 1.0
MIN_SCORE = -1e30
# Smaller softmax weights would multiply into denormal numbers, which are slow on some CPUs.
MIN_LOGIT_GAP = -15.0


class PolicyLosses(NamedTuple):
    """Arrays of shape (networks,)."""

    # The softmax policy's probability of losing, or missing an immediate win, against a random
    # opponent. Unlike `lost_games`, it is continuous in the scores.
    risk: Float64Array
    # The mean over positions of max(0, MARGIN - (best optimal - best suboptimal score)).
    hinge_loss: Float64Array
    # The number of possible games lost, counting every move that ties for the highest score.
    lost_games: Float64Array


class InductionTables(NamedTuple):
    """Arrays of shape (positions, LANES), for the network's turn and for the opponent's."""

    own_turn_risk: Float32Array
    opponent_turn_risk: Float32Array
    own_turn_losses: Float32Array
    opponent_turn_losses: Float32Array


def compute_policy_losses(
    graph: GameGraph, scores: Float32Array, score_indices: IntArray
) -> PolicyLosses:
    """Return the losses of at most `LANES` networks.

    Network n gives move m the score `scores[n, score_indices[m]]`.
    """
    count = len(scores)
    lane_scores = np.zeros((scores.shape[1], LANES), np.float32)
    lane_scores[:, :count] = scores.T
    buffer = np.empty((len(InductionTables._fields), len(graph.mark_counts), LANES), np.float32)
    hinge_loss = np.zeros((1, LANES), np.float32)
    _run_backward_induction(graph, lane_scores, score_indices, InductionTables(*buffer), hinge_loss)
    risk_as_x, risk_as_o, losses_as_x, losses_as_o = buffer[:, ROOT, :count].astype(float)
    return PolicyLosses(
        (risk_as_x + risk_as_o) / 2,
        hinge_loss[0, :count].astype(float) / graph.nonterminal_count,
        losses_as_x + losses_as_o,
    )


@kernel
def _run_backward_induction(
    graph: GameGraph,
    scores: Float32Array,
    score_indices: IntArray,
    tables: InductionTables,
    hinge_loss: Float32Array,
) -> None:
    """Fill `tables` from the terminal positions to the root, and sum `hinge_loss`."""
    nonterminal_count = len(graph.starts) - 1
    for position in range(nonterminal_count, len(graph.mark_counts)):
        is_lost = splat(1.0 if graph.is_won[position] else 0.0)
        store(tables.own_turn_risk, position, is_lost)
        store(tables.own_turn_losses, position, is_lost)
        store(tables.opponent_turn_risk, position, splat(0))
        store(tables.opponent_turn_losses, position, splat(0))
    for position in range(nonterminal_count - 1, -1, -1):
        max_optimal = max_suboptimal = splat(MIN_SCORE)
        for move in range(graph.starts[position], graph.starts[position + 1]):
            if graph.is_optimal[move]:
                max_optimal = select_max(max_optimal, load(scores, score_indices[move]))
            else:
                max_suboptimal = select_max(max_suboptimal, load(scores, score_indices[move]))
        store(
            hinge_loss, 0, load(hinge_loss, 0) + maximum(MARGIN - (max_optimal - max_suboptimal), 0)
        )
        _back_up_own_turn(
            graph, position, scores, score_indices, select_max(max_optimal, max_suboptimal), tables
        )
        _back_up_opponent_turn(graph, position, tables)


@inlined
def _back_up_own_turn(
    graph: GameGraph,
    position: int,
    scores: Float32Array,
    score_indices: IntArray,
    max_score: Lanes,
    tables: InductionTables,
) -> None:
    first, stop, can_win = graph.starts[position], graph.starts[position + 1], False
    for move in range(first, stop):
        can_win |= graph.is_won[graph.targets[move]]
    risk = lost_games = weight_sum = splat(0)
    for move in range(first, stop):
        target, logit_gap = graph.targets[move], load(scores, score_indices[move]) - max_score
        softmax_weight = exp(maximum(logit_gap, MIN_LOGIT_GAP))
        misses_win = can_win and not graph.is_won[target]
        risk = risk + (
            softmax_weight
            if misses_win
            else softmax_weight * load(tables.opponent_turn_risk, target)
        )
        lost_games = lost_games + heaviside(logit_gap) * load(tables.opponent_turn_losses, target)
        weight_sum = weight_sum + softmax_weight
    store(tables.own_turn_risk, position, risk / weight_sum)
    store(tables.own_turn_losses, position, lost_games)


@inlined
def _back_up_opponent_turn(graph: GameGraph, position: int, tables: InductionTables) -> None:
    first, stop = graph.starts[position], graph.starts[position + 1]
    risk = lost_games = splat(0)
    for move in range(first, stop):
        risk = risk + load(tables.own_turn_risk, graph.targets[move])
        lost_games = lost_games + load(tables.own_turn_losses, graph.targets[move])
    store(tables.opponent_turn_risk, position, risk / (stop - first))
    store(tables.opponent_turn_losses, position, lost_games)


@kernel
def select_max(a: Lanes, b: Lanes) -> Lanes:
    """Return the lane-wise maximum exactly; b + max(a - b, 0) would round."""
    keeps_a = heaviside(a - b)
    return a * keeps_a + b * (1 - keeps_a)
