import re
from pathlib import Path

import pytest

from evolution.engine import InputError
from evolution.formats.neat_config import read_neat_config
from tests.support.neat_files import CONFIG_PATH, write_neat_config

UNSUPPORTED_KEYS = ["bias_mutate_rate", "compatibility_threshold", "elitism"]


def test_every_key_is_converted_or_listed():
    config = read_neat_config(CONFIG_PATH)
    assert config[1:] == (2, 2, 3.9, UNSUPPORTED_KEYS)
    assert config.settings == {
        "population": 120,
        "initial_hidden": 0,
        "initial_connections": 1.0,
        "disjoint_coefficient": 1.5,
        "excess_coefficient": 1.5,
        "weight_coefficient": 0.5,
        "stagnation_measure": "best",
        "max_stagnation": 20,
        "spared_species": 2,
        "survival": 0.3,
        "crossover": 1.0,
        "add_node": 0.5,
        "delete_node": 0.1,
        "add_connection": 0.8,
        "delete_connection": 0.2,
        "toggle_connection": pytest.approx(1 - 0.9**4),
        "recurrent": 0.0,
        "mutate_weight": 0.8,
        "replace_weight": 0.25,
        "initial_weight": 1.0,
        "weight_step": 0.5,
        "max_weight": 30.0,
        "transfers": "sigmoid",
        "output_transfers": "sigmoid",
        "steepness": 5.0,
        "mutate_transfer": 0.0,
    }


@pytest.mark.parametrize(
    ("overrides", "expected_settings", "expected_keys"),
    [
        ({"initial_connection": "partial_direct 0.5"}, {"initial_connections": 0.5}, []),
        ({"initial_connection": "unconnected"}, {"initial_connections": 0}, []),
        ({"initial_connection": "fs_neat"}, {"initial_connections": 0.5}, ["initial_connection"]),
        (
            {"initial_connection": "full_nodirect", "num_hidden": 3},
            {"initial_hidden": 3},
            ["initial_connection"],
        ),
        ({"feed_forward": False}, {"recurrent": 0.2}, []),
        ({"no_fitness_termination": True}, {"stop_when_solved": False}, []),
        ({"activation_default": "tanh"}, {"transfers": "tanh", "steepness": 2.5}, []),
        ({"activation_options": "sigmoid relu"}, {"transfers": "sigmoid"}, []),
        (
            {"activation_options": "relu cube sigmoid", "activation_mutate_rate": 0.1},
            {"transfers": "sigmoid,relu", "steepness": 5, "mutate_transfer": 0.19},
            ["activation_default", "activation_options"],
        ),
        (
            {"aggregation_options": "sum max", "aggregation_mutate_rate": 0.1},
            {},
            ["aggregation_options", "aggregation_mutate_rate"],
        ),
        (
            {"single_structural_mutation": True},
            {"add_connection": 0.5},
            ["single_structural_mutation"],
        ),
        (
            {"species_fitness_func": "median"},
            {"stagnation_measure": "mean"},
            ["species_fitness_func"],
        ),
        ({"enabled_default": "random"}, {}, ["enabled_default"]),
        ({"weight_init_mean": 1}, {}, ["weight_init_mean"]),
        ({"weight_init_type": "uniform"}, {"initial_weight": 2 / 3**0.5}, ["weight_init_type"]),
        ({"weight_min_value": -40}, {"max_weight": 40}, ["weight_min_value", "bias_min_value"]),
    ],
)
def test_key_conversion(overrides, expected_settings, expected_keys, tmp_path):
    config = read_neat_config(write_neat_config(tmp_path, **overrides))
    actual_settings = {name: config.settings[name] for name in expected_settings}
    assert actual_settings == pytest.approx(expected_settings)
    assert set(config.unsupported_keys) == {*UNSUPPORTED_KEYS, *expected_keys}


def test_varying_response_is_listed(tmp_path):
    config = read_neat_config(write_neat_config(tmp_path, response_init_stdev=0.1))
    assert "response_init_stdev" in config.unsupported_keys


def test_mean_criterion_gives_no_goal(tmp_path):
    config = read_neat_config(write_neat_config(tmp_path, fitness_criterion="mean"))
    assert config.goal is None
    assert config.unsupported_keys[:2] == ["fitness_criterion", "fitness_threshold"]


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"aggregation_default": "product"}, "lacks the aggregation 'product'"),
        ({"activation_default": "clamped"}, "cannot evolve the activation 'clamped'"),
        ({"pop_size": "many"}, "pop_size has the invalid value 'many'"),
        ({"pop_size": 1}, "population: .* 2"),
        ({"num_inputs": 0}, "num_inputs has the invalid value '0'"),
        ({"initial_connection": "partial"}, "initial_connection has the invalid value"),
    ],
)
def test_invalid_value_is_named(overrides, message, tmp_path):
    with pytest.raises(InputError, match=message):
        read_neat_config(write_neat_config(tmp_path, **overrides))


@pytest.mark.parametrize(
    ("text", "message"),
    [(None, "Cannot read"), ("{}", "not a neat-python config"), ("[NEAT]", "lacks pop_size")],
)
def test_other_file_is_rejected(text, message, tmp_path):
    if text:
        (tmp_path / "config").write_text(text)
    with pytest.raises(InputError, match=message):
        read_neat_config(tmp_path / "config")


def test_porting_guide_runs(tmp_path, monkeypatch):
    guide = Path("docs/neat-python.md").read_text(encoding="utf-8")
    write_neat_config(tmp_path, num_outputs=1).rename(tmp_path / "config-feedforward")
    monkeypatch.chdir(tmp_path)
    namespace = {}
    with pytest.warns(UserWarning, match="compatibility_threshold"):
        exec("\n".join(re.findall(r"```python\n(.*?)```", guide, re.DOTALL)), namespace)
    assert namespace["result"].solved
    assert (tmp_path / "winner.py").exists()
