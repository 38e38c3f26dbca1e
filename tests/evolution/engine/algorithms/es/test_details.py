import numpy as np
import pytest

from evolution.engine.algorithms.es import EsSettings, EvolutionStrategy, ma_es
from evolution.engine.algorithms.es.details import build_details
from evolution.engine.task import Evaluation, GenerationContext
from tests.evolution.engine.support import RecordingTask


@pytest.mark.parametrize("max_full_dimension", [2048, 0], ids=["full", "diagonal"])
def test_details_describe_the_sampled_weights_of_the_first_links(max_full_dimension, monkeypatch):
    monkeypatch.setattr(ma_es, "MAX_FULL_DIMENSION", max_full_dimension)
    strategy, task = EvolutionStrategy(), RecordingTask(None)
    settings = EsSettings(hidden_layers="3", population=2000)
    state = strategy.init(task, GenerationContext(settings, 1, 1), None)

    for generation in range(1, 5):
        context = GenerationContext(settings, 1, generation)
        candidates = strategy.ask(state, task, context)
        weights = candidates.networks.genes.links["weight"].reshape(2000, -1)[:, :4]
        fitness = -((weights[:, 0] - state.distribution.mean[len(state.nodes)]) ** 2)
        state, population = strategy.tell(state, candidates, Evaluation(fitness), context)

    stds = weights[1:].std(axis=0)
    assert stds[0] < stds[1] / 1.5
    assert population.details["weight_stds"] == pytest.approx(stds, rel=0.1)
    assert population.details["weight_means"] == pytest.approx(weights.mean(axis=0), abs=0.05)


@pytest.mark.parametrize("weight_count", [0, 1])
def test_details_of_a_network_with_few_links_omit_the_biases(weight_count):
    distribution = ma_es.create_state(np.array([9.0] + [2.0] * weight_count), sigma=0.5)
    assert build_details(distribution, bias_count=1) == {
        "weight_means": [2.0] * weight_count,
        "weight_stds": [0.5] * weight_count,
    }
