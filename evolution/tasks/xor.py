"""Exclusive or: the smallest task that needs a hidden neuron."""

import numpy as np

from evolution.engine.algorithms.neat import Neat, NeatSettings
from evolution.engine.network import NetworkSignature
from evolution.engine.preset import Preset
from evolution.tasks.plane import PlanarTask


class Xor(PlanarTask):
    signature = NetworkSignature("xor", ("a", "b"), ("a xor b",))
    title = "XOR"
    inputs = np.array([[0, 0], [0, 1], [1, 0], [1, 1]], np.float32)
    targets = np.array([[0], [1], [1], [0]], np.float32)
    classes = ("Equal", "Different")
    ticks = ((0, 1), (0, 1))


PRESETS = [
    Preset(
        name="xor",
        title="XOR",
        description="The classic first test of NEAT, with sigmoid neurons only.",
        algorithm=Neat(),
        task=Xor(),
        settings=NeatSettings(
            steepness=4.9,
            initial_weight=1.5,
            target_species=5,
            initial_threshold=0.5,
            weight_coefficient=0.2,
            max_stagnation=10,
            selection_pressure=4,
            survival=0.07,
            crossover=0.5,
            add_node=0.3,
            add_connection=0.8,
            mutate_weight=0.5,
            replace_weight=0.03,
            weight_step=0.4,
            step_range=5,
        ),
        generations=300,
    )
]
