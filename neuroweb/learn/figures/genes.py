"""A genome for XOR, with a switch for each link gene."""

from django import forms

from evolution.engine.formatting import format_number
from neuroweb.learn.figures.base import Figure, FigureData, build_classifier_data
from neuroweb.learn.figures.xor_genomes import INPUT_A, INPUT_B, OUTPUT, TASK, build_genome

HIDDEN = 3
NAMES = dict(enumerate([*TASK.signature.inputs, *TASK.signature.outputs, f"neuron {HIDDEN}"]))
BIASES = {OUTPUT: -0.5, HIDDEN: -1.5}
# By innovation number: source, target and weight. With all enabled, the network solves XOR.
LINKS = {
    1: (INPUT_A, OUTPUT, 1.0),
    2: (INPUT_B, OUTPUT, 1.0),
    3: (INPUT_A, HIDDEN, 1.0),
    4: (HIDDEN, OUTPUT, -2.2),
    5: (INPUT_B, HIDDEN, 1.0),
}


class GenesForm(forms.Form):
    enabled = forms.TypedMultipleChoiceField(
        label="Link genes, with their weights",
        choices=[
            (innovation, f"{NAMES[source]} → {NAMES[target]}: {format_number(weight)}")
            for innovation, (source, target, weight) in LINKS.items()
        ],
        coerce=int,
        initial=[1],
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )


def compute_figure(enabled: list[int]) -> FigureData:
    """Return the network in which only the links with these innovation numbers are enabled."""
    links = [(innovation, *link, innovation in enabled) for innovation, link in LINKS.items()]
    return build_classifier_data(TASK, build_genome(BIASES, links))


FIGURE = Figure(GenesForm, compute_figure)
