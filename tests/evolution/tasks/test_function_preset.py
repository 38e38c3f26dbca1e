import json
import re
from pathlib import Path

import numpy as np
import pytest

from evolution.engine import InputError, load_network
from evolution.tasks import make_preset
from tests.support.site import Site

GUIDE = (Path(__file__).parents[3] / "docs" / "own-task.md").read_text(encoding="utf-8")


def create_preset(fitness=lambda network: 0, name="mine", **options):
    return make_preset(name, fitness, **{"inputs": 1, "outputs": 1, "population": 20, **options})


def test_guide_example_reaches_its_goal(tmp_path):
    (code,) = re.findall(r"```python\n(.*?)```", GUIDE, re.DOTALL)
    (tmp_path / "parking.py").write_text(code)
    site = Site(tmp_path, NEUROWEB_TASKS=str(tmp_path / "parking.py"))

    output = site.run("evolve", "parking", "--seed", 1, "--save", tmp_path / "best.json", "--json")

    exec(code, guide := {})
    assert len(code.splitlines()) < 30
    assert json.loads(output.splitlines()[-1])["solved"]
    assert guide["fitness"](load_network(tmp_path / "best.json")) >= -0.01


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"name": "my task"}, "name must be"),
        ({"inputs": 0}, "inputs must be a count"),
        ({"inputs": 10**9}, "inputs must be a count"),
        ({"outputs": "speed"}, "outputs must be a count"),
        ({"outputs": ["a\nb"]}, "printable"),
        ({"pop_size": 50}, "no setting 'pop_size'"),
        ({"add_node": 2}, "add_node"),
        ({"name": 5}, "name must be"),
        ({"inputs": 2.5}, "inputs must be a count"),
        ({"inputs": True}, "inputs must be a count"),
        ({"goal": "high"}, "goal must be a finite number"),
        ({"goal": float("nan")}, "goal must be a finite number"),
        ({"generations": 2.5}, "generations must be an integer"),
        ({"seconds": 0}, "seconds must be > 0"),
        ({"fitness": 3}, "fitness must be a function"),
        ({"noisy": "no"}, "noisy must be True or False"),
        ({"inputs": 0, "generations": 0, "add_node": 2}, "inputs must.*generations must.*add_node"),
        ({"noisy": True}, r"must take \(network, rng\)"),
        ({"fitness": lambda genomes, config: None}, r"must take \(network\)"),
    ],
)
def test_invalid_argument_is_named(options, message):
    with pytest.raises(InputError, match=message):
        create_preset(**options)


def test_numpy_values_are_accepted():
    preset = create_preset(
        inputs=np.array(["x", "y"]),
        outputs=np.int64(3),
        generations=np.int64(5),
        population=np.int32(8),
    )
    signature = preset.task.signature
    assert (signature.inputs, len(signature.outputs)) == (("x", "y"), 3)
    assert json.dumps([preset.generations, preset.settings.population]) == "[5, 8]"


@pytest.mark.parametrize(
    ("options", "max_links", "max_neurons"),
    [
        ({}, 600, 100),
        ({"inputs": 784, "outputs": 10}, 15_680, 100),
        ({"inputs": 784, "outputs": 10, "max_links": 8000}, 8000, 100),
        ({"initial_hidden": 200}, 802, 400),
    ],
)
def test_default_caps_follow_task_size(options, max_links, max_neurons):
    settings = create_preset(**options).settings
    assert (settings.max_links, settings.max_neurons) == (max_links, max_neurons)


def test_largest_signature_starts_sparse():
    assert create_preset(inputs=1000, outputs=1000).settings.initial_connections < 1
