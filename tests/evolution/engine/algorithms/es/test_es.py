import numpy as np
import pytest

from evolution.engine.algorithms.es import EsSettings, EvolutionStrategy, ma_es
from evolution.engine.layered import build_layered_network
from evolution.engine.task import Evaluation, GenerationContext
from tests.evolution.engine.support import SIGNATURE, RecordingTask, make_evolution


def compute_distance_to_optimum(networks):
    weights = networks.genes.links["weight"].reshape(len(networks), -1)
    return ((weights - 2) ** 2).sum(axis=1)


@pytest.mark.parametrize("max_full_dimension", [2048, 0], ids=["full", "diagonal"])
@pytest.mark.parametrize(("noise", "max_distance"), [(0, 1e-4), (3, 0.2)])
def test_ask_and_tell_optimize_a_function(noise, max_distance, max_full_dimension, monkeypatch):
    monkeypatch.setattr(ma_es, "MAX_FULL_DIMENSION", max_full_dimension)
    strategy, settings = EvolutionStrategy(), EsSettings(hidden_layers="0")
    task, generator = RecordingTask(None), np.random.default_rng(0)
    task.is_stochastic = noise > 0
    state = strategy.init(task, GenerationContext(settings, 1, 1), None)
    distances = []

    for generation in range(1, 151):
        context = GenerationContext(settings, 1, generation)
        candidates = strategy.ask(state, task, context)
        distance = compute_distance_to_optimum(candidates.networks)
        fitness = -distance + generator.normal(0, noise, len(distance))
        state, _ = strategy.tell(state, candidates, Evaluation(fitness), context)
        distances.append(distance[0])

    assert distances[0] > 10
    assert distances[-1] < max_distance


@pytest.mark.parametrize(
    ("generation", "scale"), [(1, 1), (100, 1), (110, 0.8), (150, 0), (999, 0)]
)
def test_cooldown_scales_the_step_of_the_mean(generation, scale):
    strategy, task, steps = EvolutionStrategy(), RecordingTask(None), []
    for cooldown_after in (0, 100):
        context = GenerationContext(EsSettings(cooldown_after=cooldown_after), 1, generation)
        state = strategy.init(task, context, None)
        candidates = strategy.ask(state, task, context)
        evaluation = Evaluation(-compute_distance_to_optimum(candidates.networks))
        next_state, _ = strategy.tell(state, candidates, evaluation, context)
        steps.append(next_state.distribution.mean - state.distribution.mean)

    assert steps[0].all()
    assert steps[1] == pytest.approx(scale * steps[0])


def test_refinement_checkpoint_is_linear_in_network_size():
    ancestor = build_layered_network(SIGNATURE, [97, 97])
    caps = {"max_links": 10_000, "max_neurons": 200}
    evolution = make_evolution(ancestor=ancestor, population=4, refine_after=1, **caps)

    phases = [evolution.advance().phase for _ in range(3)]

    assert phases == ["neat", "es", "es"]
    assert len(evolution.checkpoint()) < 200 * len(ancestor.links)
