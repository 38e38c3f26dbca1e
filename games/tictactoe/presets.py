"""Tic-tac-toe with graded fitness, by self-play, and as Langhoff published it."""

from evolution.engine.algorithms.neat import Neat, NeatSettings
from evolution.engine.preset import Preset
from evolution.engine.settings import compose_settings
from games.tictactoe.selfplay import SELFPLAY_TASK
from games.tictactoe.settings import GradedSettings, LanghoffSettings, TicTacToeSelfPlaySettings
from games.tictactoe.task import AFTERSTATE_TASK, LANGHOFF_TASK

# The NEAT settings that both presets with an afterstate value network use.
AFTERSTATE_SEARCH = {
    "population": 128,
    "target_species": 5,
    "selection_pressure": 2,
    "transfers": "relu,abs,softsign,square,hat",
    "output_transfers": "linear",
    "new_neuron_inputs": 5,
    "delete_connection": 0.1,
    "initial_weight": 0.5,
    "mutate_weight": 0.25,
    "replace_weight": 0.01,
    "weight_step": 0.3,
    "step_range": 30,
}

PRESETS = [
    Preset(
        name="tictactoe",
        title="Tic-tac-toe",
        description="A network rates the board that each move leaves, and evolves until no "
        "opponent can beat it.",
        algorithm=Neat(),
        task=AFTERSTATE_TASK,
        settings=compose_settings(NeatSettings, GradedSettings)(
            **AFTERSTATE_SEARCH, link_cost=0.03, refine_after=100, refine_for=50
        ),
        generations=10_000,
    ),
    Preset(
        name="tictactoe-selfplay",
        title="Tic-tac-toe by self-play",
        description="Networks play only each other and their ancestors, until no opponent can "
        "beat one of them.",
        algorithm=Neat(),
        task=SELFPLAY_TASK,
        settings=compose_settings(NeatSettings, TicTacToeSelfPlaySettings)(
            **AFTERSTATE_SEARCH,
            link_cost=0.0001,
            max_stagnation=0,
            trial_every=1,
            win_value=0.25,
        ),
        generations=10_000,
    ),
    Preset(
        name="tictactoe-langhoff",
        title="Tic-tac-toe, as in Langhoff's paper",
        description="Nine cells in and nine moves out. All play all, and an optimal player.",
        algorithm=Neat(),
        task=LANGHOFF_TASK,
        settings=compose_settings(NeatSettings, LanghoffSettings)(
            population=50,
            target_species=8,
            initial_connections=0.25,
            add_node=0.2,
            add_connection=0.1,
            delete_node=0.02,
            delete_connection=0.01,
            mutate_weight=0.6,
            max_stagnation=0,
            # The paper sets no limit on size, and 5,000 generations stay within these.
            max_neurons=1000,
            max_links=3000,
            trial_every=20,
        ),
        generations=5000,
    ),
]
