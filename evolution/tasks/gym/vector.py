"""Plays one network's episodes in parallel, where an environment has a vector implementation."""

import warnings
from contextlib import closing
from typing import Any

import numpy as np

from evolution.engine.extras import import_extra
from evolution.engine.network import Network
from evolution.tasks.gym.policy import MAX_EPISODE_STEPS, SpaceAdapter


def has_vector_implementation(environment_id: str, environment: Any) -> bool:
    """Return whether the ID's `vector_entry_point` works, with the same spaces, as arrays."""
    spaces = import_extra("gymnasium.spaces", "gym")
    expected = environment.observation_space, environment.action_space
    if not isinstance(expected[0], spaces.Box) or isinstance(
        expected[1], spaces.Dict | spaces.Tuple
    ):
        return False
    try:
        with closing(_create_vector_environment(environment_id, 2)) as vector:
            return bool((vector.single_observation_space, vector.single_action_space) == expected)
    except Exception:
        # It has no such entry point, or one that rejects the registered arguments or wrappers.
        return False


def compute_vector_returns(environment_id: str, network: Network, seeds: list[int]) -> list[float]:
    """Return the returns of `len(seeds)` episodes of a network without recurrent links.

    A vector environment takes one seed for all its episodes, which is the first.
    """
    adapter, network = (
        SpaceAdapter(network.signature.preprocessing),
        network.without_preprocessing(),
    )
    returns, is_active = np.zeros(len(seeds)), np.ones(len(seeds), bool)
    with closing(_create_vector_environment(environment_id, len(seeds))) as environment:
        observations, _ = environment.reset(seed=seeds[0])
        for _ in range(MAX_EPISODE_STEPS):
            actions = adapter.decode_actions(network(adapter.encode_observations(observations)))
            observations, rewards, terminated, truncated, _ = environment.step(actions)
            # An episode that has ended is reset automatically, and then no longer counts.
            returns += np.where(is_active, rewards, 0)
            is_active &= ~np.logical_or(terminated, truncated)
            if not is_active.any():
                break
    return returns.tolist()


def _create_vector_environment(environment_id: str, episode_count: int) -> Any:
    with warnings.catch_warnings(action="ignore"):
        return import_extra("gymnasium", "gym").make_vec(
            environment_id, episode_count, vectorization_mode="vector_entry_point"
        )
