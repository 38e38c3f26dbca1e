"""Two poles on a cart, as in Stanley and Miikkulainen, "Evolving Neural Networks through
Augmenting Topologies" (2002), §4.3."""

from evolution.engine.algorithms.neat import Neat, NeatSettings
from evolution.engine.preset import Preset
from evolution.tasks.double_pole.algorithm import NeatValidatingImproved
from evolution.tasks.double_pole.task import MarkovianDoublePoleTask, NonMarkovianDoublePoleTask

PRESETS = [
    Preset(
        name="double-pole",
        title="Double pole",
        description="Push a cart so that two poles stay up on it for 100,000 steps.",
        algorithm=Neat(),
        task=MarkovianDoublePoleTask(),
        settings=NeatSettings(
            steepness=4.9,
            initial_weight=1.5,
            target_species=4,
            initial_threshold=0.35,
            weight_coefficient=0.15,
            max_stagnation=10,
            selection_pressure=6,
            survival=0.05,
            crossover=0.5,
            add_node=0.04,
            add_connection=0.5,
            mutate_weight=0.5,
            replace_weight=0.06,
            weight_step=1.2,
            step_range=2,
        ),
        generations=300,
    ),
    Preset(
        name="double-pole-no-velocities",
        title="Double pole, without velocities",
        description="The network sees positions only, so it must evolve a memory. "
        "It must also recover from 200 of 625 other starts.",
        algorithm=NeatValidatingImproved(),
        task=NonMarkovianDoublePoleTask(),
        settings=NeatSettings(
            population=1000,
            steepness=4.9,
            recurrent=0.65,
            target_species=150,
            initial_threshold=0.6,
            weight_coefficient=1.2,
            max_stagnation=6,
            selection_pressure=4,
            crossover=0.6,
            add_node=0.03,
            add_connection=0.8,
            weight_step=0.8,
            step_range=2,
        ),
        generations=300,
    ),
]
