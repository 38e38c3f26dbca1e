"""Creates an environment, and derives a network's inputs, outputs and normalization from it."""

import sys
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from evolution.engine.arrays import Float64Array
from evolution.engine.errors import InputError
from evolution.engine.extras import import_extra
from evolution.engine.network import NetworkSignature
from evolution.engine.network.preprocessing import NumericColumn, Preprocessing
from evolution.engine.network.schema import MAX_INPUTS, MAX_OUTPUTS
from evolution.tasks.gym.spaces import build_action_decoder, serialize_space
from evolution.tasks.gym.vector import has_vector_implementation

# A registered id, or a function without arguments that returns an environment.
EnvironmentSource = str | Callable[[], Any]

NORMALIZATION_STEPS = 2000
# Few enough that every processor rounds to the same value.
NORMALIZATION_DIGITS = 3
# An input is centred only if its mean is more than this many standard deviations from 0.
MAX_UNCENTRED_MEAN = 3


class EnvironmentInfo(NamedTuple):
    signature: NetworkSignature
    reward_threshold: float | None
    # The ID, if the environment has a usable vector implementation.
    vector_id: str | None


def is_environment(value: object) -> bool:
    """Return whether `value` is an environment or its class, without importing Gymnasium."""
    gymnasium = sys.modules.get("gymnasium")
    value_type = value if isinstance(value, type) else type(value)
    return gymnasium is not None and issubclass(value_type, gymnasium.Env)


def find_external_factory(environment_id: str) -> Callable[[], Any] | None:
    """Return a factory for an ID that this process registered from outside Gymnasium.

    Other processes do not have that ID in their registry, so the factory holds its spec.
    """
    gymnasium = import_extra("gymnasium", "gym")
    if (spec := gymnasium.registry.get(environment_id)) is None:
        return None
    module_name = str(getattr(spec.entry_point, "__module__", spec.entry_point))
    if module_name.startswith("gymnasium."):
        return None
    return partial(gymnasium.make, spec, disable_env_checker=True)


def create_environment(source: EnvironmentSource, **options: Any) -> Any:
    """Return a new environment. `options` go to `gymnasium.make`; a factory does not get them."""
    gymnasium = import_extra("gymnasium", "gym")
    if not isinstance(source, str):
        return source()
    try:
        with warnings.catch_warnings(action="ignore"):
            return gymnasium.make(source, disable_env_checker=True, **options)
    except (gymnasium.error.Error, ImportError) as error:
        raise InputError(f"Cannot create the environment {source[:100]!r}: {error}") from None


def inspect_environment(name: str, source: EnvironmentSource) -> EnvironmentInfo:
    """Return the signature of the task `name`, with normalization from seeded random actions."""
    spaces = import_extra("gymnasium.spaces", "gym")
    with create_environment(source) as environment:
        observations, actions = environment.observation_space, environment.action_space
        observation_json = serialize_space(observations, with_bounds=False)
        build_action_decoder(actions)
        for role, space, limit in (
            ("inputs", observations, MAX_INPUTS),
            ("outputs", actions, MAX_OUTPUTS),
        ):
            if (count := spaces.flatdim(space)) > limit:
                raise InputError(
                    f"{name} needs {count:,} {role} for its space of shape {space.shape}, and "
                    f"the limit is {limit:,}. Wrap the environment to reduce that space."
                )
        samples = _sample_observations(environment)
        threshold = environment.spec and environment.spec.reward_threshold
        vector_id = None
        if isinstance(source, str) and has_vector_implementation(source, environment):
            vector_id = source

    columns = tuple(_fit_column(index, values) for index, values in enumerate(samples.T))
    preprocessing = Preprocessing(
        columns=columns,
        observation_space=observation_json,
        action_space=serialize_space(actions, with_bounds=True),
    )
    outputs = tuple(f"action {index}" for index in range(spaces.flatdim(actions)))
    signature = NetworkSignature(name, preprocessing.input_names, outputs, preprocessing)
    return EnvironmentInfo(signature, None if threshold is None else float(threshold), vector_id)


def _sample_observations(environment: Any) -> Float64Array:
    """Return flattened observations under random actions, of shape (steps, inputs)."""
    flatten = import_extra("gymnasium.spaces", "gym").flatten
    environment.action_space.seed(0)
    rows, is_done = [], True
    for step in range(NORMALIZATION_STEPS):
        if is_done:
            observation, is_done = environment.reset(seed=step)[0], False
        else:
            observation, _, *flags, _ = environment.step(environment.action_space.sample())
            is_done = any(flags)
        rows.append(flatten(environment.observation_space, observation))
    return np.array(rows, float)


def _fit_column(index: int, values: Float64Array) -> NumericColumn:
    """Scale to unit variance, except a constant or a 0/1 flag, whose rare value would be huge.

    An input near 0 is not centred: 0 often means at rest or on target, unlike the random mean.
    """
    offset, scale = (float(f"{x:.{NORMALIZATION_DIGITS}g}") for x in (values.mean(), values.std()))
    if np.isin(values, (0, 1)).all():
        offset, scale = 0, 1
    elif values.min() == values.max():
        scale = 1
    elif abs(offset) <= MAX_UNCENTRED_MEAN * scale:
        offset = 0
    return NumericColumn(name=f"observation {index}", offset=offset, scale=scale)
