import math

import numpy as np
import pytest

from evolution.engine.layered import build_layered_network
from evolution.engine.network import NetworkBatch
from evolution.engine.task import GenerationContext
from evolution.tasks.double_pole.episode import INPUT_SCALES, record_trajectory, run_episodes
from evolution.tasks.double_pole.physics import is_balanced, step_physics
from evolution.tasks.double_pole.task import (
    GENERALIZATION_STARTS,
    MarkovianDoublePoleTask,
    NonMarkovianDoublePoleTask,
)
from tests.support.experiments import create_evolution, iterate_results, run_to_end

START = MarkovianDoublePoleTask().start
# Mass, half length, and the index of the angle in the state.
POLES = [(0.1, 0.5, 2), (0.01, 0.05, 4)]


@pytest.fixture(scope="module")
def non_markovian_champions():
    steps = iterate_results(create_evolution("double-pole-no-velocities"))
    return [step.champion for step in steps if step.champion]


def compute_momentum_and_energy(state):
    """Of a cart of 1 kg and two uniform rods."""
    speed = state[1]
    momentum, energy = speed, speed**2 / 2
    for mass, half, index in POLES:
        angle, rate = state[index : index + 2]
        across, down = speed + half * rate * math.cos(angle), half * rate * math.sin(angle)
        momentum += mass * across
        energy += mass * (across**2 + down**2 + (half * rate) ** 2 / 3) / 2
        energy += mass * 9.8 * half * math.cos(angle)
    return np.array([momentum, energy])


def run_reference_episode(network, state, max_steps):
    """The states that a plain loop over the public call survives."""
    network.reset()
    states = []
    while len(states) < max_steps:
        (output,) = network((np.array(state) / INPUT_SCALES)[::2])
        state = step_physics(tuple(state), (2 * float(output) - 1) * 10)
        if not is_balanced(state):
            break
        states.append(state)
    return np.array(states)


def test_step_physics_conserves_momentum_and_energy():
    before = after = (0.0, 0.5, 0.3, -1.0, 0.1, 0.5)
    for _ in range(5):
        after = step_physics(after, 4.0)

    gain = compute_momentum_and_energy(after) - compute_momentum_and_energy(before)

    assert gain == pytest.approx([4.0 * 0.1, 4.0 * after[0]], abs=1e-5)


def test_poles_fall_without_force():
    idle = build_layered_network(MarkovianDoublePoleTask.signature, [])

    assert 10 < MarkovianDoublePoleTask().assess(idle).score < 100
    assert MarkovianDoublePoleTask().get_visualization_data(idle)["falls"]


def test_neat_balances_the_poles_with_velocities():
    step, champion = run_to_end(create_evolution("double-pole"))

    assert (step.solved, champion.assessment.score) == (True, 100_000)
    assert step.stats.evaluations == 150 * step.stats.number


def test_non_markovian_solution_is_recurrent_and_generalizes(non_markovian_champions):
    network, assessment = (
        non_markovian_champions[-1].individual.network,
        non_markovian_champions[-1].assessment,
    )

    assert assessment.solved
    assert network.is_recurrent
    assert assessment.score == 100_000
    assert (
        200
        <= assessment.metrics["starts_survived"]
        < len(np.unique(GENERALIZATION_STARTS, axis=0))
        == 625
    )
    assert not any(champion.assessment.solved for champion in non_markovian_champions[:-1])


def test_compiled_episodes_match_reference(non_markovian_champions):
    network, starts = non_markovian_champions[-1].individual.network, GENERALIZATION_STARTS[::52]

    steps = run_episodes(network.compiled, starts, 1000).steps[0]

    assert steps.tolist() == [len(run_reference_episode(network, state, 1000)) for state in starts]
    assert steps.min() < 1000 == steps.max()
    assert np.array_equal(
        record_trajectory(network.compiled, START, 300)[1:],
        run_reference_episode(network, START[0], 300),
    )


def test_fitness_without_velocities_is_gruaus(non_markovian_champions):
    network = non_markovian_champions[-1].individual.network
    oscillation = np.abs(run_reference_episode(network, START[0], 1000)[-100:, :4]).sum()

    evaluation = NonMarkovianDoublePoleTask().evaluate(
        NetworkBatch.from_networks([network]), GenerationContext(None, 0, 1)
    )

    assert evaluation.fitness == pytest.approx([0.1 + 0.9 * 0.75 / oscillation])
