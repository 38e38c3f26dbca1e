import json
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

from evolution.engine import InputError
from evolution.engine.network import format_document, to_document
from evolution.engine.task import EvaluationConfig, GenerationContext
from evolution.tasks.gym.policy import Policy, SpaceAdapter, load_policy
from evolution.tasks.gym.preset import build_environment_preset
from evolution.tasks.gym.task import iterate_rewards
from tests.support.experiments import create_evolution, run_to_end

SPACES = [
    spaces.Discrete(3, start=-1),
    spaces.Box(np.float32([[-1, 0], [2, 3]]), np.float32([[1, 5], [2.5, 4]])),
    spaces.Box(0, 9, (2,), np.int32),
    spaces.MultiDiscrete([[2, 3]], start=[[1, -1]]),
    spaces.MultiBinary([2, 2]),
    spaces.Tuple([spaces.Discrete(2), spaces.Box(-2, 2, ())]),
    spaces.Dict([("z", spaces.Discrete(2)), ("a", spaces.Dict(b=spaces.Box(0, 1, (2,))))]),
]
OBSERVATION_ONLY_SPACES = [spaces.Text(3), spaces.OneOf([spaces.Discrete(2), spaces.Box(0, 1)])]


class CheckingEnvironment(gymnasium.Env):
    """Gives random observations for three steps, and checks each action."""

    def __init__(self, observation_space, action_space):
        self.observation_space, self.action_space = observation_space, action_space

    def reset(self, *, seed=None, options=None):
        self.observation_space.seed(seed)
        self.step_count = 0
        return self.observation_space.sample(), {}

    def step(self, action):
        assert action in self.action_space
        self.step_count += 1
        return self.observation_space.sample(), 1, self.step_count == 3, False, {}


def save_and_load_policy(network, path):
    # PostgreSQL reorders the keys of a stored document.
    document = json.loads(json.dumps(to_document(network), sort_keys=True))
    path.write_text(format_document(document))
    return load_policy(path)


@pytest.mark.parametrize(
    ("observations", "actions"),
    [*zip(SPACES, SPACES, strict=True), *((each, SPACES[0]) for each in OBSERVATION_ONLY_SPACES)],
    ids=lambda space: type(space).__name__,
)
def test_saved_policy_acts_in_every_kind_of_space(observations, actions, tmp_path):
    preset = build_environment_preset("test", lambda: CheckingEnvironment(observations, actions))
    champion = create_evolution(preset, population=4).advance().champion
    network = champion.individual.network

    policy = save_and_load_policy(network, tmp_path / "policy.json")

    assert champion.assessment.score == 3
    for observation in (observations.sample() for _ in range(10)):
        outputs = network(spaces.flatten(observations, observation))
        expected = SpaceAdapter(network.signature.preprocessing).decode_action(outputs)
        assert policy(observation) in actions
        np.testing.assert_equal(policy(observation), expected)


def test_cartpole_champion_meets_the_threshold_on_unseen_episodes(tmp_path):
    result, champion = run_to_end(
        create_evolution(build_environment_preset("gym:CartPole-v1", "CartPole-v1")), 50
    )
    policy = save_and_load_policy(champion.individual.network, tmp_path / "policy.json")
    environment = gymnasium.make("CartPole-v1")

    returns = [sum(iterate_rewards(environment, policy, seed)) for seed in range(20)]

    assert result.solved
    assert champion.assessment.metrics["episodes"] == 100
    assert np.mean(returns) >= 475


def test_evaluations_count_every_episode(monkeypatch):
    monkeypatch.setattr("evolution.tasks.gym.task.GENERATIONS_PER_EPISODE", 4)
    seeds = []

    class CountingEnvironment(CheckingEnvironment):
        def reset(self, *, seed=None, options=None):
            seeds.append(seed)
            return super().reset(seed=seed)

    preset = build_environment_preset("test", lambda: CountingEnvironment(SPACES[0], SPACES[0]))
    seeds.clear()

    result, _ = run_to_end(create_evolution(preset, population=5, trial_every=100), 5)

    # Generation 5 has two episodes, and generations 1, 2 and 4 validate a candidate.
    assert result.stats.evaluations == len(seeds) == 5 * 6 + 3 * 24 + 100
    assert len(set(seeds)) == 6 + 24 + 100


class ImmediateRewardEnvironment(gymnasium.Env):
    """One step, whose reward is 1 if the action gives the sign of the observation's first value."""

    observation_space, action_space = spaces.Box(-1, 1, (3,)), spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.observation = self.np_random.uniform(-1, 1, 3).astype(np.float32)
        return self.observation, {}

    def step(self, action):
        return self.observation, float(action == (self.observation[0] > 0)), True, False, {}


def test_strategy_learns_from_mirrored_samples_and_resumes():
    preset = build_environment_preset("test", ImmediateRewardEnvironment)
    settings = {"refine_after": 1, "trial_every": 1000}
    evolution, resumed = (create_evolution(preset, **settings) for _ in range(2))
    run_to_end(evolution, 60)
    resumed.restore(evolution.checkpoint())
    context = GenerationContext(evolution.settings, 1, 61)

    networks = preset.algorithm.ask(evolution._state, preset.task, context).networks
    weights = networks.genes.links["weight"].reshape(25, -1)

    np.testing.assert_allclose(weights[1:13] + weights[13:], [2 * weights[0]] * 12, atol=1e-4)
    assert preset.task.assess(networks[0], EvaluationConfig(200)).score > 0.8
    assert resumed.advance().stats == evolution.advance().stats


def test_vector_assessment_agrees_with_single_episodes():
    vector, single = (
        build_environment_preset("test", source)
        for source in ("CartPole-v1", lambda: gymnasium.make("CartPole-v1"))
    )
    network = create_evolution(single, population=4).advance().champion.individual.network
    mapped_counts = []

    def count_items(function, items):
        mapped_counts.append(len(items))
        return list(map(function, items))

    actual = vector.task.assess(network, EvaluationConfig(150), count_items)
    expected = single.task.assess(network, EvaluationConfig(150))

    assert (mapped_counts, actual.evaluations) == ([6, 1, 1], 150)
    assert actual.score == pytest.approx(expected.score, abs=np.ptp(expected.interval))


def test_only_an_input_far_from_zero_is_centred():
    space = spaces.Box(np.float32([-1, 0, 100]), np.float32([1, 2, 102]))
    preset = build_environment_preset("test", lambda: CheckingEnvironment(space, SPACES[0]))

    columns = preset.task.signature.preprocessing.columns

    assert [column.offset for column in columns] == [0, 0, 101]
    assert [column.scale for column in columns] == pytest.approx([3**-0.5] * 3, rel=0.1)


def test_only_a_sequential_assessment_stops_early():
    preset = build_environment_preset("gym:MountainCar-v0", "MountainCar-v0")
    network = create_evolution(preset, population=2).advance().champion.individual.network

    episode_counts = [
        preset.task.assess(network, EvaluationConfig(20, is_sequential=flag)).evaluations
        for flag in (True, False)
    ]

    assert episode_counts == [6, 20]


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("CartPol-v1", "Did you mean: `CartPole`"),
        ("missing_module:Name-v0", "missing_module"),
        (
            lambda: CheckingEnvironment(spaces.Box(0, 255, (96, 96, 3), np.uint8), SPACES[0]),
            "27,648 inputs",
        ),
        (lambda: CheckingEnvironment(spaces.Sequence(SPACES[0]), SPACES[0]), "Sequence cannot"),
        (lambda: CheckingEnvironment(SPACES[0], spaces.Box(-np.inf, 1)), "finite bounds"),
    ],
)
def test_unusable_environment_error_names_the_cause(source, cause):
    with pytest.raises(InputError, match=cause):
        build_environment_preset("test", source)


def test_missing_extra_error_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "gymnasium.spaces", None)

    with pytest.raises(InputError, match=r'pip install "\.\[gym\]"'):
        build_environment_preset("test", "CartPole-v1")


def test_network_of_another_task_is_no_policy():
    with pytest.raises(InputError, match="not evolved on a Gymnasium environment"):
        Policy(create_evolution("xor").advance().champion.individual.network)
