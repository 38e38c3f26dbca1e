"""The Connect Four experiment."""

from evolution.engine.algorithms.neat import Neat, NeatSettings
from evolution.engine.preset import Preset
from evolution.engine.settings import compose_settings
from games.connect4.task import TASK, Connect4Settings

PRESETS = [
    Preset(
        name="connect4",
        title="Connect Four",
        description="Networks learn only by playing each other. Each rates the lines of four for "
        "a search. NEAT finds its shape, then an evolution strategy refines its weights.",
        algorithm=Neat(),
        task=TASK,
        settings=compose_settings(NeatSettings, Connect4Settings)(
            population=64,
            target_species=6,
            max_stagnation=0,
            openings=3,
            champion_openings=12,
            trial_every=30,
            initial_hidden=6,
            initial_weight=0.5,
            transfers="relu",
            output_transfers="linear",
            new_neuron_inputs=6,
            weight_step=0.2,
            replace_weight=0.01,
            refine_after=30,
            refine_for=10**6,
            refine_step=0.25,
            max_links=500,
        ),
        seconds=600,
    )
]
