"""The task of maximizing the return of an episode."""

import hashlib
import threading
import uuid
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from pydantic import Field

from evolution.engine import random
from evolution.engine.arrays import Float64Array
from evolution.engine.confidence import compute_margin
from evolution.engine.fitness import replace_non_finite
from evolution.engine.network import Network, NetworkBatch
from evolution.engine.settings import Settings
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
from evolution.tasks.gym.environment import EnvironmentInfo, EnvironmentSource, create_environment
from evolution.tasks.gym.policy import MAX_EPISODE_STEPS, Policy, SpaceAdapter
from evolution.tasks.gym.vector import compute_vector_returns

# One episode separates random policies well enough. Later, selection would overfit that episode.
GENERATIONS_PER_EPISODE = 100
# An assessment plays this many episodes first. They are enough to reject most candidates.
FIRST_EPISODE_COUNT = 6
# A vector environment plays this many episodes in about the time of ten single ones.
VECTOR_EPISODE_COUNT = 100

# Each thread's environment and adapter, which the next item of the same task reuses.
_local = threading.local()


class EnvironmentSettings(Settings):
    episodes: int = Field(
        4,
        ge=1,
        le=100,
        description="Episodes that give a network's fitness. A run starts with one, and adds one "
        f"every {GENERATIONS_PER_EPISODE} generations up to this number.",
    )


class EnvironmentTask(Task[EnvironmentSettings]):
    """Fitness is the mean return. All networks of a generation get the same episode seeds."""

    metric_name = "Mean return"
    settings_type = EnvironmentSettings
    is_stochastic = True
    holds_gil = True
    supports_recurrent = True
    validation_size = 24
    test_size = 100
    visualization = "episode"

    def __init__(self, source: EnvironmentSource, info: EnvironmentInfo) -> None:
        self.source, self.signature, self.goal = source, info.signature, info.reward_threshold
        self.title, self._vector_id = self.name, info.vector_id
        self.fingerprint = hashlib.sha256(repr(info).encode()).hexdigest()[:32]
        self._cache_key = source if isinstance(source, str) else uuid.uuid4().hex

    def warm_up(self) -> None:
        super().warm_up()
        self._load_environment()

    def evaluate(
        self, networks: NetworkBatch, context: GenerationContext[EnvironmentSettings]
    ) -> Evaluation:
        key = random.derive_key(context.run_seed, "fitness", context.generation)
        scheduled_count = 1 + (context.generation - 1) // GENERATIONS_PER_EPISODE
        seeds = _derive_seeds(key, min(scheduled_count, context.settings.episodes))
        results = np.array(context.map(partial(self._run_episodes, seeds), list(networks)))
        fitness = results[:, :, 0].mean(axis=1)
        fittest = int(replace_non_finite(fitness).argmax())
        reaches_goal = self.goal is not None and fitness[fittest] >= self.goal
        return Evaluation(
            fitness, int(results[:, :, 1].sum()), fittest if reaches_goal else None, len(seeds)
        )

    def assess(
        self,
        network: Network,
        config: EvaluationConfig = TEST_SET,
        map_function: MapFunction = serial_map,
    ) -> Assessment:
        """A network solves the task if the lower end of its 95% interval reaches the goal."""
        key = random.derive_key(config.seed, "choosing" if config.is_validation else "reporting")
        returns = list[float]()
        for batch in self._iterate_returns(network, _derive_seeds(key, config.games), map_function):
            returns += batch
            mean, margin = _estimate_mean(np.array(returns))
            is_below_goal = self.goal is not None and mean < self.goal
            if config.is_sequential and (is_below_goal or mean + margin < config.score_to_beat):
                break
        return Assessment(
            mean,
            f"Mean return {mean:,.1f} ± {margin:,.1f} over {len(returns):,} episodes",
            solved=self.goal is not None and mean - margin >= self.goal,
            metrics={"episodes": len(returns)},
            interval=(mean - margin, mean + margin),
            evaluations=len(returns),
        )

    def _iterate_returns(
        self, network: Network, seeds: list[int], map_function: MapFunction
    ) -> Iterator[list[float]]:
        """Yield the returns of `FIRST_EPISODE_COUNT` episodes, and then of larger batches."""
        vector_id, start = None if network.is_recurrent else self._vector_id, 0
        while start < len(seeds):
            if vector_id and start:
                batch = seeds[start : start + VECTOR_EPISODE_COUNT]
                yield map_function(partial(compute_vector_returns, vector_id, network), [batch])[0]
            else:
                batch = seeds[start : max(2 * start, FIRST_EPISODE_COUNT)]
                results = map_function(partial(self._run_episode, network), batch)
                yield [episode_return for episode_return, _ in results]
            start += len(batch)

    def _load_environment(self) -> None:
        if getattr(_local, "key", None) != self._cache_key:
            _local.environment = create_environment(self.source)
            _local.adapter, _local.key = SpaceAdapter(self.signature.preprocessing), self._cache_key

    def _run_episodes(self, seeds: Sequence[int], network: Network) -> list[tuple[float, int]]:
        return [self._run_episode(network, seed) for seed in seeds]

    def _run_episode(self, network: Network, seed: int) -> tuple[float, int]:
        """Return the episode's return and its number of steps."""
        self._load_environment()
        rewards = list(iterate_rewards(_local.environment, Policy(network, _local.adapter), seed))
        return float(sum(rewards)), len(rewards)


def iterate_rewards(environment: Any, policy: Policy, seed: int) -> Iterator[float]:
    """Play one episode, and yield the reward after each step."""
    policy.reset()
    observation, _ = environment.reset(seed=seed)
    for _ in range(MAX_EPISODE_STEPS):
        observation, reward, terminated, truncated, _ = environment.step(policy(observation))
        yield float(reward)
        if terminated or truncated:
            return


def _derive_seeds(key: np.uint64, count: int) -> list[int]:
    return np.random.default_rng(key).integers(2**63, size=count).tolist()  # type: ignore[no-any-return]


def _estimate_mean(returns: Float64Array) -> tuple[float, float]:
    """Return the mean, and the half-width of its 95% interval. A non-finite return ranks last."""
    returns = np.where(np.isfinite(returns), returns, -1e30)
    return float(returns.mean()), compute_margin(returns)
