"""A self-play game of one move: the higher output for the opening's input wins."""

import numpy as np

from evolution.engine.algorithms.neat import Neat, NeatSettings
from evolution.engine.network import NetworkSignature
from evolution.engine.preset import Preset
from evolution.engine.settings import compose_settings
from evolution.engine.task import Assessment
from games.selfplay.pairings import split_games
from games.selfplay.settings import SelfPlaySettings
from games.selfplay.task import SelfPlayTask

INPUTS = np.linspace(-1, 1, 7, dtype=np.float32)[:, None]


def play_batch(batch):
    outputs = batch.networks.predict(INPUTS)[:, :, 0]
    input_indices = batch.opening_keys % len(INPUTS)
    first, second = (outputs[indices, input_indices] for indices in batch.pairings.T)
    return np.sign(first - second).astype(float)


class HigherOutputTask(SelfPlayTask):
    signature = NetworkSignature("higher-output", ("x",), ("y",))
    title = "Higher output"
    metric_name = "Mean output"

    def play_games(self, networks, pairings, opening_keys, settings, map_function):
        batches = split_games(networks, pairings, opening_keys, 200)
        return np.concatenate(map_function(play_batch, batches)), len(pairings)

    def assess(self, network, config=None, map_function=None):
        return Assessment(float(network(INPUTS).mean()), "")


def build_preset(task=None, **overrides):
    values = {"population": 12, "trial_every": 1, "output_transfers": "linear"} | overrides
    settings = compose_settings(NeatSettings, SelfPlaySettings)(**values)
    return Preset("higher-output", "", "", Neat(), task or HigherOutputTask(), settings)
