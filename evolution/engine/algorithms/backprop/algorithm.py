"""Trains one layered network by gradient descent."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from pydantic import Field

from evolution.engine import random
from evolution.engine.algorithms.backprop.adam import AdamState, create_parameters, train_batches
from evolution.engine.algorithms.backprop.backpropagation import train_epoch
from evolution.engine.algorithms.base import Algorithm, EvaluatedPopulation, TaskSpec
from evolution.engine.algorithms.settings import NO_HIDDEN_LAYERS, HiddenLayers, parse_layer_widths
from evolution.engine.arrays import Float32Array
from evolution.engine.checkpoint import stored_as
from evolution.engine.layered import (
    build_layered_network,
    compile_fixed_topology,
    count_layered_genes,
    replace_parameters,
)
from evolution.engine.network import Network, NetworkBatch
from evolution.engine.network.transfer import LINEAR, TANH
from evolution.engine.resources import ResourceEstimate
from evolution.engine.settings import Settings
from evolution.engine.supervised import SupervisedTask, get_supervised_incompatibility
from evolution.engine.task import GenerationContext, Task

BATCH_SIZE = 64
BATCHES_PER_GENERATION = 50


class BackpropSettings(Settings):
    affects_cost = {"optimizer": True}

    optimizer: Literal["sgd", "adam"] = Field(
        "sgd",
        description="sgd: sigmoid neurons, one example a step and one epoch a generation. adam: "
        f"tanh neurons with linear outputs, and {BATCHES_PER_GENERATION} batches of {BATCH_SIZE} "
        "examples a generation.",
    )
    hidden_layers: HiddenLayers = NO_HIDDEN_LAYERS
    learning_rate: float = Field(0.5, gt=0, le=10, description="α: the step size.")
    initial_weight: float = Field(
        0.1, ge=0, le=100, description="sgd: standard deviation of the initial parameters."
    )
    weight_decay: float = Field(
        0.03, ge=0, le=10, description="adam: how strongly each step shrinks the parameters."
    )

    @property
    def widths(self) -> list[int]:
        return parse_layer_widths(self.hidden_layers)


@stored_as(parameters="numbers", adam="adam")
@dataclass(frozen=True, slots=True)
class BackpropState:
    parameters: Float32Array
    adam: AdamState | None = None


class Backprop(Algorithm[BackpropSettings, BackpropState]):
    name = "backprop"
    title = "Gradient descent"
    settings_type = BackpropSettings
    state_type = BackpropState
    inherited_settings = ("trial_every",)
    visualization = "descent"

    def get_incompatibility(self, task: Task[Any]) -> str | None:
        return get_supervised_incompatibility(task)

    def estimate_resources(
        self, task: TaskSpec, settings: BackpropSettings, ancestor: Network | None
    ) -> ResourceEstimate:
        return ResourceEstimate.from_population(
            *count_layered_genes(task.signature, settings.widths)
        )

    def init(
        self, task: TaskSpec, context: GenerationContext[BackpropSettings], ancestor: Network | None
    ) -> BackpropState:
        settings = context.settings
        generator = random.create_generator(context.run_seed, "first weights")
        count = sum(count_layered_genes(task.signature, settings.widths))
        if settings.optimizer == "sgd":
            parameters = generator.normal(0, settings.initial_weight, count)
            return BackpropState(parameters.astype(np.float32))
        return BackpropState(create_parameters(count, _get_layer_sizes(task, settings), generator))

    def step(
        self, state: BackpropState, task: Task[Any], context: GenerationContext[BackpropSettings]
    ) -> tuple[BackpropState, EvaluatedPopulation]:
        assert isinstance(task, SupervisedTask)
        settings, example_count = context.settings, len(task.inputs)
        topology = build_layered_network(task.signature, settings.widths)
        generator = random.create_generator(context.run_seed, "order", context.generation)
        adam = None
        if settings.optimizer == "adam":
            topology.nodes["transfer"] = TANH
            topology.nodes["transfer"][: len(task.signature.outputs)] = LINEAR
            parameters, adam = train_batches(
                state.parameters,
                state.adam,
                _get_layer_sizes(task, settings),
                task,
                generator.integers(example_count, size=(BATCHES_PER_GENERATION, BATCH_SIZE)),
                settings.learning_rate,
                settings.weight_decay,
            )
        else:
            parameters = train_epoch(
                compile_fixed_topology(topology),
                state.parameters,
                task.inputs,
                task.targets,
                generator.permutation(example_count),
                settings.learning_rate,
            )
        networks = NetworkBatch.from_networks([replace_parameters(topology, parameters)])
        evaluation = task.evaluate(networks, context)
        # Langhoff's equation 2, with the square that it lacks in print.
        error = float(task.targets.size - evaluation.fitness[0]) / (2 * example_count)
        population = EvaluatedPopulation(
            networks,
            evaluation.fitness,
            evaluations=1,
            needs_validation=evaluation.solution_index is not None,
            details={"error": round(error, 7)},
        )
        return BackpropState(parameters, adam), population


def _get_layer_sizes(task: TaskSpec, settings: BackpropSettings) -> list[int]:
    return [len(task.signature.inputs), *settings.widths, len(task.signature.outputs)]
