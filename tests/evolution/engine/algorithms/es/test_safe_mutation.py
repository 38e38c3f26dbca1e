import numpy as np
import pytest

from evolution.engine.algorithms.es import EsSettings, EvolutionStrategy, ma_es, safe_mutation
from evolution.engine.task import Evaluation, GenerationContext
from tests.evolution.engine.support import RecordingTask


@pytest.mark.parametrize("max_full_dimension", [2048, 0], ids=["full", "diagonal"])
def test_steps_are_bounded_in_parameters_and_in_behavior(max_full_dimension, monkeypatch):
    monkeypatch.setattr(ma_es, "MAX_FULL_DIMENSION", max_full_dimension)
    generator, sensitivities = np.random.default_rng(0), np.geomspace(0.01, 30, 40)
    rotation = (
        np.linalg.qr(generator.normal(size=(40, 40)))[0] if max_full_dimension else np.eye(40)
    )
    state = ma_es.create_state(np.zeros(40), sigma=0.5)

    for _ in range(300):
        samples = ma_es.draw_samples(state, 12, generator)
        changes = (samples.points @ rotation * sensitivities).astype(np.float32)
        state = safe_mutation.adapt_to_behaviors(state, samples, changes)

    stds = (ma_es.draw_samples(state, 20_000, generator).points @ rotation).std(axis=0)
    assert stds == pytest.approx((0.5**-2 + sensitivities**2) ** -0.5, rel=0.05)


@pytest.mark.parametrize("population", [2, 300])
def test_behaviors_change_the_matrix_and_not_the_mean(population):
    strategy, task = EvolutionStrategy(), RecordingTask(None)
    context = GenerationContext(EsSettings(population=population, sigma=1), 1, 1)
    state, generator = strategy.init(task, context, None), np.random.default_rng(0)
    candidates = strategy.ask(state, task, context)
    fitness, behaviors = generator.random(population), generator.random((population, 5), np.float32)

    plain, adapted = (
        strategy.tell(state, candidates, evaluation, context)[0].distribution
        for evaluation in (Evaluation(fitness), Evaluation(fitness, behaviors=100 * behaviors))
    )

    assert np.array_equal(adapted.mean, plain.mean)
    assert 0 < np.linalg.det(adapted.transform_matrix) < np.linalg.det(plain.transform_matrix)


@pytest.mark.parametrize(
    "matrix", [np.diag([1, 0.1]), np.array([1, 0.1])], ids=["full", "diagonal"]
)
@pytest.mark.parametrize(
    ("value", "sigma", "rate"), [(0, 0.5, 0), (2.4, 0.8, 0), (3.03, 1, 1 / 101), (30, 1, 0.02)]
)
def test_large_mean_raises_sigma_and_then_decays_where_steps_are_large(matrix, value, sigma, rate):
    state = ma_es.create_state(np.full(2, float(value)), 0.5)._replace(transform_matrix=matrix)
    limited = safe_mutation.limit_parameter_scale(state)
    assert limited.sigma == pytest.approx(sigma)
    assert limited.mean == pytest.approx([value * (1 - rate), value * (1 - rate / 100)])
