"""NEAT's generation: select, reproduce and speciate, with optional phases of weight refinement."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from evolution.engine import random
from evolution.engine.algorithms.base import EvaluatedPopulation, PopulationAlgorithm, TaskSpec
from evolution.engine.algorithms.es.algorithm import (
    EsCandidates,
    EsState,
    EvolutionStrategy,
    estimate_es_resources,
)
from evolution.engine.algorithms.neat import initialization, selection, speciation
from evolution.engine.algorithms.neat.innovation import InnovationCounters
from evolution.engine.algorithms.neat.params import build_params
from evolution.engine.algorithms.neat.reproduction import create_offspring
from evolution.engine.algorithms.neat.settings import NeatSettings
from evolution.engine.algorithms.neat.species import (
    NO_SPECIES,
    SpeciesHistory,
    SpeciesSet,
    update_species,
)
from evolution.engine.arrays import IntArray
from evolution.engine.checkpoint import stored_as
from evolution.engine.errors import InputError
from evolution.engine.fitness import replace_non_finite
from evolution.engine.network import Network, NetworkBatch
from evolution.engine.network.batch import allocate_genes
from evolution.engine.network.genes import Genes
from evolution.engine.resources import ResourceEstimate
from evolution.engine.task import Evaluation, GenerationContext

# The estimate before a run allows each genome to gain this many links and neurons. `tell` checks
# the population's actual size against the same limits.
EXPECTED_GROWTH = 100

Context = GenerationContext[NeatSettings]
_EMPTY_INDICES = np.empty(0, np.int64)
_NO_GENOMES = allocate_genes(0, 0, 0)


@stored_as(
    genes="genes",
    species_set="census",
    counters="counters",
    threshold="threshold",
    refinement="refinement",
)
@dataclass(frozen=True, slots=True)
class NeatState:
    # The evaluated population. Before generation 1: the ancestor, or no genome.
    genes: Genes
    species_set: SpeciesSet
    counters: InnovationCounters
    # The compatibility threshold.
    threshold: float
    # Set during refinement, while the other fields stay as NEAT left them.
    refinement: EsState | None = None


@dataclass(frozen=True, slots=True)
class Offspring:
    """A generation before its evaluation, and the species that its genomes may join."""

    networks: NetworkBatch
    counters: InnovationCounters
    threshold: float
    get_parents: Callable[[int], tuple[Network, ...]] = lambda index: ()
    species: SpeciesHistory = NO_SPECIES
    # For each species, the index of its representative in `NeatState.genes`.
    representatives: IntArray | None = None


class Neat(PopulationAlgorithm[NeatSettings, NeatState, Offspring | EsCandidates]):
    """With `refine_after`, it alternates with an evolution strategy on the fittest network."""

    name = "neat"
    title = "NEAT"
    settings_type = NeatSettings
    state_type = NeatState
    accepts_ancestor = True
    _strategy = EvolutionStrategy()

    def check_settings(
        self, task: TaskSpec, settings: NeatSettings, ancestor: Network | None
    ) -> None:
        if settings.recurrent and not task.supports_recurrent:
            raise InputError(
                f"recurrent must be 0, because {task.signature.task} has no time steps, "
                f"got {settings.recurrent}."
            )
        hidden_count, link_count = _get_initial_size(task, settings, ancestor)
        if link_count > settings.max_links:
            source = (
                "from the ancestor"
                if ancestor is not None
                else f"initial_connections={settings.initial_connections}, "
                f"initial_hidden={settings.initial_hidden}"
            )
            raise InputError(
                f"max_links={settings.max_links} is less than the initial link count "
                f"{link_count} ({source})."
            )
        if hidden_count > settings.max_neurons:
            raise InputError(
                f"max_neurons={settings.max_neurons} is less than the ancestor's "
                f"{hidden_count} hidden neurons."
            )

    def estimate_resources(
        self, task: TaskSpec, settings: NeatSettings, ancestor: Network | None
    ) -> ResourceEstimate:
        hidden_count, link_count = _get_initial_size(task, settings, ancestor)
        hidden_count = min(hidden_count + EXPECTED_GROWTH, settings.max_neurons)
        link_count = min(link_count + EXPECTED_GROWTH, settings.max_links)
        size, node_count = settings.population, len(task.signature.outputs) + hidden_count
        memory, storage = ResourceEstimate.from_population(size * node_count, size * link_count)
        if settings.refine_after:
            refinement = estimate_es_resources(size, node_count, link_count)
            memory, storage = max(memory, refinement.memory), storage + refinement.storage
        if ancestor is None:
            memory = max(memory, initialization.estimate_memory(task.signature, settings))
        return ResourceEstimate(memory, storage)

    def init(self, task: TaskSpec, context: Context, ancestor: Network | None) -> NeatState:
        genes, counters = _NO_GENOMES, InnovationCounters(0, 0)
        if ancestor is not None:
            ancestor, counters = initialization.renumber_genes(ancestor)
            genes = ancestor.genes
        species_set = SpeciesSet(NO_SPECIES, 1, _EMPTY_INDICES, _EMPTY_INDICES, _EMPTY_INDICES)
        return NeatState(genes, species_set, counters, context.settings.initial_threshold)

    def ask(self, state: NeatState, task: TaskSpec, context: Context) -> Offspring | EsCandidates:
        settings, population = context.settings, NetworkBatch(task.signature, state.genes)
        if _is_refining(settings, context.generation):
            refinement = state.refinement or _start_refinement(state, population, settings)
            return self._strategy.ask(refinement, task, context)
        if state.refinement is not None:
            refined = Network(task.signature, state.refinement.nodes, state.refinement.links)
            return _mutate_ancestor(refined, state.counters, context)
        if len(state.species_set.sizes):
            return _reproduce(state, population, context)
        if len(population):
            return _mutate_ancestor(population[0], state.counters, context)
        generator = random.create_generator(context.run_seed, "founding")
        networks, counters = initialization.create_population(task.signature, settings, generator)
        return Offspring(networks, counters, settings.initial_threshold)

    def tell(
        self,
        state: NeatState,
        candidates: Offspring | EsCandidates,
        evaluation: Evaluation,
        context: Context,
    ) -> tuple[NeatState, EvaluatedPopulation]:
        if isinstance(candidates, Offspring):
            genes = candidates.networks.genes
            ResourceEstimate.from_population(len(genes.nodes), len(genes.links)).check_limits()
            return _speciate(state, candidates, evaluation, context)
        parents = NetworkBatch(candidates.networks.signature, state.genes)
        refinement = state.refinement or _start_refinement(state, parents, context.settings)
        refinement, population = self._strategy.tell(refinement, candidates, evaluation, context)
        return replace(state, refinement=refinement), population


def _get_initial_size(
    task: TaskSpec, settings: NeatSettings, ancestor: Network | None
) -> tuple[int, int]:
    """Return the hidden neuron count and link count of a genome in generation 1."""
    if ancestor is not None:
        return ancestor.hidden_count, len(ancestor.links)
    return settings.initial_hidden, initialization.count_initial_links(task.signature, settings)


def _is_refining(settings: NeatSettings, generation: int) -> bool:
    period = settings.refine_after + settings.refine_for
    return 0 < settings.refine_after <= (generation - 1) % period


def _start_refinement(
    state: NeatState, population: NetworkBatch, settings: NeatSettings
) -> EsState:
    """Return the evolution strategy's state around the fittest genome."""
    species_set = state.species_set
    index = int(species_set.ranks[species_set.representatives].argmin())
    return EsState.from_network(
        population[species_set.representatives[index]],
        settings.refine_step,
        int(species_set.history.ids[index]),
        float(species_set.history.best_fitness[index]),
    )


def _create_reproduction_stream(context: Context) -> random.Stream:
    return random.create_stream(context.run_seed, "breeding", context.generation)


def _mutate_ancestor(
    ancestor: Network, counters: InnovationCounters, context: Context
) -> Offspring:
    settings, stream = context.settings, _create_reproduction_stream(context)
    networks, counters = initialization.create_mutants(ancestor, counters, settings, stream)
    return Offspring(networks, counters, settings.initial_threshold, lambda index: (ancestor,))


def _reproduce(state: NeatState, parents: NetworkBatch, context: Context) -> Offspring:
    settings, species_set = context.settings, state.species_set
    stream, (params, codes) = _create_reproduction_stream(context), build_params(settings)
    survives = selection.find_non_stagnant_species(species_set, settings, context.generation)
    offspring_counts = selection.compute_offspring_counts(
        species_set, survives, settings.population - 1, settings.selection_pressure
    )
    pairs = selection.select_parents(species_set, offspring_counts, params, stream)
    networks, counters = create_offspring(parents, pairs, state.counters, params, codes, stream)

    def get_parents(child: int) -> tuple[Network, ...]:
        return tuple(parents[indices[child]] for indices in pairs if indices[child] >= 0)

    target_count, survivors = speciation.get_target_count(settings), survives.nonzero()[0]
    return Offspring(
        networks,
        counters,
        speciation.adapt_threshold(state.threshold, len(species_set.sizes), target_count),
        get_parents,
        species_set.history.take(survivors),
        species_set.representatives[survivors],
    )


def _speciate(
    state: NeatState, offspring: Offspring, evaluation: Evaluation, context: Context
) -> tuple[NeatState, EvaluatedPopulation]:
    settings, networks = context.settings, offspring.networks
    species_indices = speciation.assign_species(
        networks.genes,
        state.genes,
        _EMPTY_INDICES if offspring.representatives is None else offspring.representatives,
        offspring.threshold,
        speciation.get_target_count(settings),
        build_params(settings)[0],
    )
    species_set, species_ids, improved_indices = update_species(
        offspring.species,
        state.species_set.next_id,
        species_indices,
        replace_non_finite(evaluation.fitness),
        networks.count_links(),
        settings,
        context.generation,
    )
    sizes = zip(species_set.history.ids.tolist(), species_set.sizes.tolist(), strict=True)
    population = EvaluatedPopulation(
        networks,
        evaluation.fitness,
        evaluations=len(networks) * evaluation.evaluations_per_network,
        moves=evaluation.moves,
        candidate_index=evaluation.solution_index,
        needs_validation=evaluation.solution_index is not None,
        species_ids=species_ids,
        species_sizes=dict(sizes),
        improved_indices=improved_indices.tolist(),
        threshold=offspring.threshold,
        get_parents=offspring.get_parents,
    )
    next_state = NeatState(networks.genes, species_set, offspring.counters, offspring.threshold)
    return next_state, population
