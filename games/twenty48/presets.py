"""The 2048 experiments."""

from evolution.engine.algorithms.es import EsSettings
from evolution.engine.algorithms.neat import Neat, NeatSettings
from evolution.engine.preset import Preset
from evolution.engine.settings import compose_settings
from games.twenty48.deep_strategy import TwoLayerStrategy
from games.twenty48.settings import Twenty48DeepSettings, Twenty48Settings
from games.twenty48.task import AFTERSTATE_TASK, DEEP_TASK, LANGHOFF_TASK

PRESETS = [
    Preset(
        name="2048",
        title="2048",
        description="A small network rates the board that each move leaves. NEAT finds its shape, "
        "then an evolution strategy refines its weights.",
        algorithm=Neat(),
        task=AFTERSTATE_TASK,
        settings=compose_settings(NeatSettings, Twenty48Settings)(
            population=128,
            games=12,
            trial_every=25,
            initial_hidden=14,
            initial_weight=0.3,
            transfers="relu,abs,softsign",
            output_transfers="linear",
            new_neuron_inputs=8,
            weight_step=0.2,
            step_range=4,
            replace_weight=0.01,
            refine_after=30,
            refine_for=10**6,
            refine_step=0.3,
            max_links=1000,
        ),
        seconds=600,
    ),
    Preset(
        name="2048-deep",
        title="2048, with two layers",
        description="A second layer combines what the network sees along each side of the board. "
        "An evolution strategy trains both layers.",
        algorithm=TwoLayerStrategy(),
        task=DEEP_TASK,
        settings=compose_settings(EsSettings, Twenty48DeepSettings)(
            population=72,
            games=28,
            trial_every=50,
            hidden_layers="16",
            transfers="relu,abs,softsign",
            output_transfers="linear",
        ),
        seconds=600,
        algorithm_defaults={
            "neat": {"initial_hidden": 16, "initial_connections": 0.5, "max_links": 3000}
        },
    ),
    Preset(
        name="2048-langhoff",
        title="2048, as in Langhoff's paper",
        description="The 16 tile values go in and a move comes out, with the settings of §6.2.",
        algorithm=Neat(),
        task=LANGHOFF_TASK,
        settings=compose_settings(NeatSettings, Twenty48Settings)(
            population=150,
            target_species=10,
            games=10,
            trial_every=20,
            initial_connections=0.5,
            add_node=0.1,
            add_connection=0.05,
            delete_node=0.001,
            delete_connection=0.001,
            mutate_weight=0.8,
            max_stagnation=10,
            stagnation_measure="mean",
            spared_species=0,
        ),
        generations=1000,
    ),
]
