"""The outer genetic algorithm, over chromosomes."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from evolution.engine import random
from evolution.engine.algorithms.base import Algorithm, EvaluatedPopulation, TaskSpec
from evolution.engine.algorithms.transfer_search.chromosome import (
    build_network,
    draw_alleles,
    format_chromosome,
    parse_chromosome,
)
from evolution.engine.algorithms.transfer_search.comparison import compare_chromosomes
from evolution.engine.algorithms.transfer_search.crossover import recombine
from evolution.engine.algorithms.transfer_search.settings import TransferSearchSettings
from evolution.engine.algorithms.transfer_search.training import train_weights
from evolution.engine.arrays import Float32Array, Float64Array, IntArray
from evolution.engine.checkpoint import stored_as
from evolution.engine.layered import count_layered_genes, replace_parameters
from evolution.engine.network import Network, NetworkBatch
from evolution.engine.resources import ResourceEstimate
from evolution.engine.supervised import SupervisedTask, get_supervised_incompatibility
from evolution.engine.task import GenerationContext, Task

# A chromosome's trained parameters and its fitness, by its text.
TrainingCache = dict[str, tuple[Float32Array, float]]


@stored_as(chromosomes="chromosomes", parameters="numbers", fitness="fitness")
@dataclass(frozen=True, slots=True)
class TransferSearchState:
    """A row for each chromosome, best first. Parameters and fitness are empty at first."""

    chromosomes: IntArray
    parameters: Float32Array
    fitness: Float64Array


class TransferSearch(Algorithm[TransferSearchSettings, TransferSearchState]):
    """A chromosome's fitness is that of the best weights that an inner genetic algorithm finds."""

    name = "transfer-search"
    title = "Transfer-function search"
    settings_type = TransferSearchSettings
    state_type = TransferSearchState
    inherited_settings = ("trial_every",)
    visualization = "transfer_search"

    def __init__(self, published: str | None = None) -> None:
        """`published` is a chromosome to include in the final comparison."""
        self.published = parse_chromosome(published) if published else None

    def get_incompatibility(self, task: Task[Any]) -> str | None:
        return get_supervised_incompatibility(task)

    def estimate_resources(
        self, task: TaskSpec, settings: TransferSearchSettings, ancestor: Network | None
    ) -> ResourceEstimate:
        node_count, link_count = count_layered_genes(task.signature, [settings.hidden_units])
        size = settings.population
        return ResourceEstimate.from_population(size * node_count, size * link_count)

    def init(
        self,
        task: TaskSpec,
        context: GenerationContext[TransferSearchSettings],
        ancestor: Network | None,
    ) -> TransferSearchState:
        settings = context.settings
        shape = (settings.population, settings.hidden_units + len(task.signature.outputs))
        chromosomes = draw_alleles(random.create_generator(context.run_seed, "founding"), shape)
        return TransferSearchState(chromosomes, np.empty((0, 0), np.float32), np.empty(0))

    def step(
        self,
        state: TransferSearchState,
        task: Task[Any],
        context: GenerationContext[TransferSearchSettings],
    ) -> tuple[TransferSearchState, EvaluatedPopulation]:
        rows = zip(state.chromosomes, state.parameters, state.fitness, strict=False)
        cache = {
            format_chromosome(chromosome): (parameters, fitness)
            for chromosome, parameters, fitness in rows
        }
        candidates = _append_offspring(state, context) if cache else state.chromosomes
        assert isinstance(task, SupervisedTask)
        settings, texts = (
            context.settings,
            [format_chromosome(chromosome) for chromosome in candidates],
        )
        # All training has one key, so to train a known chromosome again would give the same.
        new = _train_all(sorted(set(texts) - set(cache)), task, context)
        results = cache | new
        # The text breaks ties, or two equally fit chromosomes would prevent convergence.
        survivors = sorted(texts, key=lambda text: (-results[text][1], text))[: settings.population]
        state = TransferSearchState(
            np.array([parse_chromosome(text) for text in survivors]),
            np.array([results[text][0] for text in survivors]),
            np.array([results[text][1] for text in survivors]),
        )

        details: dict[str, Any] = {"chromosomes": survivors, "outputs": len(task.signature.outputs)}
        if converged := len(set(survivors)) == 1:
            details["comparison"] = compare_chromosomes(
                task, context, self.published, state.chromosomes[0]
            )
        topologies = [build_network(chromosome, task.signature) for chromosome in state.chromosomes]
        population = EvaluatedPopulation(
            NetworkBatch.from_networks(list(map(replace_parameters, topologies, state.parameters))),
            state.fitness,
            len(new) * settings.training_population * (settings.training_generations + 1),
            details=details,
            converged=converged,
        )
        return state, population


def _append_offspring(
    state: TransferSearchState, context: GenerationContext[TransferSearchSettings]
) -> IntArray:
    """Return the chromosomes, followed by as many children."""
    settings, (size, length) = context.settings, state.chromosomes.shape
    both = np.tile(state.chromosomes, (2, 1))
    parents, children = np.arange(2 * size).reshape(2, size)
    stream = random.create_stream(context.run_seed, "breeding", context.generation)
    recombine(both, state.fitness, parents, children, settings.crossover, stream)

    generator = random.create_generator(context.run_seed, "mutation", context.generation)
    mutants = children[generator.random(size) < settings.mutate_transfer]
    loci = generator.integers(length, size=len(mutants))
    both[mutants, loci] = draw_alleles(generator, mutants.shape)
    return both


def _train_all(
    texts: list[str], task: SupervisedTask, context: GenerationContext[TransferSearchSettings]
) -> TrainingCache:
    settings, key = context.settings, random.derive_key(context.run_seed, "training")
    train_one = partial(train_weights, task, settings, settings.training_generations, key)
    trained = context.map(train_one, [parse_chromosome(text) for text in texts])
    return {text: (one.parameters, one.fitness) for text, one in zip(texts, trained, strict=True)}
