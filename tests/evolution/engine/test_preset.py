import pickle

import numpy as np
import pytest

from evolution.engine import InputError
from evolution.engine.algorithms import ALGORITHMS
from evolution.engine.algorithms.neat import NeatSettings
from evolution.engine.errors import ResourceLimitError
from evolution.engine.layered import build_layered_network
from evolution.engine.resources import ResourceEstimate
from evolution.engine.settings import Settings, compose_settings, list_cost_neutral_settings
from games.tictactoe.presets import PRESETS as TICTACTOE_PRESETS
from games.twenty48.presets import PRESETS as TWENTY48_PRESETS
from tests.evolution.engine.support import make_evolution
from tests.support.experiments import PRESETS as TASK_PRESETS
from tests.support.experiments import create_evolution, run_to_end

PRESETS = TASK_PRESETS | {preset.name: preset for preset in TICTACTOE_PRESETS + TWENTY48_PRESETS}


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("name", ["xor", "iris-perceptron", "double-pole", "tictactoe", "2048"])
def test_every_pairing_runs_and_resumes_or_is_rejected_with_the_reason(name, algorithm):
    needs_targets = algorithm in ("backprop", "transfer-search")
    if needs_targets and name not in ("xor", "iris-perceptron"):
        with pytest.raises(InputError, match=f"{algorithm} cannot run {name}: .* target outputs"):
            PRESETS[name].with_algorithm(algorithm)
        assert ALGORITHMS[algorithm] not in PRESETS[name].get_compatible_algorithms()
        return
    preset = PRESETS[name].with_algorithm(algorithm)
    overrides = preset.settings.get_warmup_settings().model_dump()
    uninterrupted, resumed = (create_evolution(preset, **overrides) for _ in range(2))

    assert uninterrupted.advance().phase == algorithm
    resumed.restore(uninterrupted.checkpoint())
    assert resumed.advance().stats == uninterrupted.advance().stats


def test_evolution_strategy_solves_xor():
    result, _ = run_to_end(create_evolution(PRESETS["xor"].with_algorithm("es")))

    assert result.solved


def test_with_algorithm_keeps_task_settings_and_drops_the_old_algorithms():
    preset = PRESETS["2048"].with_algorithm("es")

    assert (preset.settings.games, preset.settings.output_transfers) == (12, "linear")
    with pytest.raises(InputError, match="no setting 'add_node'"):
        preset.resolve({"add_node": 0.1})


def test_unknown_algorithm_error_lists_the_registered_ones():
    with pytest.raises(InputError, match="one of neat, es, backprop, transfer-search, got 'cma'"):
        PRESETS["xor"].with_algorithm("cma")


def test_composed_settings_survive_pickling():
    settings = PRESETS["2048"].resolve({"games": 3})

    assert pickle.loads(pickle.dumps(settings)) == settings


@pytest.mark.parametrize("value", ["1e3", "1000.0", " 1E+3", "1_000", 1e3, np.int64(1000)])
def test_integer_setting_accepts_any_notation(value):
    assert PRESETS["xor"].resolve({"population": value}).population == 1000


@pytest.mark.parametrize("value", ["1.55e1", "1e999999999", "nan", "inf", "many"])
def test_integer_setting_rejects_other_values(value):
    with pytest.raises(InputError, match="population"):
        PRESETS["xor"].resolve({"population": value})


@pytest.mark.parametrize("algorithm", ["neat", "es"])
def test_population_past_the_memory_limit_is_rejected(algorithm):
    with pytest.raises(ResourceLimitError, match="MB of memory, and the limit is 2,000 MB"):
        PRESETS["2048"].with_algorithm(algorithm).resolve({"population": 50_000})


def test_largest_population_of_small_networks_is_within_the_limits():
    assert PRESETS["xor"].resolve({"population": 50_000}).population == 50_000


@pytest.mark.parametrize(
    ("overrides", "cause"),
    [
        ({"max_neurons": 1000}, "max_links=600 is less than the initial link count 8370"),
        ({"max_links": 10_000}, "max_neurons=100 is less than the ancestor's 180"),
        ({"max_links": 10_000, "max_neurons": 1000, "population": 5000}, "MB of memory"),
    ],
)
def test_ancestor_is_held_to_the_caps_and_limits(overrides, cause):
    preset = PRESETS["xor"]
    ancestor = build_layered_network(preset.task.signature, [90, 90])

    with pytest.raises(InputError, match=cause):
        preset.check_resources(preset.resolve(overrides), ancestor)


def test_population_that_outgrows_the_limit_fails(monkeypatch):
    evolution = make_evolution(add_node=1, add_connection=1)
    monkeypatch.setenv("NEUROWEB_MAX_RUN_STORAGE_MB", "0.07")
    evolution.advance()

    with pytest.raises(ResourceLimitError, match="of storage"):
        run_to_end(evolution, 100)


@pytest.mark.parametrize("text", ["4GB", "nan", "0"])
def test_invalid_resource_limit_names_its_variable(monkeypatch, text):
    monkeypatch.setenv("NEUROWEB_MAX_RUN_MEMORY_MB", text)

    with pytest.raises(InputError, match=f"NEUROWEB_MAX_RUN_MEMORY_MB must be .*, got '{text}'"):
        ResourceEstimate().check_limits()


def test_task_setting_affects_cost_unless_it_is_declared_neutral():
    class TaskSettings(Settings):
        affects_cost = {"reward": False}

        reward: float = 1
        undeclared: int = 1

    names = list_cost_neutral_settings(compose_settings(NeatSettings, TaskSettings), NeatSettings)
    assert set(names) == {*NeatSettings.model_fields, "reward"} - {"trial_every"}
