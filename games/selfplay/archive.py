"""A bounded archive of networks from earlier generations."""

from typing import NamedTuple

import numpy as np

from evolution.engine.arrays import IntArray
from evolution.engine.checkpoint import stored_as
from evolution.engine.network import Network, allocate_genes, concatenate_genes, take_genomes
from evolution.engine.network.genes import Genes


@stored_as(genes="genes", generations="generations")
class NetworkArchive(NamedTuple):
    """Genomes, and the generation of each in ascending order."""

    genes: Genes
    generations: IntArray

    @property
    def size(self) -> int:
        return len(self.generations)

    def append(self, network: Network, generation: int) -> "NetworkArchive":
        """Return an archive that ends with `network`."""
        genes = concatenate_genes([self.genes, network.genes])
        return NetworkArchive(genes, np.append(self.generations, generation))

    def take(self, indices: IntArray) -> "NetworkArchive":
        """Return the archive of the entries at these indices."""
        return NetworkArchive(take_genomes(self.genes, indices), self.generations[indices])


EMPTY_ARCHIVE = NetworkArchive(allocate_genes(0, 0, 0), np.empty(0, np.int64))


def downsample_generations(generations: IntArray, max_count: int) -> IntArray:
    """Return the indices of at most `max_count` >= 2 evenly spread generations.

    The first and the last stay. Each removal is the one that leaves the smallest gap.
    """
    indices = np.arange(len(generations))
    while len(indices) > max_count:
        gaps = generations[indices[2:]] - generations[indices[:-2]]
        indices = np.delete(indices, gaps.argmin() + 1)
    return indices
