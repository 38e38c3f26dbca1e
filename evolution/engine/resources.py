"""Estimates of a run's memory and checkpoint storage, and the limits on both."""

import os
from contextlib import suppress
from typing import NamedTuple, Self

from evolution.engine.errors import InputError, ResourceLimitError
from evolution.engine.network import LINK, NODE

MEGABYTE = 10**6
# For each resource: the environment variable that sets its limit, and the default in megabytes.
LIMITS = {
    "memory": ("NEUROWEB_MAX_RUN_MEMORY_MB", 2000),
    "storage": ("NEUROWEB_MAX_RUN_STORAGE_MB", 500),
}
# Parents, offspring, compiled networks and a checkpoint being written exist at the same time.
POPULATION_COPIES_IN_MEMORY = 5
STORED_CHECKPOINT_COUNT = 2


class ResourceEstimate(NamedTuple):
    """A run's peak memory and the storage of its checkpoints, in bytes."""

    memory: int = 0
    storage: int = 0

    @classmethod
    def from_population(cls, node_count: int, link_count: int) -> Self:
        """Estimate the cost of a checkpointed population with these totals of genes."""
        size = node_count * NODE.itemsize + link_count * LINK.itemsize
        return cls(POPULATION_COPIES_IN_MEMORY * size, STORED_CHECKPOINT_COUNT * size)

    def check_limits(self) -> None:
        """Raise `ResourceLimitError` if memory or storage exceeds its limit."""
        for resource, (variable, default) in LIMITS.items():
            megabytes = getattr(self, resource) / MEGABYTE
            if megabytes > (limit := _read_megabytes(variable, default)):
                raise ResourceLimitError(
                    f"This run needs about {megabytes:,.0f} MB of {resource}, and the limit is "
                    f"{limit:,.0f} MB ({variable}). Reduce population or the network size."
                )


def _read_megabytes(variable: str, default: float) -> float:
    text = os.environ.get(variable) or str(default)
    with suppress(ValueError):
        if (megabytes := float(text)) > 0:
            return megabytes
    raise InputError(f"{variable} must be a number of megabytes > 0, got {text!r}.")
