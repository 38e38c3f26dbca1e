"""The two versions of the task, with the paper's fitness functions and criteria."""

import math
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from evolution.engine.arrays import Float64Array, IntArray
from evolution.engine.network import Network, NetworkBatch, NetworkSignature
from evolution.engine.task import (
    TEST_SET,
    Assessment,
    Evaluation,
    EvaluationConfig,
    GenerationContext,
    MapFunction,
    Task,
    serial_map,
)
from evolution.tasks.double_pole import physics
from evolution.tasks.double_pole.episode import (
    OSCILLATION_STEPS,
    EpisodeResults,
    record_trajectory,
    run_episodes,
)

LONG_TEST_STEPS = 100_000
SHORT_TEST_STEPS = 1000
MIN_BALANCED_STARTS = 200
VISUALIZED_STEPS = 500

# Each of the cart's and the long pole's variables at 5, 25, 50, 75 and 95% of its range.
GENERALIZATION_STARTS = np.array(list(product(*[(-0.9, -0.5, 0, 0.5, 0.9)] * 4, [0], [0]))) * (
    (2.16, 1.35, math.radians(3.6), math.radians(8.6), 0, 0)
)
VARIABLES = (
    *("cart position", "cart velocity"),
    *("long pole angle", "long pole velocity"),
    *("short pole angle", "short pole velocity"),
)


class DoublePoleTask(Task[Any]):
    metric_name = f"Steps balanced, of {LONG_TEST_STEPS:,}"
    supports_recurrent = True
    visualization = "double_pole"

    def __init__(self, initial_angle_degrees: float = 1.0) -> None:
        """Episodes start at rest, with the long pole at this angle."""
        self.start = np.array([[0, 0, math.radians(initial_angle_degrees), 0, 0, 0]])

    def assess(
        self,
        network: Network,
        config: EvaluationConfig = TEST_SET,
        map_function: MapFunction = serial_map,
    ) -> Assessment:
        steps = int(run_episodes(network.compiled, self.start, LONG_TEST_STEPS).steps[0, 0])
        summary = f"Balances for {steps:,} of {LONG_TEST_STEPS:,} steps"
        return Assessment(steps, summary, steps == LONG_TEST_STEPS, {"steps": steps})

    def get_visualization_data(self, network: Network) -> dict[str, Any]:
        positions = record_trajectory(network.compiled, self.start, VISUALIZED_STEPS)[:, ::2]
        return {
            "positions": positions.round(4).tolist(),
            "falls": len(positions) <= VISUALIZED_STEPS,
            "step_seconds": physics.TIME_STEP * physics.SUBSTEP_COUNT,
            "track_end": physics.TRACK_END,
            "lengths": [2 * physics.LONG_HALF_LENGTH, 2 * physics.SHORT_HALF_LENGTH],
        }


class MarkovianDoublePoleTask(DoublePoleTask):
    signature = NetworkSignature("double-pole", VARIABLES, ("force",))
    title = "Double pole"

    def evaluate(self, networks: NetworkBatch, context: GenerationContext[Any]) -> Evaluation:
        steps, _ = _run_batches(self.start, networks.split(8), LONG_TEST_STEPS, context.map)
        solution_index = int(steps.argmax()) if steps.max() == LONG_TEST_STEPS else None
        return Evaluation(steps.astype(float), int(steps.sum()), solution_index)


class NonMarkovianDoublePoleTask(DoublePoleTask):
    signature = NetworkSignature("double-pole-no-velocities", VARIABLES[::2], ("force",))
    title = "Double pole, without velocities"

    def evaluate(self, networks: NetworkBatch, context: GenerationContext[Any]) -> Evaluation:
        """Gruau's fitness, which keeps a network from winning by shaking the cart."""
        steps, oscillation = _run_batches(
            self.start, networks.split(100), SHORT_TEST_STEPS, context.map
        )
        stability_fitness = np.divide(
            0.75, oscillation, out=np.zeros(len(steps)), where=steps >= OSCILLATION_STEPS
        )
        return Evaluation(
            0.1 * steps / SHORT_TEST_STEPS + 0.9 * stability_fitness, int(steps.sum())
        )

    def assess(
        self,
        network: Network,
        config: EvaluationConfig = TEST_SET,
        map_function: MapFunction = serial_map,
    ) -> Assessment:
        long_test = super().assess(network)
        if not long_test.solved:
            return long_test
        count = int(
            (
                run_episodes(network.compiled, GENERALIZATION_STARTS, SHORT_TEST_STEPS).steps
                == SHORT_TEST_STEPS
            ).sum()
        )
        return Assessment(
            long_test.score,
            f"{long_test.summary}, and from {count} of {len(GENERALIZATION_STARTS)} other starts",
            solved=count >= MIN_BALANCED_STARTS,
            metrics={**long_test.metrics, "starts_survived": count},
            tiebreak=(count,),
        )


def _run_batches(
    start: Float64Array, batches: list[NetworkBatch], max_steps: int, map_function: MapFunction
) -> tuple[IntArray, Float64Array]:
    """Return each network's balanced steps and oscillation."""
    results = map_function(partial(_run_batch, start, max_steps), batches)
    steps, oscillation = zip(*results, strict=True)
    return np.concatenate(steps)[:, 0], np.concatenate(oscillation)[:, 0]


def _run_batch(start: Float64Array, max_steps: int, networks: NetworkBatch) -> EpisodeResults:
    return run_episodes(networks.compile(), start, max_steps)
