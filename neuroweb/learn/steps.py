"""The steps of the introduction, in order. The text of each is in templates/learn/steps/."""

from typing import NamedTuple

from django.urls import reverse

from evolution.runs.examples import Example
from neuroweb.learn.figures import (
    crossover,
    genes,
    hidden_layers,
    mutation,
    perceptron,
    recurrence,
    self_play,
    shared_weights,
    species,
    transfer_functions,
)
from neuroweb.learn.figures.base import Figure

NETWORKS, EVOLUTION = "What a network is", "How networks evolve"
XOR_EXAMPLE = Example("xor", "XOR", "xor", generations=300)

# Smaller than in her paper, so that it converges and draws its comparison within seconds.
VOLNA_EXAMPLE = Example(
    "transfer-functions",
    "Volná’s alphabet",
    "alphabet-volna",
    generations=200,
    overrides={
        "population": 12,
        "training_generations": 100,
        "comparison_seeds": 5,
        "comparison_generations": 300,
    },
)


class Step(NamedTuple):
    """One page, with the run that it links to."""

    slug: str
    part: str
    title: str
    summary: str
    figure: Figure
    example: Example

    @property
    def initial_figure_url(self) -> str:
        query = self.figure.get_initial_values()
        return reverse("learn:figure", args=[self.slug], query=query)

    @property
    def template_name(self) -> str:
        return f"learn/steps/{self.slug.replace('-', '_')}.html"


STEPS = (
    Step(
        "perceptron",
        NETWORKS,
        "The perceptron",
        "Move a weight, and see one neuron’s line move.",
        perceptron.FIGURE,
        Example("perceptron", "a perceptron", "iris-perceptron", generations=5000),
    ),
    Step(
        "hidden-layers",
        NETWORKS,
        "Hidden layers",
        "Add neurons until straight lines enclose a disc.",
        hidden_layers.FIGURE,
        Example("hidden-layer", "a hidden layer", "circles-backprop", generations=2000),
    ),
    Step(
        "recurrence",
        NETWORKS,
        "Recurrence",
        "Strengthen a loop until it becomes a memory.",
        recurrence.FIGURE,
        Example("memory", "evolving a memory", "double-pole-no-velocities", generations=300),
    ),
    Step(
        "shared-weights",
        NETWORKS,
        "Shared weights",
        "Find edges in a whole picture with nine weights.",
        shared_weights.FIGURE,
        Example("2048", "shared weights in 2048", "2048", generations=100),
    ),
    Step(
        "genes",
        EVOLUTION,
        "Genes",
        "Switch genes on, and build a network from them.",
        genes.FIGURE,
        XOR_EXAMPLE,
    ),
    Step(
        "mutation",
        EVOLUTION,
        "Mutation",
        "Grow a network one random change at a time.",
        mutation.FIGURE,
        Example("growth", "growing a network", "circles", generations=300),
    ),
    Step(
        "crossover",
        EVOLUTION,
        "Crossover",
        "Cross two parents of different shapes.",
        crossover.FIGURE,
        XOR_EXAMPLE,
    ),
    Step(
        "species",
        EVOLUTION,
        "Species",
        "Move the threshold that divides a population.",
        species.FIGURE,
        Example("species", "species", "xor", 150, overrides={"stop_when_solved": False}),
    ),
    Step(
        "transfer-functions",
        EVOLUTION,
        "Transfer functions",
        "Change a neuron’s curve, and solve XOR with it alone.",
        transfer_functions.FIGURE,
        VOLNA_EXAMPLE,
    ),
    Step(
        "self-play",
        EVOLUTION,
        "Self-play",
        "Let a champion play its own ancestor.",
        self_play.FIGURE,
        Example("self-play", "self-play", self_play.PRESET_NAME, 1000, seed=self_play.SEED),
    ),
)
STEPS_BY_SLUG = {step.slug: step for step in STEPS}
