"""A network as a Gymnasium policy: an observation in, an action out."""

import os
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from evolution.engine.arrays import Float64Array
from evolution.engine.errors import InputError
from evolution.engine.extras import import_extra
from evolution.engine.network import Network, load_network
from evolution.engine.network.preprocessing import NumericColumn, Preprocessing
from evolution.tasks.gym.spaces import build_action_decoder, build_batch_decoder, deserialize_space

# Ends the episodes of an environment that has no time limit of its own.
MAX_EPISODE_STEPS = 10_000


class SpaceAdapter:
    """Converts observations to normalized inputs, and outputs to actions, for many networks."""

    def __init__(self, preprocessing: Preprocessing | None) -> None:
        if not (preprocessing and preprocessing.observation_space and preprocessing.action_space):
            raise InputError("This network was not evolved on a Gymnasium environment.")
        spaces = import_extra("gymnasium.spaces", "gym")
        space = deserialize_space(preprocessing.observation_space)
        is_box = isinstance(space, spaces.Box)
        self._flatten: Callable[[Any], Any] = np.ravel if is_box else partial(spaces.flatten, space)
        columns = [column for column in preprocessing.columns if isinstance(column, NumericColumn)]
        self._offset, self._scale = np.array([(each.offset, each.scale) for each in columns]).T
        action_space = deserialize_space(preprocessing.action_space)
        self.decode_action = build_action_decoder(action_space)
        self.decode_actions = build_batch_decoder(action_space)

    def encode_observation(self, observation: Any) -> list[float]:
        """Equal to `Preprocessing.encode` of the flattened observation, in a tenth of the time."""
        values = self._flatten(observation)
        if len(values) != len(self._offset):
            raise InputError(
                f"This policy takes observations of {len(self._offset)} values, got {len(values)}."
            )
        return ((values - self._offset) / self._scale).tolist()  # type: ignore[no-any-return]

    def encode_observations(self, observations: Any) -> Float64Array:
        """Map a vector environment's Box observations to shape (episodes, inputs)."""
        values = np.reshape(observations, (len(observations), -1))
        return np.asarray((values - self._offset) / self._scale)


class Policy:
    """Call it with an observation to get an action. Call `reset` before each episode."""

    def __init__(self, network: Network, adapter: SpaceAdapter | None = None) -> None:
        self._adapter = adapter or SpaceAdapter(network.signature.preprocessing)
        self.network = network.without_preprocessing()

    def __call__(self, observation: Any) -> Any:
        adapter = self._adapter
        return adapter.decode_action(self.network(adapter.encode_observation(observation)))

    def reset(self) -> None:
        """Clear the state of recurrent links."""
        self.network.reset()


def load_policy(path: str | os.PathLike[str] | Network) -> Policy:
    """Return the policy of a network file, or a network, evolved on a Gymnasium environment."""
    return Policy(path if isinstance(path, Network) else load_network(path))
