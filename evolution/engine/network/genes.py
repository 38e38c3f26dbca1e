"""The memory layout of genomes: a record for each neuron and each link.

Inputs have the ids from 0 and no record. The outputs' ids follow, and hidden neurons have any
higher ones. Nodes are sorted by id and links by innovation number. A recurrent link carries its
source's value from the step before; all other links, enabled or not, form no cycle.
"""

from typing import NamedTuple

import numpy as np

from evolution.engine.arrays import IntArray, RecordArray
from evolution.engine.checkpoint import stored_as
from evolution.engine.jit import inlined, kernel
from evolution.engine.network.preprocessing import Preprocessing

NODE = np.dtype([("id", "i8"), ("bias", "f4"), ("steepness", "f4"), ("transfer", "u1")])
LINK = np.dtype(
    [
        ("innovation", "i8"),
        ("source", "i8"),
        ("target", "i8"),
        ("weight", "f4"),
        ("enabled", "?"),
        ("recurrent", "?"),
    ]
)

MAX_HIDDEN = 1000
MAX_LINKS = 30_000


class NetworkSignature(NamedTuple):
    """The task that a network is for, and the names of its inputs and outputs."""

    task: str
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    preprocessing: Preprocessing | None = None


@stored_as(nodes="nodes", links="links", node_starts="node_starts", link_starts="link_starts")
class Genes(NamedTuple):
    """Concatenated genomes. Genome i has `nodes[node_starts[i]:node_starts[i + 1]]`."""

    nodes: RecordArray
    links: RecordArray
    node_starts: IntArray
    link_starts: IntArray


@inlined
def get_nodes(genes: Genes, index: int) -> RecordArray:
    return genes.nodes[genes.node_starts[index] : genes.node_starts[index + 1]]


@inlined
def get_links(genes: Genes, index: int) -> RecordArray:
    return genes.links[genes.link_starts[index] : genes.link_starts[index + 1]]


@kernel
def find_node_index(nodes: RecordArray, node_id: int) -> int:
    """Return a neuron's index in `nodes`. Inputs have the negative indices before the first."""
    dense_index = node_id - nodes[0]["id"]
    if dense_index < 0 or (dense_index < len(nodes) and nodes[dense_index]["id"] == node_id):
        return int(dense_index)
    index, span = 0, len(nodes)
    while span > 1:
        half = span >> 1
        index += half if nodes[index + half]["id"] <= node_id else 0
        span -= half
    return index


@kernel
def count_enabled_links(genes: Genes, counts: IntArray) -> None:
    for index in range(len(counts)):
        counts[index] = 0
        for link in get_links(genes, index):
            counts[index] += link["enabled"]
