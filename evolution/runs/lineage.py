"""What a run's networks descend from, and the effort that went into them."""

from typing import Any, NamedTuple

from evolution.models import Run


class Lineage(NamedTuple):
    """The totals of a chain of runs, each of which started from a genome of the one before."""

    run_count: int = 0
    generation_count: int = 0
    evaluation_count: int = 0
    seconds: float = 0.0
    # The first run started from a network file, whose effort is unknown.
    descends_from_file: bool = False


def compute_lineage(run: Run) -> dict[str, Any]:
    """Return the fields of the `Lineage` that ends with `run`, as far as it has evolved.

    A run that starts from one of its genomes stores them as `Run.ancestor_lineage`.
    """
    stored = run.ancestor_lineage or {"descends_from_file": run.ancestor is not None}
    earlier = Lineage(**stored)
    return earlier._replace(
        run_count=earlier.run_count + 1,
        generation_count=earlier.generation_count + run.generation,
        evaluation_count=earlier.evaluation_count + run.evaluations,
        seconds=earlier.seconds + run.seconds,
    )._asdict()
