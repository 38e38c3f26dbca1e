"""Many networks in two record arrays: a population, or the part of one that a worker gets."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from evolution.engine.arrays import Float32Array, IntArray, RecordArray
from evolution.engine.jit import kernel
from evolution.engine.network.compiler import CompiledNetworks, compile_networks
from evolution.engine.network.forward import allocate_activations, forward_population
from evolution.engine.network.genes import (
    LINK,
    NODE,
    Genes,
    NetworkSignature,
    count_enabled_links,
    get_links,
    get_nodes,
)
from evolution.engine.network.network import Network
from evolution.engine.network.packing import PackedRecords, pack_genes, unpack_genes


@dataclass(frozen=True, slots=True, eq=False)
class NetworkBatch:
    """Networks that share one signature."""

    signature: NetworkSignature
    genes: Genes

    @classmethod
    def from_networks(cls, networks: Sequence[Network]) -> "NetworkBatch":
        genes = concatenate_genes([network.genes for network in networks])
        return cls(networks[0].signature, genes)

    def __len__(self) -> int:
        return len(self.genes.node_starts) - 1

    def __getitem__(self, index: int) -> Network:
        """Return a copy, so that keeping it does not keep the whole batch in memory."""
        nodes, links, node_starts, link_starts = self.genes
        return Network(
            self.signature,
            nodes[node_starts[index] : node_starts[index + 1]].copy(),
            links[link_starts[index] : link_starts[index + 1]].copy(),
        )

    def __iter__(self) -> Iterator[Network]:
        return (self[index] for index in range(len(self)))

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle in the packed form, which is about an eighth of the records' size."""
        return _unpack_batch, (self.signature, *pack_genes(self.genes))

    def take(self, indices: IntArray) -> "NetworkBatch":
        """Return copies of the networks at these indices."""
        return NetworkBatch(self.signature, take_genomes(self.genes, indices))

    def split(self, size: int) -> list["NetworkBatch"]:
        """Return consecutive batches of at most `size` networks, as items for a map function."""
        if size >= len(self):
            return [self]
        nodes, links, node_starts, link_starts = self.genes
        parts = []
        for first in range(0, len(self), size):
            node_bounds, link_bounds = (
                node_starts[first : first + size + 1],
                link_starts[first : first + size + 1],
            )
            genes = Genes(
                nodes[node_bounds[0] : node_bounds[-1]],
                links[link_bounds[0] : link_bounds[-1]],
                node_bounds - node_bounds[0],
                link_bounds - link_bounds[0],
            )
            parts.append(NetworkBatch(self.signature, genes))
        return parts

    def count_links(self) -> IntArray:
        """Return each network's number of enabled links."""
        counts = np.empty(len(self), np.int64)
        count_enabled_links(self.genes, counts)
        return counts

    def compile(self) -> CompiledNetworks:
        """Return the form that kernels run with `forward_network`."""
        return compile_networks(self.genes, len(self.signature.inputs), len(self.signature.outputs))

    def predict(self, inputs: Float32Array) -> Float32Array:
        """Map inputs (rows, inputs) to (networks, rows, outputs), resetting state for each row."""
        if inputs.shape[1] != len(self.signature.inputs):
            raise ValueError(
                f"{len(self.signature.inputs)} inputs expected, not {inputs.shape[1]}."
            )
        compiled = self.compile()
        outputs = np.empty((len(self), len(inputs), compiled.output_count), np.float32)
        forward_population(compiled, allocate_activations(compiled), inputs, outputs)
        return outputs


def _unpack_batch(
    signature: NetworkSignature, nodes: PackedRecords, links: PackedRecords
) -> NetworkBatch:
    return NetworkBatch(signature, unpack_genes(nodes, links))


def allocate_genes(genome_count: int, nodes: int, links: int) -> Genes:
    """Return uninitialized storage for these totals of nodes and links."""
    return Genes(
        np.empty(nodes, NODE),
        np.empty(links, LINK),
        np.zeros(genome_count + 1, np.int64),
        np.zeros(genome_count + 1, np.int64),
    )


def concatenate_genes(parts: Sequence[Genes]) -> Genes:
    """Return the genomes of all parts, in order."""
    return Genes(
        np.concatenate([part.nodes for part in parts]),
        np.concatenate([part.links for part in parts]),
        np.cumsum(np.concatenate([[0], *(np.diff(part.node_starts) for part in parts)])),
        np.cumsum(np.concatenate([[0], *(np.diff(part.link_starts) for part in parts)])),
    )


def take_genomes(genes: Genes, indices: IntArray) -> Genes:
    """Return copies of the genomes at these indices."""
    taken = allocate_genes(len(indices), *count_genes(genes, indices))
    _copy_genomes(genes, indices, taken)
    return taken


@kernel
def count_genes(genes: Genes, indices: IntArray) -> tuple[int, int]:
    """Return the total node count and link count of the genomes at these indices."""
    nodes = links = 0
    for index in indices:
        nodes += genes.node_starts[index + 1] - genes.node_starts[index]
        links += genes.link_starts[index + 1] - genes.link_starts[index]
    return nodes, links


@kernel
def copy_records(source: RecordArray, destination: RecordArray, start: int) -> int:
    """Copy `source` to `destination[start:]`, and return the index after the copy."""
    for index in range(len(source)):
        destination[start + index] = source[index]
    return start + len(source)


@kernel
def copy_genome(genes: Genes, index: int, destination: Genes, destination_index: int) -> None:
    """Append genome `index` to `destination`, as its genome `destination_index`."""
    node_starts, link_starts = destination.node_starts, destination.link_starts
    node_starts[destination_index + 1] = copy_records(
        get_nodes(genes, index), destination.nodes, node_starts[destination_index]
    )
    link_starts[destination_index + 1] = copy_records(
        get_links(genes, index), destination.links, link_starts[destination_index]
    )


@kernel
def _copy_genomes(genes: Genes, indices: IntArray, destination: Genes) -> None:
    for destination_index in range(len(indices)):
        copy_genome(genes, indices[destination_index], destination, destination_index)
