"""The initial search distribution of the `2048-deep` preset."""

from dataclasses import replace

from evolution.engine import random
from evolution.engine.algorithms.base import TaskSpec
from evolution.engine.algorithms.es import EsSettings, EvolutionStrategy
from evolution.engine.algorithms.es.algorithm import EsState, create_random_network
from evolution.engine.network import Network
from evolution.engine.task import GenerationContext
from games.twenty48.deep_network import create_random_deep_network
from games.twenty48.task import AFTERSTATE_TASK

# Around a trained network, the transform matrix starts as this multiple of the identity. Safe
# mutation then enlarges it along the directions that the network tolerates.
ANCESTOR_MATRIX_SCALE = 0.03


class TwoLayerStrategy(EvolutionStrategy):
    """Starts from a random network of two layers, or with small mutations from an ancestor."""

    def init(
        self, task: TaskSpec, context: GenerationContext[EsSettings], ancestor: Network | None
    ) -> EsState:
        if ancestor is None:
            generator = random.create_generator(context.run_seed, "first weights")
            layered = create_random_network(AFTERSTATE_TASK, context)
            return super().init(task, context, create_random_deep_network(layered, generator))
        state = super().init(task, context, ancestor)
        matrix = state.distribution.transform_matrix * ANCESTOR_MATRIX_SCALE
        return replace(state, distribution=state.distribution._replace(transform_matrix=matrix))
