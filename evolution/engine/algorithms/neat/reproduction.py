"""Creates offspring from selected parents, by crossover and mutation."""

from typing import NamedTuple

import numpy as np

from evolution.engine.algorithms.neat.crossover import cross_links, cross_nodes
from evolution.engine.algorithms.neat.innovation import (
    InnovationCounters,
    assign_innovation_numbers,
)
from evolution.engine.algorithms.neat.parameter_mutation import (
    mutate_steepness,
    mutate_transfer,
    mutate_weights,
    toggle_link,
)
from evolution.engine.algorithms.neat.params import NeatParams, TransferCodes
from evolution.engine.algorithms.neat.structural_mutation import (
    add_link,
    add_node,
    delete_link,
    delete_node,
)
from evolution.engine.arrays import BoolArray, IntArray
from evolution.engine.jit import kernel
from evolution.engine.network import NetworkBatch
from evolution.engine.network.batch import allocate_genes, copy_genome, count_genes
from evolution.engine.network.genes import MAX_HIDDEN, Genes, get_links, get_nodes
from evolution.engine.random import Stream, draw_bernoulli

# Values of `ParentPairs.other`: mutation without crossover, and an unchanged copy.
NO_PARENT, ELITE = -1, -2


class ParentPairs(NamedTuple):
    """For each child, its parents' genome indices."""

    fitter: IntArray
    other: IntArray


def create_offspring(
    parents: NetworkBatch,
    pairs: ParentPairs,
    counters: InnovationCounters,
    params: NeatParams,
    codes: TransferCodes,
    stream: Stream,
) -> tuple[NetworkBatch, InnovationCounters]:
    """Return a child for each pair of parents, and the counters after numbering the new genes."""
    count, outputs = len(pairs.fitter), len(parents.signature.outputs)
    nodes, links = count_genes(parents.genes, pairs.fitter)
    max_new_links = max(int(params["new_neuron_inputs"]), 1) + 2
    buffer = allocate_genes(count, nodes + count, links + count * max_new_links)
    reached = np.empty(outputs + MAX_HIDDEN, bool)
    new_gene_count = _fill_offspring(
        parents.genes, pairs, buffer, outputs, reached, params, codes, stream
    )
    children = Genes(
        buffer.nodes[: buffer.node_starts[-1]],
        buffer.links[: buffer.link_starts[-1]],
        buffer.node_starts,
        buffer.link_starts,
    )
    counters = assign_innovation_numbers(children, parents.genes, counters, new_gene_count)
    return NetworkBatch(parents.signature, children), counters


@kernel
def _fill_offspring(
    parents: Genes,
    pairs: ParentPairs,
    children: Genes,
    outputs: int,
    reached: BoolArray,
    params: NeatParams,
    codes: TransferCodes,
    stream: Stream,
) -> int:
    """Write each child to `children`, and return the number of new genes."""
    new_gene_count = 0
    for child in range(len(pairs.fitter)):
        copy_genome(parents, pairs.fitter[child], children, child)
        other = pairs.other[child]
        if other == ELITE:
            continue
        nodes, links = get_nodes(children, child), get_links(children, child)
        if other != NO_PARENT:
            cross_nodes(nodes, get_nodes(parents, other), stream)
            cross_links(links, get_links(parents, other), stream)

        mutate_weights(nodes, links, params, stream)
        if draw_bernoulli(stream, params["toggle_connection"]):
            toggle_link(links, stream)
        if draw_bernoulli(stream, params["mutate_transfer"]):
            mutate_transfer(nodes, outputs, codes, stream)
        if draw_bernoulli(stream, params["mutate_steepness"]):
            mutate_steepness(nodes, stream)
        if draw_bernoulli(stream, params["delete_node"]):
            delete_node(children, child, outputs, stream)
        if draw_bernoulli(stream, params["delete_connection"]):
            delete_link(children, child, outputs, stream)

        size = children.node_starts[child + 1] + children.link_starts[child + 1]
        if draw_bernoulli(stream, params["add_node"]):
            add_node(children, child, outputs, codes.hidden, params, stream)
        if draw_bernoulli(stream, params["add_connection"]):
            add_link(children, child, reached, params, stream)
        new_gene_count += children.node_starts[child + 1] + children.link_starts[child + 1] - size
    return new_gene_count
