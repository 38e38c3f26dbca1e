"""The forward pass: one network on `LANES` inputs at once, neuron by neuron."""

from evolution.engine.arrays import Float32Array, RecordArray, allocate_aligned
from evolution.engine.jit import inlined, kernel
from evolution.engine.jit.primitives import LANES, load, splat, store
from evolution.engine.network.compiler import CompiledNetworks
from evolution.engine.network.transfer import apply_transfer


def allocate_activations(compiled: CompiledNetworks) -> Float32Array:
    """Return zeros of shape (rows, LANES), aligned so that no row straddles a cache line."""
    activations = allocate_aligned((compiled.row_count, LANES))
    activations.fill(0)
    return activations


@inlined
def get_node_ops(compiled: CompiledNetworks, index: int) -> RecordArray:
    """Return the ops of network `index`."""
    return compiled.node_ops[compiled.starts[index] : compiled.starts[index + 1]]


@kernel
def forward(node_ops: RecordArray, weighted_inputs: RecordArray, activations: Float32Array) -> None:
    """Read the inputs from the first rows of `activations`, and write the outputs to the next."""
    for index in range(len(node_ops)):
        op = node_ops[index]
        total = splat(op["bias"])
        for input_index in range(op["first"], op["stop"]):
            total = (
                total
                + load(activations, weighted_inputs[input_index]["row"])
                * weighted_inputs[input_index]["weight"]
            )
        store(activations, op["row"], apply_transfer(op["transfer"], total * op["steepness"]))


@inlined
def forward_network(compiled: CompiledNetworks, index: int, activations: Float32Array) -> None:
    """Run network `index` on the input rows of `activations`, and fill the output rows."""
    forward(get_node_ops(compiled, index), compiled.weighted_inputs, activations)


@kernel
def reset_state(activations: Float32Array, first_row: int) -> None:
    """Zero the rows from `first_row` on, which clears the state of recurrent links."""
    for row in range(first_row, len(activations)):
        store(activations, row, splat(0))


@kernel
def forward_batch(
    node_ops: RecordArray,
    weighted_inputs: RecordArray,
    activations: Float32Array,
    inputs: Float32Array,
    outputs: Float32Array,
    lanes: int,
) -> None:
    """Fill `outputs` (rows, outputs) from `inputs` (rows, inputs), with `lanes` rows a pass."""
    input_count = inputs.shape[1]
    for first in range(0, len(inputs), lanes):
        width = min(lanes, len(inputs) - first)
        for lane in range(width):
            for column in range(input_count):
                activations[column, lane] = inputs[first + lane, column]
        forward(node_ops, weighted_inputs, activations)
        for lane in range(width):
            for column in range(outputs.shape[1]):
                outputs[first + lane, column] = activations[input_count + column, lane]


@kernel
def forward_population(
    compiled: CompiledNetworks,
    activations: Float32Array,
    inputs: Float32Array,
    outputs: Float32Array,
) -> None:
    """Fill `outputs` (networks, rows, outputs). Recurrent state is reset for each row."""
    for index in range(len(outputs)):
        for first in range(0, len(inputs), LANES):
            stop = first + LANES
            reset_state(activations, compiled.input_count + compiled.output_count)
            node_ops, destination = get_node_ops(compiled, index), outputs[index][first:stop]
            forward_batch(
                node_ops,
                compiled.weighted_inputs,
                activations,
                inputs[first:stop],
                destination,
                activations.shape[1],
            )
