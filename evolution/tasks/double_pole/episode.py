"""Episodes in which a network controls the cart, until a pole falls or the step limit."""

from typing import NamedTuple

import numpy as np

from evolution.engine.arrays import Float32Array, Float64Array, IntArray
from evolution.engine.jit import kernel
from evolution.engine.network import (
    CompiledNetworks,
    allocate_activations,
    forward_network,
    reset_state,
)
from evolution.tasks.double_pole.physics import (
    FAILURE_ANGLE,
    TRACK_END,
    State,
    is_balanced,
    step_physics,
)

MAX_FORCE = 10.0
# A network reads each variable divided by this, and so about within [-1, 1].
INPUT_SCALES = (TRACK_END, 2.0, FAILURE_ANGLE, 2.0, FAILURE_ANGLE, 2.0)
# Oscillation is summed over this many last steps.
OSCILLATION_STEPS = 100


class EpisodeResults(NamedTuple):
    """Arrays of shape (networks, starts)."""

    steps: IntArray
    # Gruau's sum of |x| + |ẋ| + |θ| + |θ̇| for the cart and the long pole.
    oscillation: Float64Array


def run_episodes(
    compiled: CompiledNetworks, starts: Float64Array, max_steps: int
) -> EpisodeResults:
    """Run every network from every start state. One with three inputs sees no velocities."""
    shape = (len(compiled.starts) - 1, len(starts))
    results = EpisodeResults(np.empty(shape, np.int64), np.empty(shape))
    trajectory = np.empty((OSCILLATION_STEPS, len(INPUT_SCALES)))
    _run_all_episodes(
        compiled, allocate_activations(compiled), starts, max_steps, trajectory, results
    )
    return results


def record_trajectory(
    compiled: CompiledNetworks, start: Float64Array, max_steps: int
) -> Float64Array:
    """Return one network's states, shape (steps + 1, 6), from `start` of shape (1, 6)."""
    results = EpisodeResults(np.empty((1, 1), np.int64), np.empty((1, 1)))
    trajectory = np.empty((max_steps, len(INPUT_SCALES)))
    _run_all_episodes(
        compiled, allocate_activations(compiled), start, max_steps, trajectory, results
    )
    return np.vstack((start, trajectory[: results.steps[0, 0]]))


@kernel
def _run_all_episodes(
    compiled: CompiledNetworks,
    activations: Float32Array,
    starts: Float64Array,
    max_steps: int,
    trajectory: Float64Array,
    results: EpisodeResults,
) -> None:
    for index in range(len(results.steps)):
        for start_index in range(len(starts)):
            reset_state(activations, 0)
            s = starts[start_index]
            state = (s[0], s[1], s[2], s[3], s[4], s[5])
            steps = _run_episode(compiled, index, activations, state, max_steps, trajectory)
            oscillation = 0.0
            for row in range(min(steps, len(trajectory))):
                for variable in range(4):
                    oscillation += abs(trajectory[row, variable])
            results.steps[index, start_index], results.oscillation[index, start_index] = (
                steps,
                oscillation,
            )


@kernel
def _run_episode(
    compiled: CompiledNetworks,
    index: int,
    activations: Float32Array,
    state: State,
    max_steps: int,
    trajectory: Float64Array,
) -> int:
    """Return the number of balanced steps. `trajectory` is a ring buffer of the latest states."""
    stride = len(state) // compiled.input_count
    for step in range(max_steps):
        for row in range(compiled.input_count):
            activations[row, 0] = state[row * stride] / INPUT_SCALES[row * stride]
        forward_network(compiled, index, activations)
        output = min(max(activations[compiled.input_count, 0], 0.0), 1.0)
        state = step_physics(state, (2 * output - 1) * MAX_FORCE)
        if not is_balanced(state):
            return step
        for variable in range(len(state)):
            trajectory[step % len(trajectory), variable] = state[variable]
    return max_steps
