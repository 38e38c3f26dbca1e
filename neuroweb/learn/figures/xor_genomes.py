"""Small XOR genomes, and NEAT's reproduction restricted to one operator at a time."""

from collections.abc import Mapping, Sequence

import numpy as np
from django.template.loader import render_to_string

from evolution.engine.algorithms.neat import NeatSettings
from evolution.engine.algorithms.neat.innovation import InnovationCounters
from evolution.engine.algorithms.neat.params import build_params
from evolution.engine.algorithms.neat.reproduction import NO_PARENT, ParentPairs, create_offspring
from evolution.engine.network import LINK, NODE, Network, NetworkBatch
from evolution.engine.network.transfer import SIGMOID
from evolution.engine.random import Stream
from evolution.tasks.xor import Xor
from evolution.web.alignment import Alignment

TASK = Xor()
# The IDs of XOR's inputs and output.
INPUT_A, INPUT_B, OUTPUT = range(3)
STEEPNESS = 4.9
NO_MUTATIONS = dict.fromkeys(
    (
        *("add_node", "add_connection", "delete_node", "delete_connection"),
        *("toggle_connection", "mutate_weight", "mutate_transfer", "mutate_steepness"),
    ),
    0.0,
)

# Innovation number, source, target, weight and whether it is enabled.
LinkGene = tuple[int, int, int, float, bool]


def build_genome(biases: Mapping[int, float], links: Sequence[LinkGene]) -> Network:
    """Return a feed-forward sigmoid network. `biases` is by neuron ID, in ascending order."""
    nodes = [(node_id, bias, STEEPNESS, SIGMOID) for node_id, bias in biases.items()]
    link_records = [(*link, False) for link in links]
    return Network(TASK.signature, np.array(nodes, NODE), np.array(link_records, LINK))


def create_child(parents: Sequence[Network], stream: Stream, mutation: str = "") -> Network:
    """Return the child of one parent, or of two with the fitter first.

    `mutation` names the one probability in `NeatSettings` that is 1. All others are 0.
    """
    settings = NeatSettings.model_validate(
        {**NO_MUTATIONS, "steepness": STEEPNESS, **({mutation: 1} if mutation else {})}
    )
    batch = NetworkBatch.from_networks(parents)
    counters = InnovationCounters(
        int(batch.genes.nodes["id"].max()) + 1, int(batch.genes.links["innovation"].max()) + 1
    )
    pairs = ParentPairs(np.array([0]), np.array([1 if len(parents) > 1 else NO_PARENT]))
    children, _ = create_offspring(batch, pairs, counters, *build_params(settings), stream)
    return children[0]


def render_alignment(alignment: Alignment) -> str:
    """Render a child's link genes below its parents', as the genome page does."""
    context = {"alignment": alignment, "child_label": "Child"}
    return render_to_string("evolution/genome/alignment_table.html", context)
