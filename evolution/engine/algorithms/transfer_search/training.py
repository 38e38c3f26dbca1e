"""The inner genetic algorithm, which finds weights for one chromosome."""

from typing import NamedTuple

import numpy as np

from evolution.engine.algorithms.transfer_search.chromosome import build_network
from evolution.engine.algorithms.transfer_search.crossover import recombine
from evolution.engine.algorithms.transfer_search.settings import TransferSearchSettings
from evolution.engine.arrays import Float32Array, Float64Array, IntArray
from evolution.engine.jit import kernel
from evolution.engine.jit.primitives import LANES
from evolution.engine.layered import (
    FixedTopologyNetwork,
    compile_fixed_topology,
    count_parameters,
    set_parameters,
)
from evolution.engine.random import Stream, draw_bernoulli, draw_uniform
from evolution.engine.supervised import CaseBlocks, SupervisedTask, compute_error

# Each chromosome trains thousands of weight sets, so it sees at most this many shuffled rows.
MAX_TRAINING_CASES = 2048


class TrainingResult(NamedTuple):
    # Of the best set of weights.
    parameters: Float32Array
    fitness: float
    # The population's mean error: at the start, and after each generation.
    history: Float64Array


class TrainingParams(NamedTuple):
    max_error: float
    crossover: float
    mutation: float
    max_weight: float


def train_weights(
    task: SupervisedTask,
    settings: TransferSearchSettings,
    generations: int,
    key: np.uint64,
    chromosome: IntArray,
) -> TrainingResult:
    """Evolve weights for one chromosome. `key` fixes every draw, the same for all chromosomes."""
    network, size = build_network(chromosome, task.signature), 2 * settings.training_population
    rows = np.empty((size, count_parameters(network)), np.float32)
    fitness, order, history = np.empty(size), np.arange(size), np.empty(generations + 1)
    case_count = min(task.cases.case_count, MAX_TRAINING_CASES)
    blocks = task.cases.blocks[: MAX_TRAINING_CASES // LANES]
    params = TrainingParams(
        float(task.targets[:case_count].size),
        settings.crossover,
        settings.mutate_weight,
        settings.max_weight,
    )
    _run_training(
        compile_fixed_topology(network),
        task.cases._replace(blocks=blocks, case_count=case_count),
        params,
        np.array([key]),
        rows,
        fitness,
        order,
        history,
    )
    return TrainingResult(rows[order[0]].copy(), float(fitness[order[0]]), history)


@kernel
def _run_training(
    fixed: FixedTopologyNetwork,
    cases: CaseBlocks,
    params: TrainingParams,
    stream: Stream,
    rows: Float32Array,
    fitness: Float64Array,
    order: IntArray,
    history: Float64Array,
) -> None:
    """`order` lists the survivors' rows, best first, and then the rows that offspring overwrite."""
    size = len(order) // 2
    survivors, offspring_rows = order[:size], order[size:]
    for generation in range(len(history)):
        new_rows, mutation = (offspring_rows, params.mutation) if generation else (survivors, 1.0)
        if generation:
            recombine(rows, fitness, survivors, offspring_rows, params.crossover, stream)
        for row in new_rows:
            for index in range(rows.shape[1]):
                if draw_bernoulli(stream, mutation):
                    rows[row, index] = (2 * draw_uniform(stream) - 1) * params.max_weight
            set_parameters(fixed, rows[row])
            error, _ = compute_error(
                fixed.node_ops, fixed.weighted_inputs, fixed.activations, cases
            )
            fitness[row] = params.max_error - error
        _sort_best_first(order if generation else survivors, fitness)
        history[generation] = params.max_error
        for row in survivors:
            history[generation] -= fitness[row] / size


@kernel
def _sort_best_first(order: IntArray, fitness: Float64Array) -> None:
    """Use insertion sort, because the survivors are already in order."""
    for end in range(1, len(order)):
        row, index = order[end], end
        while index and fitness[order[index - 1]] < fitness[row]:
            order[index] = order[index - 1]
            index -= 1
        order[index] = row
