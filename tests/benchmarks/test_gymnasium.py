"""The time to a policy that meets an environment's reward threshold over 100 unseen episodes.

It takes about 20 minutes, of which neat-python on LunarLander takes up to 15.
"""

import statistics
from contextlib import closing
from functools import cache, partial
from typing import NamedTuple

import pytest

from evolution.engine.budget import Budget
from evolution.engine.evolution import Evolution
from evolution.engine.executors import LocalExecutor
from evolution.tasks.gym.policy import Policy
from evolution.tasks.gym.preset import build_environment_preset
from tests.support.peer_gym import evaluate_policy, measure_peer
from tests.support.two_core_clock import CORE_COUNT, Duration, TwoCoreClock

TIME_LIMITS = {
    "CartPole-v1": 10,
    "Acrobot-v1": 30,
    "MountainCarContinuous-v0": 60,
    "LunarLander-v3": 300,
}
SEEDS = range(601, 606)
PEER_SEED_COUNT = 3
PEER_MAX_SECONDS = 300


class Measurement(NamedTuple):
    # Both include validation and test. None if no champion passes `evaluate_policy`.
    first_pass: Duration | None
    whole_run: Duration
    training_steps: int
    final_return: float
    is_final_passing: bool


@cache
def measure_neuroweb(environment_id, seed):
    """Evolve with default settings, and evaluate the champions afterwards."""
    preset = build_environment_preset(f"gym:{environment_id}", environment_id)
    evolution, champions = Evolution(preset, preset.settings, seed), []
    with closing(LocalExecutor(CORE_COUNT)) as executor:
        executor.start_processes(preset.task)
        evolution.warm_up()
        clock, budget = TwoCoreClock(), Budget(seconds=TIME_LIMITS[environment_id])
        start = clock.read()
        for result in evolution.run(budget, partial(executor.get_map_function, preset.task)):
            if result.champion:
                champions.append((clock.read() - start, result.champion.individual.network))
        whole_run = clock.read() - start
    evaluate_network = cache(lambda network: evaluate_policy(environment_id, Policy(network)))
    goal, final_return = preset.task.goal, evaluate_network(champions[-1][1])
    first_pass = next(
        (time for time, network in champions if evaluate_network(network) >= goal), None
    )
    return Measurement(
        first_pass, whole_run, result.stats.moves, final_return, final_return >= goal
    )


@pytest.mark.parametrize("environment_id", TIME_LIMITS)
def test_final_champion_meets_the_threshold(environment_id):
    measurements = [measure_neuroweb(environment_id, seed) for seed in SEEDS]
    print("", environment_id, *measurements, sep="\n")

    assert sum(each.is_final_passing for each in measurements) >= 4


def test_time_to_solution_against_neat_python(tmp_path):
    cap, ratios = Duration(PEER_MAX_SECONDS, PEER_MAX_SECONDS), []
    for name in TIME_LIMITS:
        for seed in SEEDS[:PEER_SEED_COUNT]:
            ours = measure_neuroweb(name, seed).first_pass
            peer = measure_peer(name, seed, PEER_MAX_SECONDS, tmp_path / "peer.ini")
            print(f"\n{name}, seed {seed}: ours {ours}, neat-python {peer}")
            pairs = zip(peer or cap, ours or cap, strict=True)
            ratios.append([min(theirs, PEER_MAX_SECONDS) / own for theirs, own in pairs])
    wall_ratio, cpu_ratio = map(statistics.geometric_mean, zip(*ratios, strict=True))
    print(f"geometric mean: {wall_ratio:.1f}× by the clock, {cpu_ratio:.1f}× by CPU time")

    assert wall_ratio >= 5
