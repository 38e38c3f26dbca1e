import json

import numpy as np
import pytest

from evolution.engine.network import from_document, to_document
from evolution.tasks.alphabet import CIPHER, AlphabetTask
from evolution.tasks.iris import IrisTask
from tests.support.experiments import PRESETS, create_evolution, run_to_end

FAST_OVERRIDES = {"alphabet-volna": {"training_generations": 5}}


def map_in_reverse(function, items):
    return [function(item) for item in reversed(items)][::-1]


@pytest.mark.parametrize("name", PRESETS)
def test_resumed_run_equals_an_uninterrupted_one(name):
    uninterrupted, resumed = (
        create_evolution(name, **FAST_OVERRIDES.get(name, {})) for _ in range(2)
    )
    uninterrupted.advance()
    resumed.restore(uninterrupted.checkpoint())

    for _ in range(2):
        assert resumed.advance(map_in_reverse).stats == uninterrupted.advance().stats


@pytest.mark.parametrize("name", PRESETS)
def test_champion_round_trips_and_has_visualization_data(name):
    task = PRESETS[name].task
    champion = create_evolution(name, **FAST_OVERRIDES.get(name, {})).advance().champion

    loaded = from_document(to_document(champion.individual.network))

    task.check(loaded)
    assert task.assess(loaded) == champion.assessment
    assert json.loads(json.dumps(task.get_visualization_data(loaded), allow_nan=False))


@pytest.mark.parametrize(
    "name", ["xor", "circles", "circles-backprop", "iris-perceptron", "alphabet"]
)
def test_last_champion_gives_every_target(name):
    task = PRESETS[name].task

    step, champion = run_to_end(create_evolution(name))

    assert step.solved
    assert np.array_equal(champion.individual.network(task.inputs) > 0.5, task.targets)


def test_irises_have_the_published_means():
    setosa, versicolour = (IrisTask.inputs[IrisTask.targets[:, 0] == kind] for kind in (0, 1))

    assert len(setosa) == len(versicolour) == 50
    assert setosa.mean(axis=0) == pytest.approx([5.006, 3.428], abs=1e-4)
    assert versicolour.mean(axis=0) == pytest.approx([5.936, 2.770], abs=1e-4)


def test_each_letter_has_its_own_code():
    assert len(set(CIPHER)) == 26
    assert AlphabetTask.inputs[ord("z") - 97].tolist() == [1, 1, 0, 1, 0]
    assert AlphabetTask.targets[ord("z") - 97].tolist() == [0, 0, 1, 1, 0, 1]


def test_code_table_marks_the_bits_that_differ_from_the_cipher():
    champion = create_evolution("alphabet").advance().champion
    letters = AlphabetTask().get_visualization_data(champion.individual.network)["letters"]

    for letter in letters:
        pairs = zip(letter["given"], letter["cipher"], strict=True)
        assert letter["wrong"] == [actual != int(expected) for actual, expected in pairs]
    stats = champion.assessment.metrics
    assert sum(sum(letter["wrong"]) for letter in letters) == stats["bits_wrong"] > 0
    assert sum(not any(letter["wrong"]) for letter in letters) == stats["letters_right"]


def test_visualization_field_starts_at_bottom_left():
    network = run_to_end(create_evolution("iris-perceptron"), 5)[1].individual.network
    data = IrisTask().get_visualization_data(network)
    (left, right), (bottom, top) = (axis["range"] for axis in data["axes"])

    corners = network([[left, bottom], [right, bottom], [left, top]])[:, 0]

    field = data["field"]
    assert [field[0][0], field[0][-1], field[-1][0]] == pytest.approx(corners, abs=1e-3)
    assert all(left < x < right and bottom < y < top for x, y, *_ in data["points"])
