"""One neuron on Fisher's irises, with a slider for each parameter."""

import numpy as np
from django import forms

from evolution.engine.layered import build_layered_network, replace_parameters
from evolution.tasks.iris import IrisTask
from neuroweb.learn.figures.base import (
    Figure,
    FigureData,
    build_classifier_data,
    create_float_slider,
)

TASK = IrisTask()


class PerceptronForm(forms.Form):
    length_weight = create_float_slider("Weight of length", 3, -5, 5)
    width_weight = create_float_slider("Weight of width", -1.8, -5, 5)
    bias = create_float_slider("Bias", -7, -20, 20)


def compute_figure(length_weight: float, width_weight: float, bias: float) -> FigureData:
    """Return the decision boundary of the perceptron with these parameters."""
    parameters = np.array([bias, length_weight, width_weight], np.float32)
    network = replace_parameters(build_layered_network(TASK.signature, []), parameters)
    return build_classifier_data(TASK, network)


FIGURE = Figure(PerceptronForm, compute_figure)
