"""Two species of iris, told apart by the size of their sepals (Langhoff §3.1)."""

from pathlib import Path

import numpy as np

from evolution.engine.algorithms.backprop import Backprop, BackpropSettings
from evolution.engine.network import NetworkSignature
from evolution.engine.preset import Preset
from evolution.tasks.plane import PlanarTask

FLOWERS = np.loadtxt(Path(__file__).with_suffix(".csv"), np.float32, delimiter=",")


class IrisTask(PlanarTask):
    signature = NetworkSignature(
        "iris", ("sepal length (cm)", "sepal width (cm)"), ("versicolour",)
    )
    title = "Fisher’s irises"
    unit = "flowers"
    inputs, targets = FLOWERS[:, :2], FLOWERS[:, 2:]
    classes = ("Iris setosa", "Iris versicolour")
    ticks = ((4, 5, 6, 7), (2, 2.5, 3, 3.5, 4, 4.5))


PRESETS = [
    Preset(
        name="iris-perceptron",
        title="Irises, by a perceptron",
        description="One neuron learns the line between two species, as in Langhoff §3.1. "
        "The data are R. A. Fisher’s, known from the UCI Machine Learning Repository.",
        algorithm=Backprop(),
        task=IrisTask(),
        settings=BackpropSettings(trial_every=1),
        generations=5000,
    )
]
