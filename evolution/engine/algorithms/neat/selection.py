"""Selection: which species survive, how many offspring each has, and their parents."""

import math

import numpy as np

from evolution.engine.algorithms.neat.params import NeatParams
from evolution.engine.algorithms.neat.reproduction import ELITE, NO_PARENT, ParentPairs
from evolution.engine.algorithms.neat.settings import NeatSettings
from evolution.engine.algorithms.neat.species import SpeciesSet
from evolution.engine.arrays import BoolArray, IntArray
from evolution.engine.jit import kernel
from evolution.engine.random import Stream, draw_bernoulli, draw_integer

# A species with fewer offspring than this keeps no unchanged copy of its best genome.
MIN_OFFSPRING_FOR_ELITE = 3


def find_non_stagnant_species(
    species_set: SpeciesSet, settings: NeatSettings, generation: int
) -> BoolArray:
    """Return a mask of the species that improved recently, or are among the `spared_species`."""
    stagnant_generations = generation - 1 - species_set.history.last_improved
    survives = stagnant_generations < (settings.max_stagnation or math.inf)
    survives[
        species_set.ranks[species_set.representatives].argsort()[: settings.spared_species]
    ] = True
    return survives


def compute_offspring_counts(
    species_set: SpeciesSet, survives: BoolArray, children: int, pressure: float
) -> IntArray:
    """Divide exactly `children` offspring among the species, by fitness sharing on ranks."""
    rank_fitness = (1 - species_set.ranks[species_set.members] / len(species_set.ranks)) ** pressure
    shares = np.add.reduceat(rank_fitness, species_set.starts) / species_set.sizes
    # If every species is stagnant, all of them reproduce.
    cumulative = (shares * survives if survives.any() else shares).cumsum()
    bounds: IntArray = (cumulative * (children / cumulative[-1]) + 0.5).astype(np.int64)
    bounds[1:] -= bounds[:-1].copy()
    return bounds


def select_parents(
    species_set: SpeciesSet, offspring_counts: IntArray, params: NeatParams, stream: Stream
) -> ParentPairs:
    """Return the parents of the offspring. An extra first pair copies the population's best."""
    fitter, other = np.empty((2, len(species_set.members)), np.int64)
    fitter[0], other[0] = species_set.ranks.argmin(), ELITE
    _fill_parent_pairs(
        species_set.members,
        species_set.sizes,
        species_set.ranks,
        offspring_counts,
        params,
        stream,
        fitter,
        other,
    )
    return ParentPairs(fitter, other)


@kernel
def _fill_parent_pairs(
    members: IntArray,
    sizes: IntArray,
    ranks: IntArray,
    offspring_counts: IntArray,
    params: NeatParams,
    stream: Stream,
    fitter: IntArray,
    other: IntArray,
) -> None:
    child, start = 1, 0
    for species in range(len(sizes)):
        parent_count = math.ceil(sizes[species] * params["survival"])
        keeps_elite = (
            offspring_counts[species] >= MIN_OFFSPRING_FOR_ELITE and ranks[members[start]] != 0
        )
        for offspring_index in range(offspring_counts[species]):
            first = second = start + draw_integer(stream, parent_count)
            if draw_bernoulli(stream, params["crossover"]):
                second = start + draw_integer(stream, parent_count)
            fitter[child] = members[min(first, second)]
            other[child] = NO_PARENT if first == second else members[max(first, second)]
            if offspring_index == 0 and keeps_elite:
                fitter[child], other[child] = members[start], ELITE
            child += 1
        start += sizes[species]
