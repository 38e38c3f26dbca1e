"""The algorithm registry. A new algorithm is a package here, and an entry in `ALGORITHMS`."""

from typing import Any

from evolution.engine.algorithms import backprop, es, neat, transfer_search
from evolution.engine.algorithms.base import Algorithm
from evolution.engine.errors import InputError

_REGISTERED: list[Algorithm[Any, Any]] = [
    neat.Neat(),
    es.EvolutionStrategy(),
    backprop.Backprop(),
    transfer_search.TransferSearch(),
]
ALGORITHMS = {algorithm.name: algorithm for algorithm in _REGISTERED}


def get_algorithm(name: str) -> Algorithm[Any, Any]:
    """Return the algorithm registered under `name`, or raise `InputError`."""
    if name not in ALGORITHMS:
        raise InputError(f"algorithm must be one of {', '.join(ALGORITHMS)}, got {name!r:.60}.")
    return ALGORITHMS[name]
