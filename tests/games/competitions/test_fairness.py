from dataclasses import replace

import numpy as np
import pytest

from evolution.engine.budget import Budget
from evolution.engine.errors import InputError
from evolution.engine.evolution import Evolution
from evolution.engine.task import Assessment, Evaluation
from evolution.runs.registry import get_preset
from evolution.tasks import make_preset
from evolution.tasks.gym.task import EnvironmentSettings
from evolution.tasks.xor import Xor
from games.competitions import fairness
from games.custom.task import GridGameSettings


class CountingTask(Xor):
    """Counts the networks that it evaluates, and its validations."""

    is_stochastic = True
    evaluation_count = validation_count = 0

    def evaluate(self, networks, context):
        self.evaluation_count += len(networks)
        return Evaluation(np.arange(len(networks), dtype=float))

    def assess(self, network, config, map_function):
        self.validation_count += config.is_validation
        return Assessment(0, "")


@pytest.mark.parametrize(
    ("name", "algorithm", "expected"),
    [
        ("xor", "", set()),
        ("2048", "", {"games"}),
        ("tictactoe-langhoff", "", {"population", "fitness"}),
        (
            "connect4",
            "es",
            {"openings", "champion_openings", "fitness_depth", "shallow_generations"}
            | {"population_opponents", "hall_of_fame_opponents"},
        ),
        ("circles-backprop", "", {"optimizer"}),
    ],
)
def test_settings_that_buy_work_are_not_allowed(name, algorithm, expected):
    preset = get_preset(name).with_algorithm(algorithm)
    refused = {*type(preset.settings).model_fields} - {*fairness.list_allowed_settings(preset)}
    assert refused == expected | {"trial_every", "stop_when_solved"}


def test_episodes_and_depth_of_users_problems_are_not_allowed():
    for model, name in ((EnvironmentSettings, "episodes"), (GridGameSettings, "search_depth")):
        preset = replace(get_preset("xor"), settings=model())
        assert name not in fairness.list_allowed_settings(preset)


def test_population_is_fixed_if_a_function_scores_it_as_a_whole():
    arguments = {"inputs": 1, "outputs": 1, "validation": lambda network: 0}
    for is_whole in (False, True):
        preset = make_preset("own", lambda networks: 0, population_fitness=is_whole, **arguments)
        assert ("population" in fairness.list_allowed_settings(preset)) is not is_whole


def test_no_population_gets_more_validations_from_the_engine():
    def count_work(population):
        preset = replace(get_preset("xor"), task=(task := CountingTask()))
        base = preset.resolve({"population": 20, "refine_after": 7, "refine_for": 5}).model_dump()
        values = fairness.build_entry_settings(base, {"population": population}, 1200)
        list(Evolution(preset, preset.resolve(values), 1).run(Budget(1200 // population)))
        assert task.evaluation_count == 1200
        expected = fairness.count_validations(1200 // population, values["trial_every"])
        assert task.validation_count == expected
        return task.validation_count

    assert [count_work(population) for population in (20, 4, 40, 100, 200)] == [10, 10, 9, 7, 6]


@pytest.mark.parametrize(
    ("population", "budget", "message"),
    [
        (1001, 100_000, "at most 1,000, got 1,001"),
        (201, 400, "at most 200, got 201"),
        (2, 400, "at least 51, got 2"),
    ],
)
def test_extreme_population_is_refused_with_its_limit(population, budget, message):
    settings = {"population": 100, "trial_every": 10}
    with pytest.raises(InputError, match=message):
        fairness.build_entry_settings(settings, {"population": population}, budget)
