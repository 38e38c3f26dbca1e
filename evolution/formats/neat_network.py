"""Imports the JSON that neat-python's `export_network_json` writes."""

import math
from collections import defaultdict
from itertools import count
from typing import Any, NamedTuple

from pydantic import BaseModel, Field, ValidationError

from evolution.engine.errors import InputError, format_validation_error
from evolution.engine.network import Network, from_document
from evolution.engine.network.schema import FORMAT, VERSION

TASK_NAME = "neat-python"


class HelperNeuron(NamedTuple):
    """Adds weight × transfer(scale × z + offset) to the sum of the node's own neuron."""

    transfer: str
    scale: float
    offset: float
    weight: float


class Activation(NamedTuple):
    """A function of z as transfer(steepness × x), where x is z, or `bias` plus the helpers."""

    transfer: str
    steepness: float = 1.0
    helpers: tuple[HelperNeuron, ...] = ()
    bias: float = 0.0


ACTIVATIONS = {
    "sigmoid": Activation("sigmoid", 5.0),
    "tanh": Activation("tanh", 2.5),
    # neat-python clamps z to ±12.
    "sin": Activation("sine", 5.0, (HelperNeuron("saturated", 1 / 24, 0.5, 24),), -12),
    "gauss": Activation("gaussian", math.sqrt(5)),
    "relu": Activation("relu"),
    "identity": Activation("linear"),
    "abs": Activation("abs"),
    "hat": Activation("hat"),
    "square": Activation("square"),
    "clamped": Activation("linear", 1.0, (HelperNeuron("saturated", 0.5, 0.5, 2),), -1),
    "lelu": Activation(
        "linear", 1.0, (HelperNeuron("relu", 1, 0, 1), HelperNeuron("relu", -1, 0, -0.005))
    ),
}
AGGREGATIONS = ("sum", "mean")


class NeatFunction(BaseModel):
    name: str
    custom: bool = False


class NeatNode(BaseModel):
    id: int
    activation: NeatFunction
    aggregation: NeatFunction
    bias: float
    response: float


class NeatConnection(BaseModel):
    source: int = Field(alias="from")
    target: int = Field(alias="to")
    weight: float
    enabled: bool = True


class NeatTopology(BaseModel):
    input_keys: list[int]
    output_keys: list[int]


class NeatDocument(BaseModel):
    network_type: str
    topology: NeatTopology
    nodes: list[NeatNode]
    connections: list[NeatConnection]


def is_neat_document(document: object) -> bool:
    """Return whether parsed JSON is neat-python's export."""
    return isinstance(document, dict) and {"format_version", "network_type"} <= document.keys()


def import_neat_network(document: object) -> Network:
    """Return a network whose outputs equal those of neat-python's `activate`."""
    exported = _validate_document(document)
    inputs, outputs = exported.topology.input_keys, exported.topology.output_keys
    nodes = {node.id: node for node in exported.nodes if node.id not in inputs}
    ids = {key: index for index, key in enumerate(dict.fromkeys([*inputs, *outputs, *nodes]))}
    helper_ids = count(len(ids))
    incoming = defaultdict(list)
    for connection in exported.connections:
        if connection.enabled:
            incoming[connection.target].append(connection)
    neurons: list[dict[str, Any]] = []
    links: list[dict[str, Any]] = []

    def add_neuron(neuron_id: int, transfer: str, steepness: float, bias: float) -> None:
        neurons.append(
            {"id": neuron_id, "transfer": transfer, "steepness": steepness, "bias": bias}
        )

    def add_link(source: int, target: int, weight: float, recurrent: bool = False) -> None:
        link = {"innovation": len(links), "source": source, "target": target, "weight": weight}
        links.append(link | {"enabled": True, "recurrent": recurrent})

    def add_incoming_links(node: NeatNode, target: int, scale: float) -> None:
        divisor = len(incoming[node.id]) if node.aggregation.name == "mean" else 1
        for connection in incoming[node.id]:
            # neat-python omits the nodes that it never evaluates. Their value is 0.
            if (source := ids.get(connection.source)) is not None:
                # A recurrent network delays every link, except those from an input.
                recurrent = exported.network_type == "recurrent" and source >= len(inputs)
                weight = connection.weight * node.response * scale / divisor
                add_link(source, target, weight, recurrent)

    for key in outputs:
        if key not in nodes:
            add_neuron(ids[key], "linear", 1.0, 0.0)
    for key, node in nodes.items():
        transfer, steepness, helpers, bias = _get_activation(node)
        add_neuron(ids[key], transfer, steepness, bias if helpers else node.bias)
        if not helpers:
            add_incoming_links(node, ids[key], 1.0)
        for helper in helpers:
            helper_id = next(helper_ids)
            add_neuron(helper_id, helper.transfer, 1.0, node.bias * helper.scale + helper.offset)
            add_incoming_links(node, helper_id, helper.scale)
            add_link(helper_id, ids[key], helper.weight)
    return from_document(
        {
            "format": FORMAT,
            "version": VERSION,
            "task": TASK_NAME,
            "inputs": [f"input {index + 1}" for index in range(len(inputs))],
            "outputs": [f"output {index + 1}" for index in range(len(outputs))],
            "neurons": neurons,
            "links": links,
        }
    )


def _validate_document(document: object) -> NeatDocument:
    try:
        exported = NeatDocument.model_validate(document)
    except ValidationError as error:
        raise InputError(
            f"This neat-python network is invalid: {format_validation_error(error)}."
        ) from None
    if exported.network_type not in ("feedforward", "recurrent"):
        raise InputError(
            f"network_type must be feedforward or recurrent, got {exported.network_type!r:.40}."
        )
    return exported


def _get_activation(node: NeatNode) -> Activation:
    """Return the node's activation, or raise `InputError` for a function without a counterpart."""
    for kind, function, supported in (
        ("aggregation", node.aggregation, AGGREGATIONS),
        ("activation", node.activation, tuple(ACTIVATIONS)),
    ):
        if function.custom or function.name not in supported:
            raise InputError(
                f"Node {node.id} has the {'custom ' * function.custom}{kind} "
                f"{function.name!r:.40}, which Neuroweb lacks. It imports {', '.join(supported)}."
            )
    return ACTIVATIONS[node.activation.name]
