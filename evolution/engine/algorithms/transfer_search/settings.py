"""The transfer-function search's settings. Where Volná gives a value, it is the default."""

from pydantic import Field

from evolution.engine.settings import Settings


class TransferSearchSettings(Settings):
    affects_cost = {
        "training_population": True,
        "training_generations": True,
        "comparison_seeds": True,
        "comparison_generations": True,
    }
    warmup_limits = dict.fromkeys(
        ("population", "training_generations", "comparison_seeds", "comparison_generations"), 2
    )

    hidden_units: int = Field(5, ge=1, le=50, description="Neurons in the one hidden layer.")
    population: int = Field(30, ge=2, le=200, description="Chromosomes in a generation.")
    crossover: float = Field(
        0.5, ge=0, le=1, description="Probability of one-point crossover, here and in training."
    )
    mutate_transfer: float = Field(
        0.01, ge=0, le=1, description="Probability that one unit of a child is drawn anew."
    )

    training_population: int = Field(
        30, ge=2, le=200, description="Sets of weights in a generation of training."
    )
    training_generations: int = Field(
        500, ge=1, le=5000, description="Generations of training for each chromosome."
    )
    mutate_weight: float = Field(
        0.01,
        ge=0,
        le=1,
        description="Probability that each weight and bias is drawn anew in training.",
    )
    max_weight: float = Field(
        2.0, gt=0, le=100, description="Weights and biases are drawn within plus or minus this."
    )

    comparison_seeds: int = Field(
        20,
        ge=2,
        le=100,
        description="Fresh weight seeds behind each curve of the final comparison.",
    )
    comparison_generations: int = Field(
        900, ge=1, le=5000, description="Generations of training in the final comparison."
    )
