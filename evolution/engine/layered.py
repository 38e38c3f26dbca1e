"""Fully connected networks, for the algorithms that keep a topology and train its parameters.

A parameter vector holds a network's biases in node order, then its weights in link order.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from evolution.engine.arrays import Float32Array, IntArray, RecordArray
from evolution.engine.errors import InputError
from evolution.engine.jit import kernel
from evolution.engine.network import LINK, NODE, Network, NetworkSignature, allocate_activations
from evolution.engine.network.genes import MAX_LINKS
from evolution.engine.network.transfer import SIGMOID


class FixedTopologyNetwork(NamedTuple):
    """A compiled network whose parameters can be replaced without compiling it again."""

    node_ops: RecordArray
    weighted_inputs: RecordArray
    activations: Float32Array
    # The index in the parameter vector of each node op's bias, and of each weighted input's weight.
    bias_indices: IntArray
    weight_indices: IntArray


def count_layered_genes(signature: NetworkSignature, widths: Sequence[int]) -> tuple[int, int]:
    """Return the node and link counts for these widths, or raise `InputError` past the cap."""
    sizes = [len(signature.inputs), *widths, len(signature.outputs)]
    link_count = sum(fan_in * width for fan_in, width in pairwise(sizes))
    if link_count > MAX_LINKS:
        raise InputError(
            f"Layers of {'-'.join(map(str, sizes))} neurons need {link_count:,} links, "
            f"and the limit is {MAX_LINKS:,}. Use narrower hidden layers."
        )
    return sum(sizes[1:]), link_count


def build_layered_network(signature: NetworkSignature, widths: Sequence[int]) -> Network:
    """Return a sigmoid network with hidden layers of these widths, and all parameters 0."""
    input_count, output_count = len(signature.inputs), len(signature.outputs)
    bounds = np.cumsum([input_count + output_count, *widths])
    hidden = [range(start, stop) for start, stop in pairwise(bounds)]
    layers = [range(input_count), *hidden, range(input_count, input_count + output_count)]
    endpoints = np.hstack(
        [
            np.reshape(np.meshgrid(*adjacent, indexing="ij"), (2, -1))
            for adjacent in pairwise(layers)
        ]
    ).T

    nodes = np.zeros(output_count + sum(widths), NODE)
    nodes["id"] = np.arange(input_count, bounds[-1])
    nodes["transfer"], nodes["steepness"] = SIGMOID, 1
    links = np.zeros(len(endpoints), LINK)
    links["innovation"], links["enabled"] = np.arange(len(endpoints)), True
    links["source"], links["target"] = endpoints.T
    return Network(signature, nodes, links)


def count_parameters(network: Network) -> int:
    return len(network.nodes) + len(network.links)


def replace_parameters(network: Network, parameters: Float32Array) -> Network:
    """Return a copy of the network with this parameter vector."""
    nodes, links = network.nodes.copy(), network.links.copy()
    nodes["bias"], links["weight"] = parameters[: len(nodes)], parameters[len(nodes) :]
    return Network(network.signature, nodes, links)


def compile_fixed_topology(network: Network) -> FixedTopologyNetwork:
    """Compile a layered network for `set_parameters`."""
    # With each parameter set to its own index, the compiled network shows where each one goes.
    indices = np.arange(count_parameters(network), dtype=np.float32)
    compiled = replace_parameters(network, indices).compiled
    node_ops = compiled.node_ops[: len(network.nodes)]
    weighted_inputs = compiled.weighted_inputs[: len(network.links)]
    return FixedTopologyNetwork(
        node_ops,
        weighted_inputs,
        allocate_activations(compiled),
        node_ops["bias"].astype(np.int64),
        weighted_inputs["weight"].astype(np.int64),
    )


@kernel
def set_parameters(network: FixedTopologyNetwork, parameters: Float32Array) -> None:
    """Overwrite the compiled network's biases and weights."""
    for index in range(len(network.node_ops)):
        network.node_ops[index]["bias"] = parameters[network.bias_indices[index]]
    for index in range(len(network.weighted_inputs)):
        network.weighted_inputs[index]["weight"] = parameters[network.weight_indices[index]]
