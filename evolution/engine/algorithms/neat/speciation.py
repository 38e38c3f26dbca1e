"""Assigns genomes to species by compatibility distance, under an adaptive threshold."""

import numpy as np

from evolution.engine.algorithms.neat.params import NeatParams
from evolution.engine.algorithms.neat.settings import NeatSettings
from evolution.engine.arrays import IntArray, RecordArray
from evolution.engine.jit import kernel
from evolution.engine.network.genes import Genes, get_links

# A smaller species cannot both keep an elite and produce mutants.
MIN_MEAN_SPECIES_SIZE = 4
# Caps the species count, or a threshold that is far too low would make the cost quadratic.
MAX_SPECIES_PER_TARGET = 3
THRESHOLD_GAIN = 0.1
THRESHOLD_RANGE = (1e-6, 1e6)


def get_target_count(settings: NeatSettings) -> int:
    """Return `target_species`, reduced for a small population."""
    return max(min(settings.target_species, settings.population // MIN_MEAN_SPECIES_SIZE), 1)


def adapt_threshold(threshold: float, species_count: int, target: int) -> float:
    """Return the compatibility threshold, moved so that the species count approaches `target`."""
    low, high = THRESHOLD_RANGE
    return min(max(threshold * float((species_count / target) ** THRESHOLD_GAIN), low), high)


def assign_species(
    children: Genes,
    parents: Genes,
    representatives: IntArray,
    threshold: float,
    target: int,
    params: NeatParams,
) -> IntArray:
    """Return each child's species index. Indices from `len(representatives)` on are new species."""
    species_indices = np.empty(len(children.node_starts) - 1, np.int64)
    new_representatives = np.empty(
        max(MAX_SPECIES_PER_TARGET * target - len(representatives), 0), np.int64
    )
    _assign_all(
        children, parents, representatives, new_representatives, threshold, params, species_indices
    )
    return species_indices


@kernel
def _assign_all(
    children: Genes,
    parents: Genes,
    representatives: IntArray,
    new_representatives: IntArray,
    threshold: float,
    params: NeatParams,
    species_indices: IntArray,
) -> None:
    """Put a child in the oldest compatible species, else in a new one, else in the nearest."""
    new_count = 0
    for child in range(len(species_indices)):
        links, nearest = get_links(children, child), np.inf
        for species_index in range(len(representatives) + new_count):
            if species_index < len(representatives):
                representative = get_links(parents, representatives[species_index])
            else:
                representative = get_links(
                    children, new_representatives[species_index - len(representatives)]
                )
            distance = compute_distance(links, representative, params)
            if distance < nearest:
                nearest, species_indices[child] = distance, species_index
            if distance < threshold:
                break
        if nearest >= threshold and new_count < len(new_representatives):
            new_representatives[new_count], species_indices[child] = (
                child,
                len(representatives) + new_count,
            )
            new_count += 1


@kernel
def compute_distance(first: RecordArray, second: RecordArray, params: NeatParams) -> float:
    """Return c1·E/N + c2·D/N + c3·W (Langhoff §4.2), where N is the larger link count."""
    i = j = matching = 0
    difference = 0.0
    while i < len(first) and j < len(second):
        first_id, second_id = first[i]["innovation"], second[j]["innovation"]
        # Arithmetic instead of branches, which the processor could not predict.
        difference += abs(first[i]["weight"] - second[j]["weight"]) * (first_id == second_id)
        matching += first_id == second_id
        i += first_id <= second_id
        j += second_id <= first_id
    excess = len(first) - i + len(second) - j
    disjoint = i + j - 2 * matching
    structure = params["excess_coefficient"] * excess + params["disjoint_coefficient"] * disjoint
    weights = params["weight_coefficient"] * difference / max(matching, 1)
    return float(structure / max(len(first), len(second), 1) + weights)
