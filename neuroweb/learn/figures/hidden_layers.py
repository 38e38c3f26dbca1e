"""Backpropagation on the circles, by the width of the hidden layer and by epoch."""

from functools import cache
from itertools import product

import numpy as np
from django import forms

from evolution.engine.algorithms.backprop import Backprop, BackpropSettings
from evolution.engine.layered import build_layered_network, replace_parameters
from evolution.engine.network import Network
from evolution.engine.network.transfer import LINEAR
from evolution.tasks.circles import CirclesTask
from neuroweb.learn.figures.base import (
    Figure,
    FigureData,
    build_classifier_data,
    create_integer_slider,
)
from neuroweb.learn.figures.populations import iterate_populations

TASK = CirclesTask()
SEED = 1
MAX_HIDDEN_COUNT = 6
MAX_EPOCHS = 100


class HiddenLayersForm(forms.Form):
    hidden_count = create_integer_slider("Hidden neurons", 1, 0, MAX_HIDDEN_COUNT)
    epoch = create_integer_slider("Epochs of training", MAX_EPOCHS, 1, MAX_EPOCHS)


def compute_figure(hidden_count: int, epoch: int) -> FigureData:
    """Return the decision boundary after `epoch` epochs, with each hidden neuron's own."""
    network = _train_network(hidden_count)[epoch - 1]
    data = build_classifier_data(TASK, network)
    if hidden_count:
        ranges = [axis["range"] for axis in data["plane"]["axes"]]
        data["plane"]["neuron_fields"] = _compute_weighted_sums(network, ranges)
    return data


@cache
def _train_network(hidden_count: int) -> list[Network]:
    """Return the network after each epoch."""
    settings = BackpropSettings(hidden_layers=str(hidden_count), initial_weight=0.5)
    populations = iterate_populations(Backprop(), TASK, settings, SEED, MAX_EPOCHS)
    return [population.networks[0] for population in populations]


def _compute_weighted_sums(network: Network, ranges: list[list[float]]) -> list[list[list[float]]]:
    """Return each hidden neuron's weighted sum at the plane's corners, as (neurons, y, x)."""
    hidden_count, (x_range, y_range) = network.hidden_count, ranges
    signature = TASK.signature._replace(outputs=tuple(map(str, range(hidden_count))))
    layer = build_layered_network(signature, [])
    layer.nodes["transfer"] = LINEAR
    parameters = (network.nodes["bias"][1:], network.links["weight"][: len(layer.links)])
    corners = [(x, y) for y, x in product(y_range, x_range)]
    sums = replace_parameters(layer, np.concatenate(parameters))(corners)
    return list(sums.T.reshape(hidden_count, 2, 2).tolist())


FIGURE = Figure(HiddenLayersForm, compute_figure)
