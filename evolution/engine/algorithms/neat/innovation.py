"""Assigns innovation numbers and node IDs to new genes, once a generation (Langhoff §4.1).

A link that exists in any parent, or that several children gain at once, has one innovation number.
Nodes that several children add on the same link have one ID. No other history is kept, so memory
use does not grow with the generations.
"""

from typing import NamedTuple

import numpy as np

from evolution.engine.arrays import IntArray, RecordArray
from evolution.engine.checkpoint import stored_as
from evolution.engine.jit import inlined, kernel
from evolution.engine.network.genes import LINK, Genes, get_links, get_nodes

# Both sort after every real number. A new neuron's id is this plus its link's innovation number.
PENDING_NODE = 2**61
UNNUMBERED = 2**62

# A hash table's rows are (key, key, number).
EMPTY = -1
NUMBER = 2
NODE_KEY = -2


@stored_as(node="node", link="link")
class InnovationCounters(NamedTuple):
    """The next unused node ID and innovation number."""

    node: int
    link: int


def assign_innovation_numbers(
    children: Genes, parents: Genes, counters: InnovationCounters, new_gene_count: int
) -> InnovationCounters:
    """Number the children's new genes in place. `new_gene_count` may be an overestimate."""
    table = np.full((4 << new_gene_count.bit_length(), 3), EMPTY)
    next_node = _number_nodes(children, table, counters.node)
    swap_buffer = np.empty(1, LINK)
    return InnovationCounters(
        next_node, _number_links(children, parents.links, table, swap_buffer, counters.link)
    )


@inlined
def _get_row(table: IntArray, first: int, second: int) -> IntArray:
    """Return the row that has this key, or the empty row where it belongs."""
    return table[_find_row(table, first, second)]  # type: ignore[no-any-return]


@kernel
def _find_row(table: IntArray, first: int, second: int) -> int:
    mask = len(table) - 1
    row = (first * 0x2545F491 + second) * 0x5851F42D4C957F2D >> 32 & mask
    while table[row, 0] != EMPTY and (table[row, 0] != first or table[row, 1] != second):
        row = (row + 1) & mask
    return row


@kernel
def _number_nodes(children: Genes, table: IntArray, next_node: int) -> int:
    for index in range(len(children.node_starts) - 1):
        last_node = get_nodes(children, index)[-1]
        pending = last_node["id"]
        if pending < PENDING_NODE:
            continue
        row = _get_row(table, NODE_KEY, pending)
        if row[NUMBER] == EMPTY:
            row[0], row[1], row[NUMBER] = NODE_KEY, pending, next_node
            next_node += 1
        last_node["id"] = row[NUMBER]
        for link in get_links(children, index):
            if link["source"] == pending:
                link["source"] = row[NUMBER]
            if link["target"] == pending:
                link["target"] = row[NUMBER]
    return next_node


@kernel
def _number_links(
    children: Genes,
    parent_links: RecordArray,
    table: IntArray,
    swap_buffer: RecordArray,
    next_link: int,
) -> int:
    for index in range(len(children.link_starts) - 1):
        links = get_links(children, index)
        for link in links[_find_first_unnumbered(links) :]:
            row = _get_row(table, link["source"], _encode_target(link))
            row[0], row[1] = link["source"], _encode_target(link)
    for link in parent_links:
        row = _get_row(table, link["source"], _encode_target(link))
        if row[0] != EMPTY:
            row[NUMBER] = link["innovation"]
    for index in range(len(children.link_starts) - 1):
        links = get_links(children, index)
        for link_index in range(_find_first_unnumbered(links), len(links)):
            row = _get_row(table, links[link_index]["source"], _encode_target(links[link_index]))
            if row[NUMBER] == EMPTY:
                row[NUMBER] = next_link
                next_link += 1
            links[link_index]["innovation"] = row[NUMBER]
            _insert_sorted(links, link_index, swap_buffer)
    return next_link


@kernel
def _encode_target(link: np.void) -> int:
    return int(2 * link["target"] + link["recurrent"])


@kernel
def _find_first_unnumbered(links: RecordArray) -> int:
    link_index = len(links)
    while link_index and links[link_index - 1]["innovation"] == UNNUMBERED:
        link_index -= 1
    return link_index


@kernel
def _insert_sorted(links: RecordArray, link_index: int, swap_buffer: RecordArray) -> None:
    """Move one link to its sorted position. Records are references, so this needs a buffer."""
    swap_buffer[0] = links[link_index]
    while link_index and links[link_index - 1]["innovation"] > swap_buffer[0]["innovation"]:
        links[link_index] = links[link_index - 1]
        link_index -= 1
    links[link_index] = swap_buffer[0]
