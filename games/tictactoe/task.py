"""The tic-tac-toe tasks: an afterstate value network, and Langhoff's one output per cell."""

from abc import abstractmethod
from functools import cache
from typing import Any, TypeVar

import numpy as np

from evolution.engine import random
from evolution.engine.arrays import Float32Array, IntArray
from evolution.engine.jit.primitives import LANES
from evolution.engine.network import Network, NetworkBatch, NetworkSignature
from evolution.engine.task import (
    TEST_SET,
    Assessment,
    Evaluation,
    EvaluationConfig,
    GenerationContext,
    MapFunction,
    Task,
    serial_map,
)
from games.tictactoe.afterstate_value import compute_afterstate_values
from games.tictactoe.assessment import METRIC_NAME, assess_policy
from games.tictactoe.graph import (
    GameGraph,
    get_canonical_graph,
    get_canonical_indices,
    get_full_graph,
)
from games.tictactoe.policy import TabularPolicy, build_policy, build_visualization_data
from games.tictactoe.policy_loss import PolicyLosses, compute_policy_losses
from games.tictactoe.rules import CELL_COUNT
from games.tictactoe.settings import GradedSettings, LanghoffSettings
from games.tictactoe.tournament import play_tournament

SettingsT = TypeVar("SettingsT", bound=GradedSettings)

CELL_NAMES = (
    *("top left", "top", "top right"),
    *("left", "centre", "right"),
    *("bottom left", "bottom", "bottom right"),
)


class TicTacToeTask(Task[SettingsT]):
    """Graded fitness and exact assessment, for any mapping from outputs to move scores."""

    metric_name = METRIC_NAME
    visualization = "game"

    @abstractmethod
    def compute_policy(self, network: Network) -> TabularPolicy:
        """Return the network's greedy policy over the full graph."""

    @abstractmethod
    def get_scored_graph(self) -> tuple[GameGraph, IntArray]:
        """Return the graph that training uses, and each move's column in `compute_scores`."""

    @abstractmethod
    def compute_scores(self, networks: NetworkBatch) -> Float32Array:
        """Return a row of move scores for each network."""

    def compute_policy_losses(self, networks: NetworkBatch) -> PolicyLosses:
        """Return the loss terms of at most `LANES` networks."""
        graph, score_indices = self.get_scored_graph()
        return compute_policy_losses(graph, self.compute_scores(networks), score_indices)

    def evaluate(self, networks: NetworkBatch, context: GenerationContext[SettingsT]) -> Evaluation:
        settings = context.settings
        risk, hinge_loss, lost_games = np.hstack(
            context.map(self.compute_policy_losses, networks.split(LANES))
        )
        penalty = (
            settings.risk_weight * risk
            + settings.margin_weight * hinge_loss
            + settings.loss_weight * lost_games
        )
        fitness = 100 / (1 + penalty)
        unbeaten = np.flatnonzero((lost_games == 0) & np.isfinite(fitness))
        solution_index = int(unbeaten[fitness[unbeaten].argmax()]) if len(unbeaten) else None
        return Evaluation(fitness, solution_index=solution_index)

    def assess(
        self,
        network: Network,
        sample: EvaluationConfig = TEST_SET,
        map_function: MapFunction = serial_map,
    ) -> Assessment:
        is_played = np.zeros(len(get_full_graph().cells), bool)
        is_played[self.compute_policy(network).moves] = True
        return assess_policy(is_played)

    def get_visualization_data(self, network: Network) -> dict[str, Any]:
        return build_visualization_data(self.compute_policy(network))


class TicTacToeAfterstateTask(TicTacToeTask[GradedSettings]):
    """A move's score is the value of its afterstate."""

    signature = NetworkSignature("tictactoe", CELL_NAMES, ("rating",))
    title = "Tic-tac-toe"
    settings_type = GradedSettings

    def compute_policy(self, network: Network) -> TabularPolicy:
        return build_policy(
            compute_afterstate_values(network.compiled, 1)[0], _get_afterstate_indices()
        )

    def get_scored_graph(self) -> tuple[GameGraph, IntArray]:
        return get_canonical_graph(), get_canonical_graph().targets

    def compute_scores(self, networks: NetworkBatch) -> Float32Array:
        return compute_afterstate_values(networks.compile(), len(networks))


class TicTacToeLanghoffTask(TicTacToeTask[LanghoffSettings]):
    """A move's score is the output for its cell."""

    signature = NetworkSignature(
        "tictactoe-langhoff", CELL_NAMES, tuple(f"play {name}" for name in CELL_NAMES)
    )
    title = "Tic-tac-toe (Langhoff)"
    settings_type = LanghoffSettings

    def compute_policy(self, network: Network) -> TabularPolicy:
        graph = get_full_graph()
        return build_policy(
            network(graph.inputs[: graph.nonterminal_count]).ravel(), _get_output_indices()
        )

    def get_scored_graph(self) -> tuple[GameGraph, IntArray]:
        return get_full_graph(), _get_output_indices()

    def compute_scores(self, networks: NetworkBatch) -> Float32Array:
        graph = get_full_graph()
        return networks.predict(graph.inputs[: graph.nonterminal_count]).reshape(len(networks), -1)

    def evaluate(
        self, networks: NetworkBatch, context: GenerationContext[LanghoffSettings]
    ) -> Evaluation:
        if context.settings.fitness == "graded":
            return super().evaluate(networks, context)
        key = random.derive_key(context.run_seed, "optimal player", context.generation)
        return play_tournament(networks, key, context.map)


@cache
def _get_afterstate_indices() -> IntArray:
    return get_canonical_indices()[get_full_graph().targets]


@cache
def _get_output_indices() -> IntArray:
    return get_full_graph().sources * CELL_COUNT + get_full_graph().cells


AFTERSTATE_TASK, LANGHOFF_TASK = TicTacToeAfterstateTask(), TicTacToeLanghoffTask()
