"""NEAT's settings."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from evolution.engine.algorithms.settings import (
    HiddenTransfers,
    Magnitude,
    MaxWeight,
    OutputTransfers,
    Population,
    Steepness,
)
from evolution.engine.network.genes import MAX_HIDDEN, MAX_LINKS
from evolution.engine.settings import Probability, Settings

Coefficient = Annotated[float, Field(ge=0, le=100)]
Generations = Annotated[int, Field(ge=0, le=10**9)]


class NeatSettings(Settings):
    warmup_limits = {"population": 4, "refine_after": 2}

    population: Population = 150

    initial_connections: Probability = Field(
        1.0, description="Fraction of possible links in an initial network."
    )
    initial_hidden: int = Field(
        0, ge=0, le=300, description="Hidden neurons in an initial network."
    )
    initial_weight: Magnitude = Field(1.0, description="Standard deviation of a new weight.")

    target_species: int = Field(
        10, ge=1, le=200, description="The threshold moves toward this number of species."
    )
    initial_threshold: Magnitude = Field(
        1.0, description="The initial compatibility threshold between species."
    )
    excess_coefficient: Coefficient = Field(
        1.0, description="c1: weight of excess links in distance."
    )
    disjoint_coefficient: Coefficient = Field(
        1.0, description="c2: weight of disjoint links in distance."
    )
    weight_coefficient: Coefficient = Field(
        0.4, description="c3: weight of the mean weight difference in distance."
    )
    max_stagnation: Generations = Field(
        15, description="A species dies after this many generations without progress; 0 is never."
    )
    stagnation_measure: Literal["best", "mean"] = Field(
        "best", description="Which fitness of a species must rise to count as progress."
    )
    spared_species: int = Field(
        1, ge=0, le=200, description="This many of the fittest species never die of stagnation."
    )

    selection_pressure: float = Field(
        1.0, ge=0, le=20, description="Offspring follow a species' mean of rank to this power."
    )
    survival: float = Field(
        0.2, gt=0, le=1, description="Fraction of each species that may reproduce."
    )
    crossover: Probability = Field(0.75, description="Probability that a child has two parents.")
    link_cost: float = Field(
        0.0, ge=0, le=1e6, description="Fitness that selection takes off for each enabled link."
    )

    add_node: Probability = Field(0.1, description="Probability that a child gains a neuron.")
    add_connection: Probability = Field(0.3, description="Probability that a child gains a link.")
    delete_node: Probability = Field(0.01, description="Probability that a child loses a neuron.")
    delete_connection: Probability = Field(
        0.02, description="Probability that a child loses a link."
    )
    toggle_connection: Probability = Field(
        0.01, description="Probability that a link is enabled or disabled."
    )
    new_neuron_inputs: int = Field(
        0,
        ge=0,
        le=32,
        description="0: a new neuron splits a link. Otherwise it is added parallel to the link, "
        "with up to this many inputs and a small outgoing weight.",
    )
    recurrent: Probability = Field(0.0, description="Probability that a new link is recurrent.")
    max_neurons: int = Field(100, ge=0, le=MAX_HIDDEN, description="Maximum hidden neurons.")
    max_links: int = Field(600, ge=1, le=MAX_LINKS, description="Maximum links, enabled or not.")

    mutate_weight: Probability = Field(
        0.8, description="Probability that each weight and bias changes."
    )
    replace_weight: Probability = Field(
        0.1, description="Probability that such a change is a new weight."
    )
    weight_step: Magnitude = Field(0.5, description="Standard deviation of any other change.")
    step_range: float = Field(
        1.0, ge=1, le=1e6, description="Each child's step is up to this many times smaller."
    )
    max_weight: MaxWeight = 30.0

    transfers: HiddenTransfers = "sigmoid"
    output_transfers: OutputTransfers = "sigmoid"
    mutate_transfer: Probability = Field(
        0.05, description="Probability that one of a child's neurons draws a new transfer function."
    )
    steepness: Steepness = 1.0
    mutate_steepness: Probability = Field(
        0.0, description="Probability that one of a child's neurons changes its steepness."
    )

    refine_after: Generations = Field(
        0,
        description="After this many generations of NEAT, an evolution strategy refines the "
        "fittest network's weights; 0 is never.",
    )
    refine_for: int = Field(
        200,
        ge=1,
        le=10**9,
        description="Generations of refinement. Then NEAT continues from the result, and so on.",
    )
    refine_step: Magnitude = Field(0.1, description="The evolution strategy's initial step size.")

    @model_validator(mode="after")
    def validate_initial_hidden(self) -> Self:
        if self.initial_hidden > self.max_neurons:
            raise ValueError(
                f"initial_hidden={self.initial_hidden} is above max_neurons={self.max_neurons}"
            )
        return self
