"""Compiles genomes into the operations of the forward pass, in topological order.

The operations work on rows of activations: the inputs, then one row for each node, then one for
each node's activation in the previous time step. Neurons that reach no output are omitted.
"""

from typing import NamedTuple

import numpy as np

from evolution.engine.arrays import IntArray, RecordArray
from evolution.engine.jit import kernel
from evolution.engine.network.genes import Genes, find_node_index, get_links, get_nodes
from evolution.engine.network.transfer import LINEAR

# An op computes one row from the weighted inputs `first` to `stop`.
NODE_OP = np.dtype(
    [
        ("row", "u4"),
        ("first", "u4"),
        ("stop", "u4"),
        ("transfer", "u4"),
        ("bias", "f4"),
        ("steepness", "f4"),
    ]
)
WEIGHTED_INPUT = np.dtype([("row", "u4"), ("weight", "f4")])
NO_INDEX = -1
UNVISITED, VISITED = 0, 1


class CompiledNetworks(NamedTuple):
    """The phenotypes of a batch. Network i has `node_ops[starts[i]:starts[i + 1]]`."""

    node_ops: RecordArray
    weighted_inputs: RecordArray
    starts: IntArray
    input_count: int
    output_count: int
    # The rows of activations that the largest network needs.
    row_count: int


class TraversalBuffers(NamedTuple):
    # By node: its first incoming link, the next one to follow, and whether it was visited.
    first_link: IntArray
    pending_link: IntArray
    visit_state: IntArray
    is_delayed: IntArray
    stack: IntArray
    roots: IntArray
    # By link: the next link into the same node, and the source's node index.
    next_link: IntArray
    source: IntArray


def compile_networks(genes: Genes, input_count: int, output_count: int) -> CompiledNetworks:
    """Compile every genome in `genes`."""
    max_nodes, max_links = get_max_genome_size(genes)
    node_ops = np.empty(2 * len(genes.nodes), NODE_OP)
    weighted_inputs = np.empty(len(genes.links) + len(genes.nodes), WEIGHTED_INPUT)
    starts = np.zeros(len(genes.node_starts), np.int64)
    compiled = CompiledNetworks(
        node_ops, weighted_inputs, starts, input_count, output_count, input_count + 2 * max_nodes
    )
    _compile_all(
        genes,
        compiled,
        np.empty((len(TraversalBuffers._fields), 2 * max_nodes + max_links), np.int64),
    )
    return compiled


@kernel
def get_max_genome_size(genes: Genes) -> tuple[int, int]:
    """Return the greatest node count and the greatest link count of any genome."""
    max_nodes = max_links = 0
    for index in range(len(genes.node_starts) - 1):
        max_nodes = max(max_nodes, genes.node_starts[index + 1] - genes.node_starts[index])
        max_links = max(max_links, genes.link_starts[index + 1] - genes.link_starts[index])
    return max_nodes, max_links


@kernel
def _compile_all(genes: Genes, compiled: CompiledNetworks, buffer: IntArray) -> None:
    buffers = TraversalBuffers(
        buffer[0], buffer[1], buffer[2], buffer[3], buffer[4], buffer[5], buffer[6], buffer[7]
    )
    for index in range(len(compiled.starts) - 1):
        nodes, links = get_nodes(genes, index), get_links(genes, index)
        _index_incoming_links(nodes, links, buffers)
        compiled.starts[index + 1] = _compile_network(
            nodes, links, compiled, compiled.starts[index], buffers
        )


@kernel
def _index_incoming_links(
    nodes: RecordArray, links: RecordArray, buffers: TraversalBuffers
) -> None:
    for node in range(len(nodes)):
        buffers.first_link[node] = buffers.pending_link[node] = NO_INDEX
        buffers.visit_state[node] = UNVISITED
        buffers.is_delayed[node] = False
    for link in range(len(links) - 1, -1, -1):
        if links[link]["enabled"]:
            target = find_node_index(nodes, links[link]["target"])
            buffers.source[link] = find_node_index(nodes, links[link]["source"])
            buffers.next_link[link] = buffers.first_link[target]
            buffers.first_link[target] = buffers.pending_link[target] = link


@kernel
def _compile_network(
    nodes: RecordArray,
    links: RecordArray,
    compiled: CompiledNetworks,
    op: int,
    buffers: TraversalBuffers,
) -> int:
    """Traverse depth first from the outputs, so that a neuron's op follows those of its sources."""
    root_count = compiled.output_count
    for output in range(root_count):
        buffers.roots[output] = output
    while root_count:
        root_count -= 1
        buffers.stack[0] = buffers.roots[root_count]
        depth = 0 if buffers.visit_state[buffers.stack[0]] == UNVISITED else NO_INDEX
        while depth != NO_INDEX:
            node = buffers.stack[depth]
            buffers.visit_state[node] = VISITED
            link = buffers.pending_link[node]
            if link == NO_INDEX:
                _write_neuron_op(nodes, links, node, compiled, op, buffers)
                op += 1
                depth -= 1
                continue
            buffers.pending_link[node] = buffers.next_link[link]
            source = buffers.source[link]
            if links[link]["recurrent"]:
                if not buffers.is_delayed[source]:
                    buffers.is_delayed[source] = True
                    buffers.roots[root_count] = source
                    root_count += 1
            elif source >= 0 and buffers.visit_state[source] == UNVISITED:
                depth += 1
                buffers.stack[depth] = source
    for node in range(len(nodes)):
        if buffers.is_delayed[node]:
            _write_delay_op(compiled.input_count + node, len(nodes), compiled, op)
            op += 1
    return op


@kernel
def _write_neuron_op(
    nodes: RecordArray,
    links: RecordArray,
    node: int,
    compiled: CompiledNetworks,
    index: int,
    buffers: TraversalBuffers,
) -> None:
    op = compiled.node_ops[index]
    op["row"] = compiled.input_count + node
    op["transfer"] = nodes[node]["transfer"]
    op["bias"] = nodes[node]["bias"]
    op["steepness"] = nodes[node]["steepness"]
    op["first"] = input_index = compiled.node_ops[index - 1]["stop"] if index else 0
    link = buffers.first_link[node]
    while link != NO_INDEX:
        delay = len(nodes) if links[link]["recurrent"] else 0
        compiled.weighted_inputs[input_index]["row"] = (
            compiled.input_count + buffers.source[link] + delay
        )
        compiled.weighted_inputs[input_index]["weight"] = links[link]["weight"]
        input_index += 1
        link = buffers.next_link[link]
    op["stop"] = input_index


@kernel
def _write_delay_op(row: int, node_count: int, compiled: CompiledNetworks, index: int) -> None:
    """Write an op that copies a row to where recurrent links read it in the next time step."""
    op, input_index = compiled.node_ops[index], compiled.node_ops[index - 1]["stop"]
    op["row"], op["first"], op["stop"] = row + node_count, input_index, input_index + 1
    op["transfer"], op["bias"], op["steepness"] = LINEAR, 0, 1
    (
        compiled.weighted_inputs[input_index]["row"],
        compiled.weighted_inputs[input_index]["weight"],
    ) = row, 1
