"""One neuron with a link to itself, which receives pulses over time."""

import numpy as np
from django import forms

from evolution.engine.formatting import format_number
from evolution.engine.network import LINK, NODE, Network, NetworkSignature
from evolution.engine.network.transfer import TANH
from neuroweb.learn.figures.base import (
    Figure,
    FigureData,
    create_float_slider,
    create_integer_slider,
    draw_diagram,
)

SIGNATURE = NetworkSignature("memory", ("input",), ("output",))
STEP_COUNT = 20
PULSE_STEP = 3
# An output of at least this magnitude in the last step counts as remembering the pulse.
MIN_REMEMBERED_OUTPUT = 0.5


class RecurrenceForm(forms.Form):
    recurrent_weight = create_float_slider("Weight of the loop", 0.5, -2, 2, step=0.05)
    pulse_length = create_integer_slider("Length of the pulse", 1, 0, 8)


def compute_figure(recurrent_weight: float, pulse_length: int) -> FigureData:
    """Return the input and the output at each time step."""
    network = Network(
        SIGNATURE,
        np.array([(1, 0, 1, TANH)], NODE),
        np.array([(0, 0, 1, 1, True, False), (1, 1, 1, recurrent_weight, True, True)], LINK),
    )
    steps = np.arange(1, STEP_COUNT + 1)
    inputs = ((steps >= PULSE_STEP) & (steps < PULSE_STEP + pulse_length)).astype(float)
    outputs = network(inputs[:, None])[:, 0].astype(float).round(2).tolist()
    is_remembered = abs(outputs[-1]) >= MIN_REMEMBERED_OUTPUT
    if not pulse_length:
        verdict = "there was no pulse"
    else:
        verdict = "it remembers the pulse" if is_remembered else "the pulse has faded"
    return {
        "summary": f"At step {STEP_COUNT} the output is {format_number(outputs[-1])}: {verdict}.",
        "is_solved": is_remembered,
        "panels": {"diagram": draw_diagram(network)},
        "chart": {"x": steps.tolist(), "lines": [inputs.tolist(), outputs]},
    }


FIGURE = Figure(RecurrenceForm, compute_figure)
