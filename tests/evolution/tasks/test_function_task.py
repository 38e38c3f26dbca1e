import math
import random
import secrets

import numpy as np
import pytest

from evolution.tasks import make_preset
from tests.support.experiments import create_evolution, run_to_end


def create_preset(fitness, **options):
    return make_preset("mine", fitness, inputs=1, outputs=1, population=20, **options)


def test_run_without_goal_is_never_solved():
    result, champion = run_to_end(create_evolution(create_preset(lambda network: network([1]))), 10)

    assert not result.solved
    assert champion.assessment.score == result.stats.best_fitness > 0.9


def test_noisy_task_uses_separate_training_validation_and_test_draws():
    draws = []

    def fitness(network, rng):
        draws.append(rng.random())
        return draws[-1]

    assessment = create_evolution(create_preset(fitness, noisy=True)).advance().champion.assessment

    assert len(set(draws[:20])) == 1
    assert len(set(draws)) == 1 + 100 + 1000
    assert assessment.score == pytest.approx(sum(draws[-1000:]) / 1000)
    assert assessment.interval[1] - assessment.score == pytest.approx(0.018, abs=0.001)


def test_recurrent_state_is_reset_before_each_call():
    def fitness(network):
        return network([[1]] * 3).sum()

    preset = create_preset(fitness, recurrent=1, add_connection=1)
    champion = run_to_end(create_evolution(preset), 6)[1]
    network = champion.individual.network

    assert network.is_recurrent
    assert [preset.task.assess(network).score for _ in "ab"] == [champion.individual.fitness] * 2


@pytest.mark.parametrize("non_finite", [math.nan, math.inf])
def test_non_finite_champion_loses_to_finite_candidate(non_finite):
    scores = [non_finite]
    evolution = create_evolution(create_preset(lambda network: scores[0], goal=0))
    first = evolution.advance()
    scores[0] = -5

    assert (first.solved, first.champion.assessment.score) == (False, 0)
    assert evolution.advance().champion.assessment.score == -5


@pytest.mark.parametrize("returned", [None, "high", [1, 2]])
def test_non_numeric_score_raises_type_error(returned):
    with pytest.raises(TypeError, match="of mine must return one number"):
        create_evolution(create_preset(lambda network: returned)).advance()


@pytest.mark.parametrize(
    "fitness",
    [
        lambda network: random.random(),
        lambda network: np.random.random(),
        lambda network: random.random() < 0.5,
    ],
)
def test_global_randomness_is_seeded_and_treated_as_noise(fitness):
    preset = create_preset(fitness, goal=0.95)
    (result, champion), (repeated, _) = (run_to_end(create_evolution(preset), 5) for _ in range(2))

    assert result.stats == repeated.stats
    assert not result.solved
    assert champion.assessment.is_reproducible
    assert champion.assessment.score == pytest.approx(0.5, abs=0.05)
    assert "1,000 fresh draws" in champion.assessment.summary


def test_rare_failure_is_detected_as_noise():
    preset = create_preset(lambda network: random.random() > 0.05, goal=1)
    assert not run_to_end(create_evolution(preset), 3)[0].solved


def test_unseedable_randomness_is_reported():
    preset = create_preset(lambda network: secrets.randbits(32) / 2**32, goal=0.95)
    assessment = create_evolution(preset).advance().champion.assessment
    assert (assessment.is_reproducible, assessment.solved) == (False, False)


def test_function_that_seeds_itself_is_deterministic():
    scores = []

    def fitness(network):
        random.seed(1)
        scores.append(random.random())
        return scores[-1]

    assessment = create_evolution(create_preset(fitness)).advance().champion.assessment
    assert (assessment.score, assessment.interval, len(scores)) == (scores[0], None, 20 + 2)
