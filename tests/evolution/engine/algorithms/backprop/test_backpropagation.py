import numpy as np
import pytest

from evolution.engine import InputError
from evolution.engine.algorithms.backprop.backpropagation import train_epoch
from evolution.engine.layered import (
    build_layered_network,
    compile_fixed_topology,
    count_parameters,
    replace_parameters,
)
from evolution.tasks.alphabet import AlphabetTask
from tests.support.experiments import create_evolution, run_to_end

EPSILON = 0.01


@pytest.mark.parametrize("widths", [[], [4], [4, 3, 2]])
def test_train_epoch_matches_finite_difference_gradient(widths):
    task, example = AlphabetTask(), 22
    topology = build_layered_network(task.signature, widths)
    parameters = np.random.default_rng(0).standard_normal(count_parameters(topology), np.float32)

    def compute_error(parameters):
        outputs = replace_parameters(topology, parameters)(task.inputs[example]).astype(float)
        return ((outputs - task.targets[example]) ** 2).sum() / 2

    offsets = EPSILON * np.eye(len(parameters))
    gradient = [
        (compute_error(parameters + offset) - compute_error(parameters - offset)) / (2 * EPSILON)
        for offset in offsets
    ]
    moved = train_epoch(
        compile_fixed_topology(topology), parameters, task.inputs, task.targets, [example], 0.5
    )

    assert np.abs(gradient).max() > 0.05
    assert (parameters - moved) / 0.5 == pytest.approx(gradient, abs=2e-5)


def test_reported_error_is_half_the_mean_squared_error():
    evolution = create_evolution("iris-perceptron")
    step, task = evolution.advance(), evolution.preset.task

    residuals = step.champion.individual.network(task.inputs) - task.targets

    assert step.stats.details["error"] == pytest.approx((residuals**2).mean() / 2, abs=1e-6)


def test_perceptron_fails_on_the_circles():
    _, champion = run_to_end(create_evolution("circles-backprop", hidden_layers="0"), 200)

    assert champion.individual.network.hidden_count == 0
    assert champion.assessment.metrics["points_wrong"] > 50


def test_hidden_layers_get_the_widths_that_were_set():
    network = (
        create_evolution("circles-backprop", hidden_layers="5, 3")
        .advance()
        .champion.individual.network
    )

    assert (network.hidden_count, network.link_count) == (8, 2 * 5 + 5 * 3 + 3)


@pytest.mark.parametrize("widths", ["eight", "-1", "4,0", "51", "2,2,2,2,2", "2.5", "²"])
def test_invalid_hidden_layers_are_rejected(widths):
    with pytest.raises(InputError, match="hidden_layers: give 0, or up to 4 widths"):
        create_evolution("circles-backprop", hidden_layers=widths)
