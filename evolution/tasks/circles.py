"""A disc inside a ring, which is not linearly separable (Langhoff §3.1 and §3.2)."""

import numpy as np

from evolution.engine.algorithms.backprop import Backprop, BackpropSettings
from evolution.engine.algorithms.neat import Neat, NeatSettings
from evolution.engine.arrays import Float32Array
from evolution.engine.network import NetworkSignature
from evolution.engine.preset import Preset
from evolution.tasks.plane import PlanarTask

POINTS_PER_CLASS = 100
GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))


def _sample_annulus(inner_radius: float, outer_radius: float) -> Float32Array:
    """Return points spread evenly between two circles, on a Fibonacci spiral."""
    radii = np.sqrt(np.linspace(inner_radius**2, outer_radius**2, POINTS_PER_CLASS))
    angles = GOLDEN_ANGLE * np.arange(POINTS_PER_CLASS)
    return np.column_stack((radii * np.cos(angles), radii * np.sin(angles))).astype(np.float32)


class CirclesTask(PlanarTask):
    signature = NetworkSignature("circles", ("x", "y"), ("in the disc",))
    title = "Circles"
    unit = "points"
    inputs = np.vstack((_sample_annulus(0.7, 1), _sample_annulus(0, 0.5)))
    targets = np.array([[0], [1]], np.float32).repeat(POINTS_PER_CLASS, axis=0)
    classes = ("Ring", "Disc")
    ticks = ((-1, -0.5, 0, 0.5, 1), (-1, -0.5, 0, 0.5, 1))


PRESETS = [
    Preset(
        name="circles",
        title="Circles, by NEAT",
        description="NEAT grows the sigmoid neurons that it takes to enclose a disc.",
        algorithm=Neat(),
        task=CirclesTask(),
        settings=NeatSettings(
            trial_every=1,
            steepness=4.9,
            target_species=5,
            selection_pressure=3,
            survival=0.05,
            add_node=0.2,
            add_connection=0.7,
            mutate_weight=0.4,
            replace_weight=0.03,
            weight_step=0.3,
            step_range=10,
        ),
        generations=2000,
    ),
    Preset(
        name="circles-backprop",
        title="Circles, by backpropagation",
        description="Hidden layers bend the boundary, as in Langhoff §3.2. "
        "Set hidden_layers to 0 to see a perceptron fail.",
        algorithm=Backprop(),
        task=CirclesTask(),
        settings=BackpropSettings(hidden_layers="8", initial_weight=0.5, trial_every=1),
        generations=2000,
    ),
]
