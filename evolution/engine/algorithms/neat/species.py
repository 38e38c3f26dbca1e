"""The species of an evaluated generation: members, ranks, best fitness and stagnation."""

from typing import NamedTuple

import numpy as np

from evolution.engine.algorithms.neat.settings import NeatSettings
from evolution.engine.arrays import Float64Array, IntArray
from evolution.engine.checkpoint import stored_as


@stored_as(
    ids="numbers",
    best_fitness="best_fitness",
    best_stagnation_metric="best_measure",
    last_improved="improved_at",
)
class SpeciesHistory(NamedTuple):
    """Arrays of shape (species,), oldest species first."""

    ids: IntArray
    best_fitness: Float64Array
    # The highest value of `stagnation_measure`, and the generation that reached it.
    best_stagnation_metric: Float64Array
    last_improved: IntArray

    def take(self, indices: IntArray) -> "SpeciesHistory":
        """Return a copy that holds the species at these indices."""
        return SpeciesHistory(*(column[indices] for column in self))  # type: ignore[arg-type]


NO_SPECIES = SpeciesHistory(np.empty(0, np.int64), np.empty(0), np.empty(0), np.empty(0, np.int64))


@stored_as(
    history="species", next_id="next_number", sizes="sizes", members="members", ranks="ranks"
)
class SpeciesSet(NamedTuple):
    """A population, partitioned into species."""

    history: SpeciesHistory
    next_id: int
    # Shape (species,).
    sizes: IntArray
    # Genome indices: the first species' from best to worst, then the second's, and so on.
    members: IntArray
    # Each genome's rank in the population, from 0 for the best.
    ranks: IntArray

    @property
    def starts(self) -> IntArray:
        """Each species' offset in `members`."""
        return np.asarray(self.sizes.cumsum() - self.sizes)

    @property
    def representatives(self) -> IntArray:
        """The index of each species' best genome."""
        return self.members[self.starts]


def update_species(
    history: SpeciesHistory,
    next_id: int,
    species_indices: IntArray,
    fitness: Float64Array,
    link_counts: IntArray,
    settings: NeatSettings,
    generation: int,
) -> tuple[SpeciesSet, IntArray, IntArray]:
    """Rank the population, and update each species' best fitness and stagnation.

    `species_indices` gives each genome's index in `history`; a higher one is a new species. Return
    (species set, species ID per genome, indices of the genomes that exceeded their species'
    best_fitness).
    """
    sizes = np.bincount(species_indices, minlength=len(history.ids))
    if new_species_count := len(sizes) - len(history.ids):
        history = _append_species(history, next_id, new_species_count, generation)
    non_empty = sizes.nonzero()[0]
    active, sizes = history.take(non_empty), sizes[non_empty]

    # At equal fitness the smaller genome ranks higher, which limits bloat.
    order = np.lexsort((link_counts, settings.link_cost * link_counts - fitness))
    ranks = np.empty_like(order)
    ranks[order] = np.arange(len(order))
    members = order[species_indices[order].astype(np.uint16).argsort(kind="stable")]
    species_set = SpeciesSet(active, next_id + new_species_count, sizes, members, ranks)

    representatives = species_set.representatives
    best_fitness = metric = fitness[representatives]
    if settings.stagnation_measure == "mean":
        metric = np.add.reduceat(fitness[members] / len(members), species_set.starts) / sizes
    improved_indices = representatives[best_fitness > active.best_fitness]
    active.last_improved[metric > active.best_stagnation_metric] = generation
    np.maximum(active.best_fitness, best_fitness, out=active.best_fitness)
    np.maximum(active.best_stagnation_metric, metric, out=active.best_stagnation_metric)
    return species_set, history.ids[species_indices], improved_indices


def _append_species(
    history: SpeciesHistory, first_id: int, count: int, generation: int
) -> SpeciesHistory:
    no_fitness = [-np.inf] * count
    return SpeciesHistory(
        np.concatenate((history.ids, np.arange(first_id, first_id + count))),
        np.concatenate((history.best_fitness, no_fitness)),
        np.concatenate((history.best_stagnation_metric, no_fitness)),
        np.concatenate((history.last_improved, [generation] * count)),
    )
