"""neat-python on a Gymnasium environment, with our normalization and environment reuse."""

import random
from contextlib import closing
from functools import cache
from pathlib import Path

import neat
import numpy as np

from evolution.tasks.gym.environment import create_environment, inspect_environment
from evolution.tasks.gym.policy import SpaceAdapter
from evolution.tasks.gym.task import iterate_rewards
from tests.support.two_core_clock import CORE_COUNT, Duration, TwoCoreClock

EVALUATION_SEEDS = range(10**6, 10**6 + 100)

# Its progress bar would count against its time.
neat.parallel.tqdm = lambda jobs, total: jobs


@cache
def load_environment(environment_id):
    """Return the environment, its `EnvironmentInfo` and its adapter."""
    info = inspect_environment(environment_id, environment_id)
    return create_environment(environment_id), info, SpaceAdapter(info.signature.preprocessing)


def evaluate_policy(environment_id, policy):
    """Return the mean return over 100 unseen episodes, or over fewer if it is clearly too low."""
    environment, info, _ = load_environment(environment_id)
    returns = []
    for seed in EVALUATION_SEEDS:
        returns.append(sum(iterate_rewards(environment, policy, seed)))
        upper_bound = np.mean(returns) + 4 * np.std(returns) / len(returns) ** 0.5
        if len(returns) >= 10 and upper_bound < info.reward_threshold:
            break
    return float(np.mean(returns))


class PeerPolicy:
    def __init__(self, genome, config):
        self.network = neat.nn.FeedForwardNetwork.create(genome, config)
        self.adapter = load_environment(config.environment_id)[2]

    def __call__(self, observation):
        outputs = self.network.activate(self.adapter.encode_observation(observation))
        return self.adapter.decode_action(np.array(outputs))

    def reset(self):
        pass


def evaluate_genome(genome, config):
    environment = load_environment(config.environment_id)[0]
    return sum(iterate_rewards(environment, PeerPolicy(genome, config), config.episode_seed))


def measure_peer(environment_id, seed, max_seconds, config_path):
    """Return the `Duration` until a generation's best genome passes `evaluate_policy`, or None.

    Judging is off the clock, and `max_seconds` limits `cpu_seconds`, the shorter of the two times.
    """
    info = load_environment(environment_id)[1]
    config = _create_config(info.signature, config_path)
    config.environment_id = environment_id
    random.seed(seed)
    population, elapsed = neat.Population(config), Duration(0, 0)
    with closing(neat.ParallelEvaluator(CORE_COUNT, evaluate_genome)) as evaluator:
        clock, best_genomes = TwoCoreClock(), []

        def evaluate_population(genomes, config):
            evaluator.evaluate(genomes, config)
            best_genomes.append(max((genome for _, genome in genomes), key=lambda g: g.fitness))

        while elapsed.cpu_seconds < max_seconds:
            config.episode_seed, start = random.getrandbits(63), clock.read()
            population.run(evaluate_population, 1)
            elapsed += clock.read() - start
            best = best_genomes.pop()
            if (
                best.fitness
                >= info.reward_threshold
                <= evaluate_policy(environment_id, PeerPolicy(best, config))
            ):
                return elapsed
    return None


def _create_config(signature, path):
    template = Path(__file__).with_name("peer_gym.ini").read_text()
    path.write_text(template.format(inputs=len(signature.inputs), outputs=len(signature.outputs)))
    kinds = (
        neat.DefaultGenome,
        neat.DefaultReproduction,
        neat.DefaultSpeciesSet,
        neat.DefaultStagnation,
    )
    return neat.Config(*kinds, path)
