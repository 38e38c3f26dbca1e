"""Applies MA-ES to the biases and enabled weights of one network."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from pydantic import Field

from evolution.engine import random
from evolution.engine.algorithms.base import EvaluatedPopulation, PopulationAlgorithm, TaskSpec
from evolution.engine.algorithms.es import ma_es, safe_mutation
from evolution.engine.algorithms.es.details import build_details
from evolution.engine.algorithms.settings import (
    HiddenLayers,
    HiddenTransfers,
    Magnitude,
    MaxWeight,
    OutputTransfers,
    Population,
    Steepness,
    parse_layer_widths,
    parse_transfer_codes,
)
from evolution.engine.arrays import Float64Array, IntArray, RecordArray
from evolution.engine.checkpoint import stored_as
from evolution.engine.fitness import replace_non_finite
from evolution.engine.layered import build_layered_network, count_layered_genes
from evolution.engine.network import Network, NetworkBatch
from evolution.engine.resources import STORED_CHECKPOINT_COUNT, ResourceEstimate
from evolution.engine.settings import Settings
from evolution.engine.task import Evaluation, GenerationContext

# Old, new and one temporary.
MATRIX_COPIES_IN_MEMORY = 3
# The length of the cooldown, relative to `cooldown_after`.
COOLDOWN_FRACTION = 0.5


class EsSettings(Settings):
    warmup_limits = {"population": 4}

    population: Population = 64
    hidden_layers: HiddenLayers = "8"
    transfers: HiddenTransfers = "tanh"
    output_transfers: OutputTransfers = "sigmoid"
    steepness: Steepness = 1.0
    max_weight: MaxWeight = 30.0
    sigma: Magnitude = Field(0.3, description="The initial step size.")
    cooldown_after: int = Field(
        0,
        ge=0,
        le=10**9,
        description="From this generation on, the mean's step falls linearly, to 0 after half "
        "as many again. This removes the error that noisy fitness leaves in it. 0 turns it off.",
    )


@stored_as(
    nodes="nodes",
    links="links",
    distribution="strategy",
    species_id="species",
    best_fitness="best_fitness",
)
@dataclass(frozen=True, slots=True)
class EsState:
    # The best network so far. Under noise that is the distribution's mean, not the fittest sample.
    nodes: RecordArray
    links: RecordArray
    distribution: ma_es.MaEsState
    # All samples are reported as members of this one species.
    species_id: int
    best_fitness: float

    @classmethod
    def from_network(
        cls, network: Network, sigma: float, species_id: int = 1, best_fitness: float = -np.inf
    ) -> "EsState":
        """Return the state that searches around the network's parameters."""
        distribution = ma_es.create_state(_get_parameters(network), sigma)
        return cls(network.nodes, network.links, distribution, species_id, best_fitness)


class EsCandidates(NamedTuple):
    # Network 0 is the best so far, and network i + 1 is sample i.
    networks: NetworkBatch
    samples: ma_es.Samples
    is_stochastic: bool


class EvolutionStrategy(PopulationAlgorithm[Any, EsState, EsCandidates]):
    """`ask` and `tell` read only `population` and `max_weight`, so NEAT can delegate to them."""

    name = "es"
    title = "Evolution strategy"
    settings_type = EsSettings
    state_type = EsState
    inherited_settings = ("population", "transfers", "output_transfers", "steepness")
    accepts_ancestor = True

    def estimate_resources(
        self, task: TaskSpec, settings: EsSettings, ancestor: Network | None
    ) -> ResourceEstimate:
        if ancestor is None:
            counts = count_layered_genes(task.signature, parse_layer_widths(settings.hidden_layers))
        else:
            counts = len(ancestor.nodes), len(ancestor.links)
        return estimate_es_resources(settings.population, *counts)

    def init(
        self, task: TaskSpec, context: GenerationContext[EsSettings], ancestor: Network | None
    ) -> EsState:
        network = create_random_network(task, context) if ancestor is None else ancestor
        return EsState.from_network(network, context.settings.sigma)

    def ask(self, state: EsState, task: TaskSpec, context: GenerationContext[Any]) -> EsCandidates:
        settings, best = context.settings, Network(task.signature, state.nodes, state.links)
        generator = random.create_generator(context.run_seed, "refinement", context.generation)
        samples = self._draw_samples(state.distribution, settings.population - 1, generator)
        points = samples.points.clip(-settings.max_weight, settings.max_weight)
        networks = _build_batch(best, np.vstack((_get_parameters(best), points)))
        return EsCandidates(networks, samples, task.is_stochastic)

    def tell(
        self,
        state: EsState,
        candidates: EsCandidates,
        evaluation: Evaluation,
        context: GenerationContext[Any],
    ) -> tuple[EsState, EvaluatedPopulation]:
        (networks, _, is_stochastic), max_weight = candidates, context.settings.max_weight
        fitness = replace_non_finite(evaluation.fitness)
        ranking = np.argsort(-fitness[1:], kind="stable")
        distribution = self._update_distribution(state.distribution, candidates, ranking)
        if (scale := _get_step_scale(context)) < 1:
            step = distribution.mean - state.distribution.mean
            distribution = distribution._replace(mean=state.distribution.mean + scale * step)
        if (behaviors := evaluation.behaviors) is not None:
            changes = behaviors[1:] - behaviors[0]
            distribution = safe_mutation.adapt_to_behaviors(
                distribution, candidates.samples, changes
            )
            distribution = safe_mutation.limit_parameter_scale(distribution)
        distribution = distribution._replace(mean=distribution.mean.clip(-max_weight, max_weight))
        fittest = int(fitness.argmax())
        if is_stochastic:
            best = _build_batch(networks[0], distribution.mean[None])[0]
        else:
            best = networks[fittest]

        population = EvaluatedPopulation(
            networks,
            evaluation.fitness,
            evaluations=len(networks) * evaluation.evaluations_per_network,
            moves=evaluation.moves,
            candidate_index=0 if is_stochastic else evaluation.solution_index,
            needs_validation=evaluation.solution_index is not None,
            species_ids=np.full(len(networks), state.species_id),
            species_sizes={state.species_id: len(networks)},
            improved_indices=[fittest] if fitness[fittest] > state.best_fitness else [],
            details=build_details(state.distribution, len(state.nodes)),
            phase=self.name,
        )
        best_fitness = max(state.best_fitness, float(fitness[fittest]))
        next_state = EsState(best.nodes, best.links, distribution, state.species_id, best_fitness)
        return next_state, population

    def _draw_samples(
        self, distribution: ma_es.MaEsState, count: int, generator: np.random.Generator
    ) -> ma_es.Samples:
        return ma_es.draw_samples(distribution, count, generator)

    def _update_distribution(
        self, distribution: ma_es.MaEsState, candidates: EsCandidates, ranking: IntArray
    ) -> ma_es.MaEsState:
        update = ma_es.update_under_noise if candidates.is_stochastic else ma_es.update
        return update(distribution, candidates.samples, ranking)


def estimate_es_resources(population: int, node_count: int, link_count: int) -> ResourceEstimate:
    """Estimate the cost of searching around one network of this size."""
    samples = ResourceEstimate.from_population(population * node_count, population * link_count)
    matrix_bytes = ma_es.get_matrix_bytes(node_count + link_count)
    return ResourceEstimate(
        samples.memory + MATRIX_COPIES_IN_MEMORY * matrix_bytes,
        STORED_CHECKPOINT_COUNT * matrix_bytes,
    )


def create_random_network(task: TaskSpec, context: GenerationContext[EsSettings]) -> Network:
    """Return a layered network whose weights have the variance 1 / fan-in."""
    settings, output_count = context.settings, len(task.signature.outputs)
    generator = random.create_generator(context.run_seed, "founding")
    network = build_layered_network(task.signature, parse_layer_widths(settings.hidden_layers))
    nodes, links = network.nodes, network.links
    for layer, names in (
        (nodes[:output_count], settings.output_transfers),
        (nodes[output_count:], settings.transfers),
    ):
        layer["transfer"] = generator.choice(parse_transfer_codes(names), len(layer))
    nodes["steepness"] = settings.steepness
    fan_in = np.bincount(links["target"])[links["target"]]
    weights = generator.standard_normal(len(links)) / np.sqrt(fan_in)
    links["weight"] = weights.clip(-settings.max_weight, settings.max_weight)
    return network


def _get_step_scale(context: GenerationContext[Any]) -> float:
    """Return the fraction of its step that the mean takes. NEAT's settings have no cooldown."""
    settings = context.settings
    if not (isinstance(settings, EsSettings) and settings.cooldown_after):
        return 1
    elapsed = (context.generation / settings.cooldown_after - 1) / COOLDOWN_FRACTION
    return min(max(1 - elapsed, 0), 1)


def _get_parameters(network: Network) -> Float64Array:
    """Return the biases, followed by the enabled links' weights."""
    weights = network.links["weight"][network.links["enabled"]]
    return np.concatenate((network.nodes["bias"], weights), dtype=float)


def _build_batch(network: Network, parameters: Float64Array) -> NetworkBatch:
    """Return a copy of the network for each row of `parameters`."""
    count = len(parameters)
    batch = NetworkBatch(network.signature, network.genes).take(np.zeros(count, np.int64))
    biases, weights = np.split(parameters, [len(network.nodes)], axis=1)
    batch.genes.nodes["bias"] = biases.ravel()
    batch.genes.links["weight"].reshape(count, -1)[:, network.links["enabled"]] = weights
    return batch
