"""The compiled forward pass as plain Python values, from which the exporters generate code."""

from typing import NamedTuple

from evolution.engine.network import TRANSFERS, Network


class NeuronOp(NamedTuple):
    """Computes activation `row` from the rows `sources`. Inputs have the rows from 0."""

    row: int
    transfer: str
    steepness: float
    bias: float
    sources: list[int]
    weights: list[float]


class Phenotype(NamedTuple):
    # In topological order, without the neurons that reach no output.
    neuron_ops: list[NeuronOp]
    # Each row that recurrent links read, and the row that is copied to it after a time step.
    state_sources: dict[int, int]
    output_rows: list[int]
    row_count: int


def build_phenotype(network: Network) -> Phenotype:
    """Return the operations of the network's forward pass."""
    compiled = network.compiled
    first_state_row = compiled.input_count + len(network.nodes)
    neuron_ops, state_sources = [], {}
    for op in compiled.node_ops[: compiled.starts[1]]:
        inputs = compiled.weighted_inputs[op["first"] : op["stop"]]
        row, sources = int(op["row"]), inputs["row"].tolist()
        if row >= first_state_row:
            state_sources[row] = sources[0]
            continue
        transfer, weights = TRANSFERS[op["transfer"]], inputs["weight"].tolist()
        neuron_ops.append(
            NeuronOp(row, transfer, float(op["steepness"]), float(op["bias"]), sources, weights)
        )
    output_rows = [compiled.input_count + index for index in range(compiled.output_count)]
    return Phenotype(neuron_ops, state_sources, output_rows, compiled.row_count)
