"""NEAT in turns with an evolution strategy that suits noisy, deceptive returns.

The strategy keeps its step size, and moves toward the best quarter of its mirrored samples. A
gradient of the samples' mean rank would instead favour policies that tolerate the perturbations,
such as ending the episode early, over the rare sample that reaches a large terminal reward.
"""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from evolution.engine.algorithms.base import EvaluatedPopulation
from evolution.engine.algorithms.es import ma_es
from evolution.engine.algorithms.es.algorithm import EsCandidates, EsState, EvolutionStrategy
from evolution.engine.algorithms.neat import Neat
from evolution.engine.arrays import IntArray
from evolution.engine.task import Evaluation, GenerationContext

PARENT_FRACTION = 0.25
# The mean moves this fraction of the way to the parents, which averages over episodes.
LEARNING_RATE = 0.5
# Per generation. A discrete action is the same at any scale of the weights, so their growth would
# shrink the effective step size until the search stalls.
WEIGHT_DECAY = 0.015


class TruncationStrategy(EvolutionStrategy):
    """A (μ/μ_w, λ) strategy with isotropic mirrored samples and weight decay."""

    def __init__(self, goal: float | None) -> None:
        self._goal = math.inf if goal is None else goal

    def tell(
        self,
        state: EsState,
        candidates: EsCandidates,
        evaluation: Evaluation,
        context: GenerationContext[Any],
    ) -> tuple[EsState, EvaluatedPopulation]:
        """Validate the mean early only if its own fitness reaches the goal, not a sample's."""
        state, population = super().tell(state, candidates, evaluation, context)
        reaches_goal = bool(evaluation.fitness[0] >= self._goal)
        return state, replace(population, needs_validation=reaches_goal)

    def _draw_samples(
        self, distribution: ma_es.MaEsState, count: int, generator: np.random.Generator
    ) -> ma_es.Samples:
        half = generator.standard_normal((math.ceil(count / 2), len(distribution.mean)), np.float32)
        noise = np.vstack((half, -half))[:count]
        return ma_es.Samples(noise, noise, distribution.mean + distribution.sigma * noise)

    def _update_distribution(
        self, distribution: ma_es.MaEsState, candidates: EsCandidates, ranking: IntArray
    ) -> ma_es.MaEsState:
        parents = ranking[: math.ceil(PARENT_FRACTION * len(ranking))]
        direction = ma_es.compute_rank_weights(len(parents)) @ candidates.samples.noise[parents]
        mean = distribution.mean + LEARNING_RATE * distribution.sigma * direction
        return distribution._replace(mean=(1 - WEIGHT_DECAY) * mean)


class PolicyNeat(Neat):
    """NEAT that refines weights with `TruncationStrategy`."""

    def __init__(self, goal: float | None) -> None:
        self._strategy = TruncationStrategy(goal)
