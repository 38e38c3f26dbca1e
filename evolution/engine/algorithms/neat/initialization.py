"""Initial populations: random ones, and mutants of one ancestor."""

import numpy as np

from evolution.engine.algorithms.neat.innovation import InnovationCounters
from evolution.engine.algorithms.neat.params import build_params
from evolution.engine.algorithms.neat.reproduction import (
    ELITE,
    NO_PARENT,
    ParentPairs,
    create_offspring,
)
from evolution.engine.algorithms.neat.settings import NeatSettings
from evolution.engine.network import LINK, NODE, Network, NetworkBatch, NetworkSignature
from evolution.engine.network.genes import Genes
from evolution.engine.random import Stream


def _get_initial_link_counts(
    signature: NetworkSignature, settings: NeatSettings
) -> tuple[int, int]:
    """Return the number of input-to-output links, and of links into each hidden neuron."""
    inputs, outputs, fraction = (
        len(signature.inputs),
        len(signature.outputs),
        settings.initial_connections,
    )
    return round(fraction * inputs * outputs), max(round(fraction * inputs), 1)


def count_initial_links(signature: NetworkSignature, settings: NeatSettings) -> int:
    """Return the link count of each genome in a random population."""
    direct_count, hidden_fan_in = _get_initial_link_counts(signature, settings)
    return direct_count + settings.initial_hidden * (hidden_fan_in + len(signature.outputs))


def estimate_memory(signature: NetworkSignature, settings: NeatSettings) -> int:
    """Return the peak bytes of `create_population`, which shuffles every possible link."""
    inputs, outputs = len(signature.inputs), len(signature.outputs)
    possible_count = inputs * outputs + settings.initial_hidden * (inputs + outputs)
    # A float64 sort key and an int64 index for each input-to-output link, and two masks of all.
    return settings.population * (16 * inputs * outputs + 2 * possible_count)


def create_population(
    signature: NetworkSignature, settings: NeatSettings, generator: np.random.Generator
) -> tuple[NetworkBatch, InnovationCounters]:
    """Return random genomes. Each hidden neuron reads some inputs and feeds every output."""
    count, inputs, outputs = settings.population, len(signature.inputs), len(signature.outputs)
    ids = inputs + np.arange(outputs + settings.initial_hidden)
    direct_count, hidden_fan_in = _get_initial_link_counts(signature, settings)

    groups = [([(i, o) for i in range(inputs) for o in ids[:outputs]], direct_count)]
    for hidden in ids[outputs:]:
        groups.append(([(i, hidden) for i in range(inputs)], hidden_fan_in))
        groups.append(([(hidden, o) for o in ids[:outputs]], outputs))
    possible = np.array([pair for pairs, _ in groups for pair in pairs])
    masks = [
        generator.random((count, len(pairs))).argsort(axis=1) < kept_count
        for pairs, kept_count in groups
    ]
    innovations = np.hstack(masks).nonzero()[1]

    all_links = np.zeros(len(possible), LINK)
    all_links["innovation"], all_links["enabled"] = np.arange(len(possible)), True
    all_links["source"], all_links["target"] = possible.T
    links = all_links.take(innovations)
    nodes = np.zeros((count, len(ids)), NODE)
    nodes["id"], nodes["steepness"] = ids, settings.steepness
    _, codes = build_params(settings)
    nodes["transfer"][:, :outputs] = generator.choice(codes.output, (count, outputs))
    nodes["transfer"][:, outputs:] = generator.choice(codes.hidden, (count, len(ids) - outputs))
    for parameters in (links["weight"], nodes["bias"]):
        drawn = generator.normal(0, settings.initial_weight, parameters.shape)
        parameters[...] = drawn.clip(-settings.max_weight, settings.max_weight)

    offsets = np.arange(count + 1)
    genes = Genes(nodes.ravel(), links, offsets * len(ids), offsets * (len(links) // count))
    return NetworkBatch(signature, genes), InnovationCounters(inputs + len(ids), len(possible))


def renumber_genes(network: Network) -> tuple[Network, InnovationCounters]:
    """Return the network with consecutive IDs and innovation numbers, and the next unused ones."""
    nodes, links = network.nodes.copy(), network.links.copy()
    old_ids = np.concatenate([np.arange(len(network.signature.inputs)), nodes["id"]])
    for ids in (nodes["id"], links["source"], links["target"]):
        ids[:] = np.searchsorted(old_ids, ids)
    links["innovation"] = np.arange(len(links))
    return Network(network.signature, nodes, links), InnovationCounters(len(old_ids), len(links))


def create_mutants(
    ancestor: Network, counters: InnovationCounters, settings: NeatSettings, stream: Stream
) -> tuple[NetworkBatch, InnovationCounters]:
    """Return a population of the ancestor itself and its mutants."""
    pairs = ParentPairs(
        np.zeros(settings.population, np.int64), np.full(settings.population, NO_PARENT)
    )
    pairs.other[0] = ELITE
    ancestors = NetworkBatch(ancestor.signature, ancestor.genes)
    return create_offspring(ancestors, pairs, counters, *build_params(settings), stream)
