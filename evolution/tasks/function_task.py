"""A task whose fitness is a plain Python function."""

import math
import random
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from evolution.engine.arrays import Float64Array
from evolution.engine.confidence import compute_margin
from evolution.engine.fitness import replace_non_finite
from evolution.engine.network import Network, NetworkBatch, NetworkSignature
from evolution.engine.random import derive_key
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

# Items of one map: enough to balance many cores, and few enough to serialize cheaply.
ITEM_COUNT = 32
# Draws that are made twice, to find randomness that seeding does not control.
REPEATED_DRAW_COUNT = 8
# Draws that must agree before a function that appears deterministic can solve its task.
CONFIRMATION_DRAW_COUNT = 16


@dataclass(frozen=True, slots=True)
class FunctionAssessment(Assessment):
    """An assessment that also records what the calls showed about the function."""

    # Whether draws with equal seeds gave equal scores.
    is_reproducible: bool = True
    # If not, `score` is 0, because an assessment holds only finite numbers.
    is_finite: bool = True

    @property
    def rank(self) -> tuple[float, ...]:
        return (self.solved, self.score if self.is_finite else -math.inf)


class FunctionOptions(NamedTuple):
    """The arguments of `make_preset` that say how to call the functions and read their results."""

    goal: float | None
    noisy: bool
    minimize: bool
    population_fitness: bool
    validation_draws: int
    test_draws: int


class _Probe(NamedTuple):
    """A score, and the next numbers of the global generators without and after the call."""

    score: float
    unused_numbers: tuple[float, float]
    next_numbers: tuple[float, float]


class FunctionTask(Task[Any]):
    """Scores each network with `fitness(network)`, or `fitness(network, rng)` if `noisy`.

    The global `random` and `np.random` are seeded before each call. A network whose score differs
    between draws is assessed by its mean, whether or not the function is declared `noisy`.
    """

    holds_gil = True
    supports_recurrent = True

    def __init__(
        self,
        signature: NetworkSignature,
        functions: dict[str, Callable[..., Any]],
        options: FunctionOptions,
    ) -> None:
        """`functions` holds "fitness", and optionally "validation" and "renderer"."""
        self.signature, self.functions, self.options = signature, functions, options
        self.title = signature.task
        self.is_stochastic, self.is_minimized = options.noisy, options.minimize
        self.validation_size, self.test_size = options.validation_draws, options.test_draws
        self.visualization = "episode" if "renderer" in functions else None
        self._sign = -1 if options.minimize else 1
        self._score_role = "validation" if "validation" in functions else "fitness"
        self._score_name = "validation score" if "validation" in functions else "fitness"
        name = f"mean {self._score_name} on fresh draws" if options.noisy else self._score_name
        self.metric_name = name.capitalize()

    def evaluate(self, networks: NetworkBatch, context: GenerationContext[Any]) -> Evaluation:
        """Score all networks of a generation on the same random numbers."""
        key = derive_key(context.run_seed, "fitness", context.generation)
        item_count = 1 if self.options.population_fitness else ITEM_COUNT
        batches = networks.split(math.ceil(len(networks) / item_count))
        fitness = np.concatenate(context.map(partial(self._compute_fitness, key), batches))
        best_index = int(replace_non_finite(fitness).argmax())
        # One noisy draw is too little evidence to justify an extra validation.
        is_solution = not self.is_stochastic and self._reaches_goal(float(fitness[best_index]))
        return Evaluation(fitness, solution_index=best_index if is_solution else None)

    def assess(
        self,
        network: Network,
        config: EvaluationConfig = TEST_SET,
        map_function: MapFunction = serial_map,
    ) -> FunctionAssessment:
        derive_draw_key = partial(
            derive_key, config.seed, "choosing" if config.is_validation else "reporting"
        )
        call_counts = []

        def score_draws(count: int) -> Float64Array:
            call_counts.append(count)
            keys = [derive_draw_key(index) for index in range(count)]
            items = [keys[start::ITEM_COUNT] for start in range(min(ITEM_COUNT, count))]
            return np.array([*chain(*map_function(partial(self._score_keys, network), items))])

        if not self.is_stochastic:
            probes = map_function(partial(self._probe, network), [*map(derive_draw_key, (0, 1))])
            call_counts.append(len(probes))
            score = probes[0].score
            if not _suggests_noise(*probes) and (
                not self._reaches_goal(score)
                or _are_equal(score_draws(CONFIRMATION_DRAW_COUNT), score)
            ):
                return self._summarize_scores(np.array([score]), sum(call_counts))

        is_reproducible = _are_equal(*(score_draws(REPEATED_DRAW_COUNT) for _ in range(2)))
        scores = score_draws(config.games)
        if not self.options.noisy and _are_equal(scores, scores[0]):
            scores = scores[:1]
        return self._summarize_scores(scores, sum(call_counts), is_reproducible)

    def render_frames(self, network: Network) -> Iterator[Any]:
        """Yield the renderer's RGB arrays. Every network gets the same random numbers."""
        network.reset()
        yield from self._call_function("renderer", network, derive_key(0, "rendering"))

    def _summarize_scores(
        self, scores: Float64Array, call_count: int, is_reproducible: bool = True
    ) -> FunctionAssessment:
        create_assessment = partial(
            FunctionAssessment, evaluations=call_count, is_reproducible=is_reproducible
        )
        with np.errstate(all="ignore"):
            mean, std = float(scores.mean()), float(scores.std())
        if not math.isfinite(mean + std):
            summary = f"Its {self._score_name} is not a finite number"
            return create_assessment(0, summary, is_finite=False)
        summary = f"{self._score_name} {self._sign * mean:.6g}"
        if len(scores) == 1:
            return create_assessment(mean, summary.capitalize(), self._reaches_goal(mean))
        margin = compute_margin(scores)
        summary = f"Mean {summary} over {len(scores):,} fresh draws"
        interval = (mean - margin, mean + margin)
        return create_assessment(mean, summary, self._reaches_goal(mean), interval=interval)

    def _reaches_goal(self, score: float) -> bool:
        return self.options.goal is not None and bool(score >= self._sign * self.options.goal)

    def _compute_fitness(self, key: np.uint64, networks: NetworkBatch) -> list[float]:
        if not self.options.population_fitness:
            return [self._score_network("fitness", network, key) for network in networks]
        scores = self._call_function("fitness", list(networks), key)
        with suppress(TypeError, ValueError):
            return [self._sign * float(score) for score in np.reshape(scores, len(networks))]
        raise TypeError(
            f"The fitness function of {self.name} must return {len(networks)} numbers, one for "
            f"each network, not {scores!r:.100}."
        )

    def _score_keys(self, network: Network, keys: Sequence[np.uint64]) -> list[float]:
        return [self._score_network(self._score_role, network, key) for key in keys]

    def _probe(self, network: Network, key: np.uint64) -> _Probe:
        _seed_global_generators(key)
        unused_numbers = _draw_global_numbers()
        score = self._score_network(self._score_role, network, key)
        return _Probe(score, unused_numbers, _draw_global_numbers())

    def _score_network(self, role: str, network: Network, key: np.uint64) -> float:
        network.reset()
        score = self._call_function(role, network, key)
        try:
            return self._sign * float(np.asarray(score).item())
        except (TypeError, ValueError):
            raise TypeError(
                f"The {role} function of {self.name} must return one number, not {score!r:.100}."
            ) from None

    def _call_function(self, role: str, argument: object, key: np.uint64) -> Any:
        _seed_global_generators(key)
        rng_arguments = [np.random.default_rng(key)] if self.options.noisy else []
        return self.functions[role](argument, *rng_arguments)


def _seed_global_generators(key: np.uint64) -> None:
    random.seed(int(key))
    np.random.seed(int(key) >> 32)


def _draw_global_numbers() -> tuple[float, float]:
    return random.random(), np.random.random()


def _suggests_noise(first: _Probe, second: _Probe) -> bool:
    """Return whether the scores differ, or the function drew from a generator that we seeded.

    Two scores of a noisy function are often equal, if it has few possible values.
    """
    numbers = zip(first.next_numbers, first.unused_numbers, second.next_numbers, strict=True)
    # A function that seeds a generator itself leaves it in the same state for every key.
    return not _are_equal(first.score, second.score) or any(
        number not in (unused_number, other_number)
        for number, unused_number, other_number in numbers
    )


def _are_equal(first: Float64Array | float, second: Float64Array | float) -> bool:
    """Compare scores, ignoring the rounding that another order of summation causes."""
    return bool(np.allclose(first, second, rtol=1e-12, atol=0, equal_nan=True))
