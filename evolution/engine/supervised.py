"""Supervised tasks: a table of inputs, and the bits that the outputs should give for each row."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from evolution.engine.arrays import BoolArray, Float32Array, Float64Array, RecordArray
from evolution.engine.jit import kernel
from evolution.engine.jit.primitives import LANES, heaviside, load, maximum, splat, store
from evolution.engine.network import Network, NetworkBatch
from evolution.engine.network.compiler import CompiledNetworks
from evolution.engine.network.forward import allocate_activations, forward, get_node_ops
from evolution.engine.task import (
    TEST_SET,
    Assessment,
    Evaluation,
    EvaluationConfig,
    GenerationContext,
    MapFunction,
    Task,
    serial_map,
)

# An output above this reads as 1 and one below it as 0. Exactly this is never right.
THRESHOLD = 0.5


class CaseBlocks(NamedTuple):
    """The table in the shape (blocks, inputs + targets, LANES), for the forward pass."""

    blocks: Float32Array
    case_count: int
    input_count: int
    is_regression: bool


class SupervisedTask(Task[Any]):
    """Fitness is the number of target bits less the summed squared error (Volná's equation 5)."""

    # Shapes (cases, inputs) and (cases, outputs).
    inputs: Float32Array
    targets: Float32Array
    # What one target bit stands for, in the plural.
    unit = "cases"
    # Whether the targets are real numbers instead of bits.
    is_regression = False

    def __init__(self) -> None:
        self.metric_name = f"{self.unit.capitalize()} right, of {self.targets.size}"

    @cached_property
    def cases(self) -> CaseBlocks:
        return build_case_blocks(self.inputs, self.targets, self.is_regression)

    def evaluate(self, networks: NetworkBatch, context: GenerationContext[Any]) -> Evaluation:
        errors, solution_index = compute_errors(self.cases, networks)
        return Evaluation(self.targets.size - errors, solution_index=solution_index)

    def assess(
        self,
        network: Network,
        config: EvaluationConfig = TEST_SET,
        map_function: MapFunction = serial_map,
    ) -> Assessment:
        errors, _ = compute_errors(self.cases, NetworkBatch(network.signature, network.genes))
        wrong, bits = int(self.find_wrong_bits(network).sum()), self.targets.size
        return Assessment(
            score=bits - wrong,
            summary=f"{bits - wrong} of {bits} {self.unit} right",
            solved=wrong == 0,
            metrics={f"{self.unit}_wrong": wrong},
            tiebreak=(-float(np.nan_to_num(errors[0], nan=np.finfo(float).max)),),
        )

    def find_wrong_bits(self, network: Network) -> BoolArray:
        """Return a mask of shape (cases, outputs)."""
        outputs = network.without_preprocessing()(self.inputs)
        return ~np.where(self.targets, outputs > THRESHOLD, outputs < THRESHOLD)


def build_case_blocks(
    inputs: Float32Array, targets: Float32Array, is_regression: bool
) -> CaseBlocks:
    """Arrange arrays of shapes (cases, inputs) and (cases, outputs) for the forward pass."""
    table = np.hstack((inputs, targets), dtype=np.float32)
    padded = np.pad(table, ((0, -len(table) % LANES), (0, 0)))
    blocks = padded.reshape(-1, LANES, table.shape[1]).transpose(0, 2, 1)
    return CaseBlocks(blocks.copy(), len(inputs), inputs.shape[1], is_regression)


def compute_errors(cases: CaseBlocks, networks: NetworkBatch) -> tuple[Float64Array, int | None]:
    """Return each network's summed squared error, and the first network with no wrong bit."""
    compiled, errors = networks.compile(), np.empty(len(networks))
    index = _fill_errors(compiled, allocate_activations(compiled), cases, errors)
    return errors, None if index < 0 else index


def get_supervised_incompatibility(task: Task[Any]) -> str | None:
    """Return why an algorithm that trains on labelled examples cannot run the task, or None."""
    if isinstance(task, SupervisedTask):
        return None
    return "it trains on examples with target outputs, and this task gives only a fitness"


@kernel
def compute_error(
    node_ops: RecordArray,
    weighted_inputs: RecordArray,
    activations: Float32Array,
    cases: CaseBlocks,
) -> tuple[float, int]:
    """Return one network's summed squared error, and its number of wrong bits.

    An output above a target of 1, or below one of 0, is no error. That only concerns transfer
    functions that leave [0, 1], and spares them from having to hit the target exactly.
    """
    error = wrong = 0.0
    for block_index in range(len(cases.blocks)):
        block = cases.blocks[block_index]
        for row in range(cases.input_count):
            store(activations, row, load(block, row))
        forward(node_ops, weighted_inputs, activations)
        squares = misses = splat(0)
        for row in range(cases.input_count, len(block)):
            target = load(block, row)
            residual = target - load(activations, row)
            if not cases.is_regression:
                residual = maximum(residual * (2 * target - 1), 0)
            squares = squares + residual * residual
            misses = misses + heaviside(residual - THRESHOLD)
        # Lanes can only be added up from memory, and the pass has finished with these rows.
        store(activations, 0, squares)
        store(activations, 1, misses)
        for lane in range(min(LANES, cases.case_count - block_index * LANES)):
            error += activations[0, lane]
            wrong += activations[1, lane]
    return error, int(wrong)


@kernel
def _fill_errors(
    compiled: CompiledNetworks, activations: Float32Array, cases: CaseBlocks, errors: Float64Array
) -> int:
    """Fill `errors`, and return the index of the first network with no wrong bit, or -1."""
    solution_index = -1
    for index in range(len(errors)):
        errors[index], wrong = compute_error(
            get_node_ops(compiled, index), compiled.weighted_inputs, activations, cases
        )
        if solution_index < 0 and wrong == 0 and errors[index] < np.inf:
            solution_index = index
    return solution_index
