"""Mutations that keep the topology: weights, enabled flags, transfer functions and steepness."""

import math

from evolution.engine.algorithms.neat.params import NeatParams, TransferCodes
from evolution.engine.algorithms.settings import MAX_STEEPNESS
from evolution.engine.arrays import RecordArray
from evolution.engine.jit import kernel
from evolution.engine.random import Stream, draw_integer, draw_normal, draw_uniform

MIN_STEEPNESS = 0.01
STEEPNESS_STEP = 0.3


@kernel
def draw_weight(params: NeatParams, stream: Stream) -> float:
    """Return a random initial weight."""
    return _clip_weight(draw_normal(stream) * params["initial_weight"], params)


@kernel
def mutate_weights(
    nodes: RecordArray, links: RecordArray, params: NeatParams, stream: Stream
) -> None:
    """Perturb or replace each weight and bias with the probability `mutate_weight`."""
    # A step size drawn for each child allows both coarse search and fine tuning.
    step = params["weight_step"] / params["step_range"] ** draw_uniform(stream)
    for link in links:
        link["weight"] = _mutate_weight(link["weight"], step, params, stream)
    for node in nodes:
        node["bias"] = _mutate_weight(node["bias"], step, params, stream)


@kernel
def toggle_link(links: RecordArray, stream: Stream) -> None:
    """Flip a random link's enabled flag."""
    if len(links):
        link = links[draw_integer(stream, len(links))]
        link["enabled"] = not link["enabled"]


@kernel
def mutate_transfer(nodes: RecordArray, outputs: int, codes: TransferCodes, stream: Stream) -> None:
    """Give a random neuron a random transfer function."""
    node_index = draw_integer(stream, len(nodes))
    choices = codes.output if node_index < outputs else codes.hidden
    nodes[node_index]["transfer"] = choices[draw_integer(stream, len(choices))]


@kernel
def mutate_steepness(nodes: RecordArray, stream: Stream) -> None:
    """Scale a random neuron's steepness by a log-normal factor."""
    node = nodes[draw_integer(stream, len(nodes))]
    steepness = node["steepness"] * math.exp(STEEPNESS_STEP * draw_normal(stream))
    node["steepness"] = min(max(steepness, MIN_STEEPNESS), MAX_STEEPNESS)


@kernel
def _mutate_weight(weight: float, step: float, params: NeatParams, stream: Stream) -> float:
    draw = draw_uniform(stream)
    if draw < params["mutate_weight"] * params["replace_weight"]:
        return draw_weight(params, stream)
    return _clip_weight(
        weight + draw_normal(stream) * step * (draw < params["mutate_weight"]), params
    )


@kernel
def _clip_weight(weight: float, params: NeatParams) -> float:
    return float(min(max(weight, -params["max_weight"]), params["max_weight"]))
