"""One neuron on XOR, with a choice of Volná's four transfer functions."""

import numpy as np
from django import forms

from evolution.engine.network import TRANSFERS
from neuroweb.learn.figures.base import (
    Figure,
    FigureData,
    build_classifier_data,
    create_float_slider,
)
from neuroweb.learn.figures.xor_genomes import INPUT_A, INPUT_B, OUTPUT, TASK, build_genome

VOLNA_TRANSFERS = TRANSFERS[:4]
# The values of a + b at which the curve is sampled.
INPUT_SUMS = np.linspace(-1, 3, 161).round(3)
# Each value of a + b among XOR's cases, with its target.
TARGETS = {0: 0, 1: 1, 2: 0}


class TransferFunctionsForm(forms.Form):
    transfer = forms.ChoiceField(
        label="Transfer function",
        choices=[(name, name.capitalize()) for name in VOLNA_TRANSFERS],
        initial="sigmoid",
        widget=forms.RadioSelect,
    )
    steepness = create_float_slider("Steepness", 3, 0.2, 7)
    bias = create_float_slider("Bias", -0.5, -2.5, 0.5, step=0.05)


def compute_figure(transfer: str, steepness: float, bias: float) -> FigureData:
    """Return the curve and the decision boundary of a neuron whose two weights are 1."""
    links = [(1, INPUT_A, OUTPUT, 1.0, True), (2, INPUT_B, OUTPUT, 1.0, True)]
    network = build_genome({OUTPUT: bias}, links)
    network.nodes["transfer"], network.nodes["steepness"] = TRANSFERS.index(transfer), steepness
    outputs = network(np.column_stack((INPUT_SUMS, np.zeros_like(INPUT_SUMS))))[:, 0]
    data = build_classifier_data(TASK, network)
    data["chart"] = {
        "x": INPUT_SUMS.tolist(),
        "lines": [outputs.astype(float).round(3).tolist()],
        "markers": [{"x": x, "y": y, "label": str(y)} for x, y in TARGETS.items()],
    }
    return data


FIGURE = Figure(TransferFunctionsForm, compute_figure)
