"""The result of `neuroweb.evolve`."""

from dataclasses import dataclass, field
from typing import Any

from evolution.engine.budget import StopReason
from evolution.engine.fitness import SIGNED_FIELDS, restore_sign
from evolution.engine.network import Network
from evolution.engine.results import GenerationResult


@dataclass
class Result:
    """A run's results so far. `champion` and `score` are None until a generation is complete."""

    champion: Network | None = field(default=None, repr=False)
    # The champion's score on the test set, and that score in words.
    score: float | None = None
    summary: str = ""
    solved: bool = False
    generations: int = 0
    # Includes the episodes or calls that validated and tested champions.
    evaluations: int = 0
    seconds: float = 0.0
    seed: int = 0
    stop_reason: StopReason | None = None
    # The run's number on the site, if it is stored.
    run_id: int | None = None
    # A record for each generation, with the columns of `neuroweb export`.
    history: list[dict[str, Any]] = field(default_factory=list, repr=False)

    def add_generation(self, generation: GenerationResult, is_minimized: bool) -> None:
        record = generation.to_record()
        record |= {name: restore_sign(record[name], is_minimized) for name in SIGNED_FIELDS}
        self.history.append(record)
        self.generations, self.evaluations = record["generation"], record["evaluations"]
        self.score, self.seconds = record["strength"], record["seconds"]
        self.solved, self.stop_reason = generation.solved, generation.stop_reason
        if generation.champion is not None:
            self.champion = generation.champion.individual.network
            self.summary = generation.champion.assessment.summary
