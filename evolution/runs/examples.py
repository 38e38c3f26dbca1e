"""Example runs: fixed, short runs that any visitor may open, and that are queued on first use."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from evolution.models import Run
from evolution.runs.sweeps import queue_sweep

# Starts the `submission_key` of an example run.
EXAMPLE_KEY_PREFIX = "example:"
MAX_SECONDS = 20


@dataclass(frozen=True)
class Example:
    """A run's whole configuration. `key` identifies it among the examples."""

    key: str
    name: str
    preset: str
    generations: int
    seed: int = 1
    overrides: Mapping[str, object] = field(default_factory=dict)


def get_or_queue_example_run(example: Example) -> Run:
    """Return the example's only run, and queue it if it does not exist."""
    (run,) = queue_sweep(
        example.preset,
        seed=example.seed,
        overrides=example.overrides,
        submission_key=EXAMPLE_KEY_PREFIX + example.key,
        name=f"Example: {example.name}",
        generations=example.generations,
        seconds=MAX_SECONDS,
    )
    return run
