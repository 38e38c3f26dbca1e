"""The results of one generation, as the evolution loop yields them."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from evolution.engine.budget import StopReason
from evolution.engine.network import Network
from evolution.engine.task import Assessment


class GenerationStats(NamedTuple):
    """One generation's statistics. Those of fitness are None if no fitness was finite."""

    number: int
    # Both count from the start of the run.
    evaluations: int
    moves: int
    population: int
    best_fitness: float | None
    mean_fitness: float | None
    fitness_std: float | None
    # The current champion's test score.
    strength: float
    # Hidden neurons and enabled links: of the fittest network, and the population's mean.
    neurons: int
    links: int
    mean_neurons: float
    mean_links: float
    # NEAT's compatibility threshold.
    threshold: float | None
    # [species ID, size] pairs.
    species_sizes: list[list[int]]
    # JSON of the kind `Algorithm.visualization`.
    details: dict[str, Any]


class Individual(NamedTuple):
    """A network with its fitness and its species ID."""

    network: Network
    fitness: float | None
    species: int | None


@dataclass(frozen=True, slots=True)
class ValidatedChampion:
    """A network that beat the previous champion on the validation set."""

    individual: Individual
    # On the test set.
    assessment: Assessment
    # The fitter parent comes first.
    parents: tuple[Network, ...]


class GenerationResult(NamedTuple):
    """Everything that one generation produced."""

    stats: GenerationStats
    # Networks that exceeded their species' best fitness.
    species_bests: list[Individual]
    # Only if this generation has a new champion, as the first one always does.
    champion: ValidatedChampion | None
    # Whether the current champion solves the task.
    solved: bool
    # Whether the algorithm can make no further progress.
    converged: bool = False
    # The name of the algorithm that made this generation: "es" while NEAT refines weights.
    phase: str = ""

    # `Evolution.run` sets the rest. The seconds count from the start of the run.
    seconds: float = 0.0
    is_replay: bool = False
    stop_reason: StopReason | None = None

    def to_record(self) -> dict[str, Any]:
        """Return the generation's row, with the columns of `neuroweb export`."""
        stats = self.stats
        return {
            "generation": stats.number,
            "best_fitness": stats.best_fitness,
            "mean_fitness": stats.mean_fitness,
            "species": len(stats.species_sizes),
            "population": stats.population,
            "fitness_spread": stats.fitness_std,
            "strength": stats.strength,
            "neurons": stats.neurons,
            "links": stats.links,
            "mean_neurons": stats.mean_neurons,
            "mean_links": stats.mean_links,
            "threshold": stats.threshold,
            "evaluations": stats.evaluations,
            "moves": stats.moves,
            "seconds": self.seconds,
        }
