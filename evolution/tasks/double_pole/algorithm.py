"""The paper's rule for which network takes the long tests."""

from dataclasses import replace
from typing import Any

from evolution.engine.algorithms.base import EvaluatedPopulation
from evolution.engine.algorithms.neat import Neat, NeatSettings
from evolution.engine.algorithms.neat.algorithm import NeatState
from evolution.engine.task import Evaluation, GenerationContext


class NeatValidatingImproved(Neat):
    """Each generation validates the best network of the fittest species that has just improved.

    The population's fittest is often a stable network that drifts off the track, for many
    generations.
    """

    def tell(
        self,
        state: NeatState,
        candidates: Any,
        evaluation: Evaluation,
        context: GenerationContext[NeatSettings],
    ) -> tuple[NeatState, EvaluatedPopulation]:
        state, population = super().tell(state, candidates, evaluation, context)
        if context.generation > 1:
            best = max(population.improved_indices, key=population.fitness.item, default=None)
            population = replace(
                population, candidate_index=best, needs_validation=best is not None
            )
        return state, population
