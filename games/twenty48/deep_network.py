"""Builds the initial `2048-deep` network: a random one, or one that extends a `2048` network."""

import numpy as np

from evolution.engine.errors import InputError
from evolution.engine.layered import build_layered_network
from evolution.engine.network import LINK, NODE, TRANSFERS, Network
from evolution.engine.network.genes import MAX_LINKS
from games.twenty48.deep_value import CHANNEL_COUNT, INPUT_COUNT, SIGNATURE, VALUE_ROW
from games.twenty48.n_tuples import FEATURE_COUNT, TUPLE_TYPE_COUNT

# The second layer's weights before they evolve. They are large against the strategy's step size,
# because a channel whose weight drifts to 0 has no more effect on fitness.
INITIAL_CHANNEL_WEIGHTS = (8, 8, -8, 8, -8, 8, -8, 8)
INITIAL_WEIGHT_STD = 0.3


def create_random_deep_network(layered: Network, generator: np.random.Generator) -> Network:
    """Return a network with the neurons of a layered `2048` network, and a random first layer.

    Every input also links directly to the linear channel.
    """
    links = np.concatenate((layered.links, build_layered_network(layered.signature, ()).links))
    network = add_second_layer(Network(layered.signature, layered.nodes, links))
    first_layer = network.links[:-CHANNEL_COUNT]
    first_layer["weight"] = generator.normal(0, INITIAL_WEIGHT_STD, len(first_layer))
    return network


def add_second_layer(network: Network) -> Network:
    """Return a network whose linear channel has the outputs of the `2048` network.

    Every hidden neuron also feeds the other channels, with the weight 0.
    """
    hidden_ids = VALUE_ROW + 1 + np.arange(network.hidden_count)
    linear_ids = INPUT_COUNT + CHANNEL_COUNT * np.arange(TUPLE_TYPE_COUNT)
    rectified_ids = np.setdiff1d(np.arange(INPUT_COUNT, VALUE_ROW), linear_ids)
    old_ids = np.concatenate((np.arange(FEATURE_COUNT), network.nodes["id"]))
    new_ids = np.concatenate((np.arange(FEATURE_COUNT), linear_ids, hidden_ids))

    nodes = np.zeros(len(SIGNATURE.outputs) + len(hidden_ids), NODE)
    nodes["transfer"], nodes["steepness"] = TRANSFERS.index("linear"), 1
    nodes[new_ids[FEATURE_COUNT:] - INPUT_COUNT] = network.nodes
    nodes["id"] = INPUT_COUNT + np.arange(len(nodes))

    inherited = network.links.copy()
    for end in ("source", "target"):
        inherited[end] = new_ids[np.searchsorted(old_ids, inherited[end])]
    added = np.zeros(len(hidden_ids) * len(rectified_ids) + CHANNEL_COUNT, LINK)
    first_layer, second_layer = np.split(added, [-CHANNEL_COUNT])
    first_layer["source"] = hidden_ids.repeat(len(rectified_ids))
    first_layer["target"] = np.tile(rectified_ids, len(hidden_ids))
    second_layer["source"] = np.arange(FEATURE_COUNT, INPUT_COUNT)
    second_layer["target"], second_layer["weight"] = VALUE_ROW, INITIAL_CHANNEL_WEIGHTS
    added["enabled"] = True

    links = np.concatenate((inherited, added))
    if len(links) > MAX_LINKS:
        raise InputError(
            f"With a second layer this network would have {len(links):,} links, "
            f"and the limit is {MAX_LINKS:,}."
        )
    links["innovation"] = np.arange(len(links))
    return Network(SIGNATURE, nodes, links)
