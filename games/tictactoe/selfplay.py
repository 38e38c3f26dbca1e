"""Tic-tac-toe by self-play. Fitness uses the rules and the networks, and no solver.

Both sides draw their moves from a softmax of their scores. No game is sampled: backward induction
gives the exact probability of each outcome from every start position, for one player per SIMD lane.
"""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from evolution.engine.arrays import Float32Array, Float64Array, IntArray
from evolution.engine.jit import kernel
from evolution.engine.jit.primitives import LANES, heaviside, load, maximum, splat, store
from evolution.engine.network import Network, NetworkBatch, exp
from evolution.engine.task import (
    TEST_SET,
    Assessment,
    EvaluationConfig,
    GenerationContext,
    MapFunction,
    serial_map,
)
from games.selfplay.coevolution import CoevolutionTask, Outcomes
from games.tictactoe.assessment import METRIC_NAME
from games.tictactoe.graph import GameGraph
from games.tictactoe.policy_loss import MIN_LOGIT_GAP, MIN_SCORE, select_max
from games.tictactoe.settings import TicTacToeSelfPlaySettings
from games.tictactoe.task import AFTERSTATE_TASK, TicTacToeTask

# Lower temperatures count as 0, because their reciprocal would overflow a 32-bit float.
MIN_TEMPERATURE = 1e-30


class OutcomeTables(NamedTuple):
    """Probabilities of shape (positions, LANES), for the player's turn and for the opponent's."""

    own_turn_wins: Float32Array
    opponent_turn_wins: Float32Array
    own_turn_losses: Float32Array
    opponent_turn_losses: Float32Array


class TicTacToeSelfPlayTask(CoevolutionTask[TicTacToeSelfPlaySettings]):
    title = "Tic-tac-toe (self-play)"
    metric_name = METRIC_NAME
    settings_type = TicTacToeSelfPlaySettings

    def __init__(self, policy_task: TicTacToeTask[Any]) -> None:
        """`policy_task` maps network outputs to move scores, and assesses champions."""
        self.policy_task = policy_task
        self.signature = policy_task.signature._replace(task=f"{policy_task.name}-selfplay")

    def play_opponents(
        self,
        networks: NetworkBatch,
        player_indices: IntArray,
        opponent_indices: IntArray,
        context: GenerationContext[TicTacToeSelfPlaySettings],
        generator: np.random.Generator,
        *,
        is_fitness: bool,
    ) -> Outcomes:
        settings, (graph, _) = context.settings, self.policy_task.get_scored_graph()
        start_weights = compute_start_weights(graph, settings.start_positions)
        opponent_probabilities = np.vstack(
            [
                self._compute_probabilities(batch, settings.temperature).T[: len(batch)]
                for batch in networks.take(opponent_indices).split(LANES)
            ]
        )
        play_batch = partial(
            self._play_batch,
            np.ascontiguousarray(opponent_probabilities),
            settings.temperature,
            start_weights,
        )
        rates = context.map(play_batch, networks.take(player_indices).split(LANES))
        win_rates, loss_rates = np.concatenate(rates, axis=1)
        return Outcomes(
            win_rates, loss_rates, games_per_pair=2 * int(np.count_nonzero(start_weights))
        )

    def assess(
        self,
        network: Network,
        config: EvaluationConfig = TEST_SET,
        map_function: MapFunction = serial_map,
    ) -> Assessment:
        return self.policy_task.assess(network, config, map_function)

    def get_visualization_data(self, network: Network) -> dict[str, Any]:
        return self.policy_task.get_visualization_data(network)

    def _compute_probabilities(self, networks: NetworkBatch, temperature: float) -> Float32Array:
        graph, score_indices = self.policy_task.get_scored_graph()
        scores = self.policy_task.compute_scores(networks)
        return compute_move_probabilities(graph, scores, score_indices, temperature)

    def _play_batch(
        self,
        opponent_probabilities: Float32Array,
        temperature: float,
        start_weights: Float32Array,
        players: NetworkBatch,
    ) -> Float64Array:
        """Return the win rates and the loss rates, of shape (2, players, opponents)."""
        graph, _ = self.policy_task.get_scored_graph()
        probabilities = self._compute_probabilities(players, temperature)
        buffer = np.empty((len(OutcomeTables._fields), len(graph.is_won), LANES), np.float32)
        sums = np.empty((len(opponent_probabilities), 2, LANES), np.float32)
        for opponent, opponent_sums in zip(opponent_probabilities, sums, strict=True):
            _sum_outcomes(
                graph, probabilities, opponent, start_weights, OutcomeTables(*buffer), opponent_sums
            )
        return np.asarray(sums[:, :, : len(players)].transpose(1, 2, 0) / 2, float)


def compute_start_weights(graph: GameGraph, start_positions: str) -> Float32Array:
    """Return the probability that a game starts in each nonterminal position.

    For "all", each number of marks is equally probable, so that the few early positions count.
    """
    mark_counts = graph.mark_counts[: graph.nonterminal_count]
    weights = 1 / np.bincount(mark_counts)[mark_counts]
    if start_positions == "empty":
        weights[mark_counts > 0] = 0
    return np.asarray(weights / weights.sum(), np.float32)


def compute_move_probabilities(
    graph: GameGraph, scores: Float32Array, score_indices: IntArray, temperature: float
) -> Float32Array:
    """Return each position's softmax for at most `LANES` networks, of shape (moves, LANES).

    Network n gives move m the score `scores[n, score_indices[m]]`, and NaN is the lowest score.
    At `temperature` 0 the highest-scoring moves share all probability.
    """
    lane_scores = np.zeros((scores.shape[1], LANES), np.float32)
    lane_scores[:, : len(scores)] = scores.T
    lane_scores[np.isnan(lane_scores)] = MIN_SCORE
    lane_scores.clip(MIN_SCORE, -MIN_SCORE, out=lane_scores)
    probabilities = np.empty((len(score_indices), LANES), np.float32)
    _compute_softmax(graph, lane_scores, score_indices, float(temperature), probabilities)
    return probabilities


@kernel
def _compute_softmax(
    graph: GameGraph,
    scores: Float32Array,
    score_indices: IntArray,
    temperature: float,
    probabilities: Float32Array,
) -> None:
    for position in range(len(graph.starts) - 1):
        first, stop = graph.starts[position], graph.starts[position + 1]
        max_score, weight_sum = splat(MIN_SCORE), splat(0)
        for move in range(first, stop):
            max_score = select_max(max_score, load(scores, score_indices[move]))
        for move in range(first, stop):
            gap = load(scores, score_indices[move]) - max_score
            weight = heaviside(gap)
            if temperature > MIN_TEMPERATURE:
                weight = exp(maximum(gap * (1 / temperature), MIN_LOGIT_GAP))
            store(probabilities, move, weight)
            weight_sum = weight_sum + weight
        normalizer = 1 / weight_sum
        for move in range(first, stop):
            store(probabilities, move, load(probabilities, move) * normalizer)


@kernel
def _sum_outcomes(
    graph: GameGraph,
    probabilities: Float32Array,
    opponent_probabilities: Float32Array,
    start_weights: Float32Array,
    tables: OutcomeTables,
    sums: Float32Array,
) -> None:
    """Store in `sums` the expected wins (row 0) and losses (row 1) of one game on each side."""
    nonterminal_count = len(graph.starts) - 1
    for position in range(nonterminal_count, len(graph.is_won)):
        # The side to move in a won position has lost.
        is_won = splat(1.0 if graph.is_won[position] else 0.0)
        store(tables.own_turn_wins, position, splat(0))
        store(tables.own_turn_losses, position, is_won)
        store(tables.opponent_turn_wins, position, is_won)
        store(tables.opponent_turn_losses, position, splat(0))
    win_sum = loss_sum = splat(0)
    for position in range(nonterminal_count - 1, -1, -1):
        own_wins = own_losses = other_wins = other_losses = splat(0)
        for move in range(graph.starts[position], graph.starts[position + 1]):
            target = graph.targets[move]
            own, opponent = load(probabilities, move), splat(opponent_probabilities[move])
            own_wins = own_wins + own * load(tables.opponent_turn_wins, target)
            own_losses = own_losses + own * load(tables.opponent_turn_losses, target)
            other_wins = other_wins + opponent * load(tables.own_turn_wins, target)
            other_losses = other_losses + opponent * load(tables.own_turn_losses, target)
        store(tables.own_turn_wins, position, own_wins)
        store(tables.own_turn_losses, position, own_losses)
        store(tables.opponent_turn_wins, position, other_wins)
        store(tables.opponent_turn_losses, position, other_losses)
        win_sum = win_sum + (own_wins + other_wins) * start_weights[position]
        loss_sum = loss_sum + (own_losses + other_losses) * start_weights[position]
    store(sums, 0, win_sum)
    store(sums, 1, loss_sum)


SELFPLAY_TASK = TicTacToeSelfPlayTask(AFTERSTATE_TASK)
