"""Mutations that add or delete a neuron or a link (Langhoff Figure 8).

They apply to the last genome written to `genes`, which has spare capacity after it. New genes stay
unnumbered until `assign_innovation_numbers` has seen the whole generation.
"""

from evolution.engine.algorithms.neat.innovation import PENDING_NODE, UNNUMBERED
from evolution.engine.algorithms.neat.parameter_mutation import draw_weight
from evolution.engine.algorithms.neat.params import NeatParams
from evolution.engine.arrays import BoolArray, IntArray, RecordArray
from evolution.engine.jit import kernel
from evolution.engine.network.genes import Genes, find_node_index, get_links, get_nodes
from evolution.engine.random import Stream, draw_bernoulli, draw_integer

MAX_ATTEMPTS = 10
PARALLEL_OUTPUT_SCALE = 0.1


@kernel
def add_node(
    genes: Genes, index: int, outputs: int, transfers: IntArray, params: NeatParams, stream: Stream
) -> None:
    """Split a random link with a new neuron, or add the neuron parallel to that link."""
    nodes, links = get_nodes(genes, index), get_links(genes, index)
    inputs = params["new_neuron_inputs"]
    if len(nodes) - outputs >= params["max_neurons"]:
        return
    if not 0 < len(links) < params["max_links"] - max(inputs, 1):
        return
    split_link = links[draw_integer(stream, len(links))]
    for _ in range(MAX_ATTEMPTS):
        if not split_link["enabled"]:
            split_link = links[draw_integer(stream, len(links))]

    node = genes.nodes[genes.node_starts[index + 1]]
    genes.node_starts[index + 1] += 1
    node["id"] = node_id = PENDING_NODE + split_link["innovation"]
    node["transfer"] = transfers[draw_integer(stream, len(transfers))]
    node["steepness"] = params["steepness"]
    if inputs == 0:
        split_link["enabled"] = False
        node["bias"], weight_in, weight_out = 0.0, 1.0, float(split_link["weight"])
    else:
        node["bias"], weight_in = draw_weight(params, stream), draw_weight(params, stream)
        weight_out = PARALLEL_OUTPUT_SCALE * draw_weight(params, stream)
    _append_link(genes, index, split_link["source"], node_id, split_link["recurrent"], weight_in)
    _append_link(genes, index, node_id, split_link["target"], False, weight_out)
    for _ in range(inputs - 1):
        source = draw_integer(stream, nodes[0]["id"])
        if not _has_link(get_links(genes, index), source, node_id, False):
            _append_link(genes, index, source, node_id, False, draw_weight(params, stream))


@kernel
def add_link(
    genes: Genes, index: int, reached: BoolArray, params: NeatParams, stream: Stream
) -> None:
    """Add a link between two random nodes, unless it exists or would close a cycle."""
    nodes, links = get_nodes(genes, index), get_links(genes, index)
    if len(links) >= params["max_links"]:
        return
    recurrent = draw_bernoulli(stream, params["recurrent"])
    inputs = 0 if recurrent else nodes[0]["id"]
    for _ in range(MAX_ATTEMPTS):
        source_index = draw_integer(stream, inputs + len(nodes))
        source = source_index if source_index < inputs else nodes[source_index - inputs]["id"]
        target = nodes[draw_integer(stream, len(nodes))]["id"]
        if _has_link(links, source, target, recurrent):
            continue
        if (
            recurrent
            or source_index < inputs
            or not _is_reachable(nodes, links, target, source, reached)
        ):
            _append_link(genes, index, source, target, recurrent, draw_weight(params, stream))
            return


@kernel
def _append_link(
    genes: Genes, index: int, source: int, target: int, recurrent: bool, weight: float
) -> None:
    link = genes.links[genes.link_starts[index + 1]]
    genes.link_starts[index + 1] += 1
    link["innovation"], link["source"], link["target"] = UNNUMBERED, source, target
    link["weight"], link["enabled"], link["recurrent"] = weight, True, recurrent


@kernel
def _has_link(links: RecordArray, source: int, target: int, recurrent: bool) -> bool:
    for link in links:
        if link["source"] == source and link["target"] == target and link["recurrent"] == recurrent:
            return True
    return False


@kernel
def _is_reachable(
    nodes: RecordArray, links: RecordArray, start: int, goal: int, reached: BoolArray
) -> bool:
    """Follow disabled links too, so that enabling one can never close a cycle."""
    for node_index in range(len(nodes)):
        reached[node_index] = nodes[node_index]["id"] == start
    has_changed = True
    while has_changed:
        has_changed = False
        for link in links:
            source = find_node_index(nodes, link["source"])
            if source >= 0 and reached[source] and not link["recurrent"]:
                target = find_node_index(nodes, link["target"])
                has_changed |= not reached[target]
                reached[target] = True
    return bool(reached[find_node_index(nodes, goal)])


@kernel
def delete_node(genes: Genes, index: int, outputs: int, stream: Stream) -> None:
    """Delete a random hidden neuron."""
    hidden = len(get_nodes(genes, index)) - outputs
    if hidden:
        _remove_node(genes, index, outputs + draw_integer(stream, hidden))
        _remove_dangling_nodes(genes, index, outputs)


@kernel
def delete_link(genes: Genes, index: int, outputs: int, stream: Stream) -> None:
    """Delete a random link."""
    links = get_links(genes, index)
    if len(links):
        for later in range(draw_integer(stream, len(links)) + 1, len(links)):
            links[later - 1] = links[later]
        genes.link_starts[index + 1] -= 1
        _remove_dangling_nodes(genes, index, outputs)


@kernel
def _remove_node(genes: Genes, index: int, node_index: int) -> None:
    nodes, links = get_nodes(genes, index), get_links(genes, index)
    removed_id, kept_count = nodes[node_index]["id"], 0
    for later in range(node_index + 1, len(nodes)):
        nodes[later - 1] = nodes[later]
    for link in links:
        if link["source"] != removed_id and link["target"] != removed_id:
            links[kept_count] = link
            kept_count += 1
    genes.node_starts[index + 1] -= 1
    genes.link_starts[index + 1] -= len(links) - kept_count


@kernel
def _remove_dangling_nodes(genes: Genes, index: int, outputs: int) -> None:
    """Remove hidden neurons without an incoming or an outgoing link, until none is left."""
    node_index = outputs
    while node_index < len(get_nodes(genes, index)):
        if _is_dangling(get_nodes(genes, index)[node_index]["id"], get_links(genes, index)):
            _remove_node(genes, index, node_index)
            node_index = outputs
        else:
            node_index += 1


@kernel
def _is_dangling(node_id: int, links: RecordArray) -> bool:
    has_incoming = has_outgoing = False
    for link in links:
        has_incoming |= link["target"] == node_id and link["source"] != node_id
        has_outgoing |= link["source"] == node_id and link["target"] != node_id
    return not (has_incoming and has_outgoing)
