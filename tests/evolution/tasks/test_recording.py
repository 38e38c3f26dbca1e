import random
from functools import partial

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.classic_control import CartPoleEnv

from evolution.engine.network import LINK, NODE, Network
from evolution.tasks import make_preset
from evolution.tasks.gym.policy import Policy
from evolution.tasks.gym.preset import build_environment_preset
from evolution.tasks.gym.recording import EPISODE_SEED
from evolution.tasks.gym.task import iterate_rewards
from evolution.tasks.recording import HEADLESS_VARIABLES, record_episode


@pytest.fixture(autouse=True)
def headless_display(monkeypatch):
    for name, value in HEADLESS_VARIABLES.items():
        monkeypatch.setenv(name, value)


def make_unlinked_network(signature):
    nodes = np.zeros(len(signature.outputs), NODE)
    nodes["id"] = len(signature.inputs) + np.arange(len(nodes))
    return Network(signature, nodes, np.zeros(0, LINK))


def record_environment(source):
    task = build_environment_preset("gym:test", source).task
    network = make_unlinked_network(task.signature)
    return record_episode(task, network), network


@pytest.mark.parametrize("source", ["CartPole-v1", partial(gymnasium.make, "CartPole-v1")])
def test_recording_is_the_seeded_episode_with_moving_images(source):
    recording, network = record_environment(source)
    rewards = list(iterate_rewards(gymnasium.make("CartPole-v1"), Policy(network), EPISODE_SEED))
    last = recording.frames[-1]
    assert (last.step, last.total_reward) == (len(rewards), sum(rewards))
    assert (recording.steps_per_second, recording.notes) == (50, ())
    assert len({frame.image for frame in recording.frames}) == len(recording.frames)
    assert recording.frames[0].activations != last.activations
    assert record_environment(source)[0] == recording


class ModelessEnvironment(CartPoleEnv):
    metadata = {}


class BrokenEnvironment(CartPoleEnv):
    def render(self):
        raise OSError("/secret/path")


@pytest.mark.parametrize(
    ("source", "cause"),
    [(ModelessEnvironment, "it has no rgb_array mode"), (BrokenEnvironment, "it raised OSError")],
)
def test_environment_that_cannot_render_keeps_activations_and_reward(source, cause):
    recording, _ = record_environment(source)
    assert {frame.image for frame in recording.frames} == {None}
    assert recording.frames[-1].total_reward == recording.frames[-1].step > 5
    assert any(recording.frames[-1].activations)
    assert f"cannot render ({cause})" in recording.notes[0]


def test_noisy_renderer_gets_the_same_random_numbers_each_time():
    def render(network, rng):
        for step in range(3):
            network([rng.random(), random.random()])
            yield np.full((4, 4, 3), 100 * step, np.uint8)

    preset = make_preset("t", lambda *_: 0, inputs=2, outputs=1, noisy=True, renderer=render)
    network = make_unlinked_network(preset.task.signature)
    recording = record_episode(preset.task, network)
    assert recording == record_episode(preset.task, network)
    assert len({tuple(frame.activations) for frame in recording.frames}) == 3
    assert len({frame.image for frame in recording.frames}) == 3
