import numpy as np
import pytest

from evolution.engine.layered import build_layered_network, count_parameters, replace_parameters
from evolution.engine.network import NetworkBatch
from evolution.engine.network.transfer import LINEAR
from evolution.engine.settings import Settings
from evolution.engine.task import GenerationContext
from evolution.tasks.alphabet import AlphabetTask
from evolution.tasks.circles import CirclesTask
from evolution.tasks.xor import Xor

CONTEXT = GenerationContext(Settings(), 0, 1)
# The output's bias, the two hidden neurons' biases, then the weights layer by layer.
OR_BUT_NOT_AND = np.array([-10, -10, -30, 20, 20, 20, 20, 20, -20])


def make_xor_network(parameters):
    return replace_parameters(build_layered_network(Xor.signature, [2]), parameters)


@pytest.mark.parametrize("task", [Xor(), AlphabetTask(), CirclesTask()], ids=lambda task: task.name)
def test_fitness_is_the_number_of_bits_less_the_squared_error(task):
    shape, generator = build_layered_network(task.signature, [3]), np.random.default_rng(0)
    networks = [
        replace_parameters(shape, row)
        for row in generator.normal(size=(5, count_parameters(shape)))
    ]
    errors = [((network(task.inputs) - task.targets) ** 2).sum() for network in networks]

    evaluation = task.evaluate(NetworkBatch.from_networks(networks), CONTEXT)

    assert evaluation.fitness == pytest.approx(task.targets.size - np.array(errors), rel=1e-5)
    assert evaluation.solution_index is None


def test_solution_index_is_the_network_without_wrong_bits():
    networks = [make_xor_network(-OR_BUT_NOT_AND), make_xor_network(OR_BUT_NOT_AND)]

    assert Xor().evaluate(NetworkBatch.from_networks(networks), CONTEXT).solution_index == 1
    assert [Xor().assess(network).solved for network in networks] == [False, True]


def test_output_beyond_its_target_is_no_error():
    network = make_xor_network(OR_BUT_NOT_AND)
    network.nodes["transfer"][0] = LINEAR

    assert np.abs(network(Xor.inputs)).min() > 9
    assert Xor().evaluate(NetworkBatch.from_networks([network]), CONTEXT).fitness == [4]


@pytest.mark.parametrize("number", [0, np.nan])
def test_output_at_threshold_or_nan_is_wrong(number):
    network = make_xor_network(np.full(9, number))

    assert Xor().evaluate(NetworkBatch.from_networks([network]), CONTEXT).solution_index is None
    assert Xor().assess(network).score == 0
    assert np.isfinite(Xor().assess(network).rank).all()
