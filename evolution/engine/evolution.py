"""The evolution loop, which owns a run's budget, stop reason and champion."""

import copy
import math
import numbers
import secrets
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from time import perf_counter
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from evolution.engine import checkpoint
from evolution.engine.algorithms.base import EvaluatedPopulation
from evolution.engine.arrays import Float64Array
from evolution.engine.budget import Budget, StopReason
from evolution.engine.checkpoint import stored_as
from evolution.engine.errors import InputError
from evolution.engine.fitness import FitnessSummary, summarize_fitness, to_finite_or_none
from evolution.engine.network import Network, NetworkBatch
from evolution.engine.preset import Preset
from evolution.engine.results import GenerationResult, GenerationStats, ValidatedChampion
from evolution.engine.settings import Settings
from evolution.engine.task import (
    VALIDATION_SET,
    Assessment,
    Evaluation,
    EvaluationConfig,
    GenerationContext,
    MapFunction,
    Task,
    serial_map,
)

MAX_SEED = 2**63 - 1
WARMUP_GENERATIONS = 3
WARMUP_GAME_COUNT = 8
# A generation may finish this long after the time budget. Later than that, it is cancelled.
GRACE_SECONDS = 2.0

# Takes a check that raises to cancel, and returns a map function that calls the check often.
MapFunctionFactory = Callable[[Callable[[], None]], MapFunction]


@stored_as(validation_rank="rank", test_score="strength", solved="solved", is_noisy="is_noisy")
@dataclass(frozen=True, slots=True)
class ChampionScore:
    """The current champion's results."""

    # `Assessment.rank`: solved, score, then the tiebreaks.
    validation_rank: Float64Array
    test_score: float
    solved: bool
    # Whether validation has found noise that the task does not declare.
    is_noisy: bool | None = None

    def is_replaced_by(self, validation: Assessment) -> bool:
        """A tie replaces only a champion that solved the validation set but not the test set.

        Where scores have a maximum, such a champion could otherwise never be replaced.
        """
        rank = tuple(self.validation_rank)
        accepts_tie = validation.solved and not self.solved
        return validation.rank > rank or (accepts_tie and validation.rank == rank)


@stored_as(generation="generation", evaluations="evaluations", moves="moves", champion="title")
@dataclass(frozen=True, slots=True)
class Progress:
    """The part of a run's state that belongs to no algorithm."""

    generation: int = 0
    evaluations: int = 0
    moves: int = 0
    champion: ChampionScore | None = None


def choose_seed(seed: object = None) -> int:
    """Validate a run's seed. For None, return a random one that is short enough to type."""
    if seed is None:
        return secrets.randbelow(1_000_000)
    if not isinstance(seed, numbers.Integral) or not 0 <= int(seed) <= MAX_SEED:
        raise InputError(f"seed must be from 0 to {MAX_SEED}, got {seed!r:.40}.")
    return int(seed)


class _DeadlineExceededError(Exception):
    """Cancels a generation that runs past the time budget."""


class Evolution:
    """One run. Preset, settings and seed determine its results, whatever the executor or pauses."""

    def __init__(
        self, preset: Preset, settings: Settings, seed: int, ancestor: Network | None = None
    ) -> None:
        if ancestor is not None:
            preset.check_ancestor(ancestor)
            ancestor = preset.task.convert_ancestor(ancestor)
        self.preset, self.settings, self.seed, self.ancestor = preset, settings, seed, ancestor
        self.stop_reason: StopReason | None = None
        self._state: Any = None
        self._task_state: Any = None
        self._progress = Progress()
        # Limits the games of each assessment. Only a warm-up lowers it.
        self._max_game_count = sys.maxsize
        self._set_clock(0)
        # BLAS rounds differently on different numbers of threads.
        threadpool_limits(1, user_api="blas")

    @property
    def generation(self) -> int:
        """The number of completed generations."""
        return self._progress.generation

    @property
    def seconds(self) -> float:
        """The time that counts against the budget."""
        return perf_counter() - self._clock_origin

    @property
    def is_solved(self) -> bool:
        return self._progress.champion is not None and self._progress.champion.solved

    def run(
        self,
        budget: Budget,
        get_map_function: MapFunctionFactory = lambda check: serial_map,
        elapsed_seconds: float = 0.0,
        stored_generation: int = 0,
    ) -> Iterator[GenerationResult]:
        """Yield each generation's result until `stop_reason` is set.

        A resumed run gives the time it has used, and its last stored generation. Generations up to
        that one are replayed without counting their time. A cancelled generation yields nothing.
        """
        deadline = (budget.seconds or math.inf) + GRACE_SECONDS

        def check_deadline() -> None:
            if self.generation >= stored_generation and self.seconds > deadline:
                raise _DeadlineExceededError

        map_function = get_map_function(check_deadline)
        self.stop_reason = None
        while self.generation < stored_generation:
            result = self.advance(map_function)
            self._set_clock(elapsed_seconds)
            yield result._replace(seconds=elapsed_seconds, is_replay=True)

        self._set_clock(elapsed_seconds)
        while self.stop_reason is None:
            was_solved = self.is_solved
            try:
                result = self.advance(map_function)
            except _DeadlineExceededError:
                self.stop_reason = StopReason.SECONDS
                return
            seconds, stats = self.seconds, result.stats
            # A run that is extended after it was solved continues to its new budget.
            if result.solved and not was_solved and self.settings.stop_when_solved:
                self.stop_reason = StopReason.SOLVED
            elif result.converged:
                self.stop_reason = StopReason.CONVERGED
            else:
                self.stop_reason = budget.get_stop_reason(stats.number, seconds, stats.evaluations)
            yield result._replace(seconds=seconds, stop_reason=self.stop_reason)

    def advance(self, map_function: MapFunction = serial_map) -> GenerationResult:
        """Compute one generation. An exception, such as a cancellation, changes no state."""
        algorithm, task, previous = self.preset.algorithm, self._get_task(), self._progress
        context = GenerationContext(
            self.settings, self.seed, previous.generation + 1, map_function, self._task_state
        )
        state = self._state if previous.generation else algorithm.init(task, context, self.ancestor)
        state, population = algorithm.step(state, task, context)

        summary = summarize_fitness(population.fitness)
        score, champion, assessment_cost = previous.champion, None, 0
        if (
            score is None
            or self._is_validation_due(context.generation)
            or (population.needs_validation and not score.solved)
        ):
            index = population.candidate_index
            score, champion, assessment_cost = self._validate_candidate(
                population, summary.best_index if index is None else index, map_function
            )

        progress = Progress(
            context.generation,
            previous.evaluations + population.evaluations + assessment_cost,
            previous.moves + population.moves,
            score,
        )
        stats = _compute_stats(population, progress, score.test_score, summary)
        new_champion = champion.individual.network if champion else None
        task_state, details = task.finish_generation(
            population.networks, summary.best_index, new_champion, context
        )
        if details:
            stats = stats._replace(details=stats.details | details)
        result = GenerationResult(
            stats,
            [population.get_individual(index) for index in population.improved_indices],
            champion,
            score.solved,
            population.converged,
            population.phase or algorithm.name,
        )
        self._state, self._task_state, self._progress = state, task_state, progress
        return result

    def warm_up(self) -> None:
        """Compile or load the kernels on a few small generations, before the clock starts."""
        task = self.preset.task
        preset = replace(self.preset, task=_WarmupTask(task)) if task.holds_gil else self.preset
        evolution = Evolution(preset, self.settings.get_warmup_settings(), self.seed)
        evolution._max_game_count = WARMUP_GAME_COUNT
        for _ in range(WARMUP_GENERATIONS):
            evolution.advance()

    def checkpoint(self) -> bytes:
        """Serialize the whole state."""
        return checkpoint.serialize(
            progress=self._progress, state=self._state, task=self._task_state
        )

    def restore(self, data: bytes) -> None:
        """Load a checkpoint. `CorruptCheckpointError` leaves the state as it was."""
        progress = checkpoint.deserialize(data, "progress", Progress)
        if progress.generation:
            state = checkpoint.deserialize(data, "state", self.preset.algorithm.state_type)
            if task_state_type := self.preset.task.state_type:
                self._task_state = checkpoint.deserialize(data, "task", task_state_type)
            self._state = state
        self._progress = progress

    def _get_task(self) -> Task[Any]:
        """Return the preset's task, marked as stochastic once validation has found noise."""
        if self._progress.champion is None or not self._progress.champion.is_noisy:
            return self.preset.task
        task = copy.copy(self.preset.task)
        task.is_stochastic = True
        return task

    def _limit_games(self, config: EvaluationConfig) -> EvaluationConfig:
        return replace(config, games=min(config.games, self._max_game_count))

    def _set_clock(self, seconds: float) -> None:
        self._clock_origin = perf_counter() - seconds

    def _is_validation_due(self, generation: int) -> bool:
        """At each multiple of `trial_every`, and at the powers of two below it."""
        interval = self.settings.trial_every
        return generation % interval == 0 or (generation < interval and generation.bit_count() == 1)

    def _validate_candidate(
        self, population: EvaluatedPopulation, index: int, map_function: MapFunction
    ) -> tuple[ChampionScore, ValidatedChampion | None, int]:
        """Return (the champion's score, the candidate if it won, the evaluations used)."""
        task, current = self._get_task(), self._progress.champion
        candidate = population.get_individual(index)
        config = replace(VALIDATION_SET, games=task.validation_size, is_sequential=True)
        if current is not None:
            config = replace(config, score_to_beat=float(current.validation_rank[1]))
        validation = test = task.assess(candidate.network, self._limit_games(config), map_function)
        evaluations = validation.evaluations
        is_noisy = not self.preset.task.is_stochastic and validation.interval is not None
        if current is not None and not current.is_replaced_by(validation):
            return replace(current, is_noisy=current.is_noisy or is_noisy), None, evaluations
        if task.is_stochastic or task.has_validation_set or is_noisy:
            test = task.assess(
                candidate.network, self._limit_games(task.report_config), map_function
            )
            evaluations += test.evaluations
        score = ChampionScore(np.array(validation.rank, float), test.score, test.solved, is_noisy)
        return score, ValidatedChampion(candidate, test, population.get_parents(index)), evaluations


class _WarmupTask(Task[Any]):
    """Replaces a plain Python task during warm-up, which must not run users' code."""

    def __init__(self, task: Task[Any]) -> None:
        self.signature, self.is_stochastic = task.signature, task.is_stochastic

    def evaluate(self, networks: NetworkBatch, context: GenerationContext[Any]) -> Evaluation:
        return Evaluation(np.zeros(len(networks)))

    def assess(self, *_: object) -> Assessment:
        return Assessment(0, "")


def _compute_stats(
    population: EvaluatedPopulation, progress: Progress, test_score: float, summary: FitnessSummary
) -> GenerationStats:
    networks, best = population.networks, summary.best_index
    output_count, node_starts = len(networks.signature.outputs), networks.genes.node_starts
    link_counts = networks.count_links()
    return GenerationStats(
        number=progress.generation,
        evaluations=progress.evaluations,
        moves=progress.moves,
        population=len(networks),
        best_fitness=to_finite_or_none(population.fitness[best]),
        mean_fitness=to_finite_or_none(summary.mean),
        fitness_std=to_finite_or_none(summary.std),
        strength=test_score,
        neurons=int(node_starts[best + 1] - node_starts[best]) - output_count,
        links=int(link_counts[best]),
        mean_neurons=int(node_starts[-1]) / len(networks) - output_count,
        mean_links=int(link_counts.sum()) / len(networks),
        threshold=population.threshold,
        species_sizes=[[species_id, size] for species_id, size in population.species_sizes.items()],
        details=population.details,
    )
