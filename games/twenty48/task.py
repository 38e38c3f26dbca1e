"""The 2048 tasks. Fitness is the mean score over games resampled in each generation."""

from abc import abstractmethod
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from evolution.engine import random
from evolution.engine.arrays import Float32Array, IntArray
from evolution.engine.network import CompiledNetworks, Network, NetworkBatch, allocate_activations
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
from games.twenty48 import deep_value, greedy_policy, langhoff, n_tuples
from games.twenty48.afterstate_value import allocate_tables, build_lookup_tables
from games.twenty48.assessment import assess_player
from games.twenty48.behavior import NO_PROBES, Probes, compute_behaviors, sample_probes
from games.twenty48.bitboard import Bits, Boards, get_slide_table
from games.twenty48.deep_network import add_second_layer
from games.twenty48.expectimax import (
    MAX_DEPTH,
    allocate_transposition_table,
    create_expectimax_context,
    play_expectimax_games,
)
from games.twenty48.settings import Twenty48DeepSettings, Twenty48Settings
from games.twenty48.simulation import GameBatch, create_games
from games.twenty48.start_positions import sample_start_positions


class BatchResults(NamedTuple):
    # Shape (networks, 2): points and moves.
    totals: IntArray
    # Shape (networks, probes).
    probe_values: Float32Array


def allocate_results(network_count: int, probes: Probes) -> BatchResults:
    """Return uninitialized results for a batch of networks."""
    return BatchResults(
        np.empty((network_count, 2), np.int64),
        np.empty((network_count, len(probes.boards)), np.float32),
    )


class Twenty48Task(Task[Twenty48Settings]):
    """Fitness and assessment, for any policy that implements `play_games`."""

    metric_name = "Mean score"
    settings_type = Twenty48Settings
    is_stochastic = True
    visualization = "game"
    # Large enough to amortize dispatch overhead, and small enough to balance the workers' load.
    games_per_batch: int

    @abstractmethod
    def play_games(
        self, compiled: CompiledNetworks, games: GameBatch, results: BatchResults, probes: Probes
    ) -> None:
        """Fill `results` for each network. `games` keeps the last network's games."""

    def evaluate(
        self, networks: NetworkBatch, context: GenerationContext[Twenty48Settings]
    ) -> Evaluation:
        game_count = context.settings.games
        key = random.derive_key(context.run_seed, "fitness", context.generation)
        starts, probes = self._sample_positions(networks, context)
        batches = networks.split(max(self.games_per_batch // game_count, 1))
        results = context.map(partial(self._play_batch, key, starts, probes), batches)
        totals, probe_values = map(np.concatenate, zip(*results, strict=True))
        return Evaluation(
            totals[:, 0] / game_count,
            moves=int(totals[:, 1].sum()),
            behaviors=compute_behaviors(probe_values) if probe_values.size else None,
        )

    def assess(
        self,
        network: Network,
        sample: EvaluationConfig = TEST_SET,
        map_function: MapFunction = serial_map,
    ) -> Assessment:
        self.check_depth(sample.depth)
        return assess_player(
            partial(self._play_at_depth, network, sample.depth), sample, map_function
        )

    def _sample_positions(
        self, networks: NetworkBatch, context: GenerationContext[Any]
    ) -> tuple[Boards, Probes]:
        """Return each fitness game's start position, and the afterstates that show behavior."""
        return np.zeros(context.settings.games, Bits), NO_PROBES

    def _play_batch(
        self, key: Bits, starts: Boards, probes: Probes, networks: NetworkBatch
    ) -> BatchResults:
        results = allocate_results(len(networks), probes)
        games = create_games(key, range(len(starts)))._replace(starts=starts)
        self.play_games(networks.compile(), games, results, probes)
        return results

    def _play_at_depth(self, network: Network, depth: int, games: GameBatch) -> None:
        if depth == 1:
            self.play_games(network.compiled, games, allocate_results(1, NO_PROBES), NO_PROBES)
        else:
            context = create_expectimax_context(network.compiled, depth)
            play_expectimax_games(context, allocate_transposition_table(depth), games)


class Twenty48AfterstateTask(Twenty48Task):
    """The network is an afterstate value function over n-tuples."""

    signature = n_tuples.SIGNATURE
    title = "2048"
    max_depth = MAX_DEPTH
    games_per_batch = 64

    def play_games(
        self, compiled: CompiledNetworks, games: GameBatch, results: BatchResults, probes: Probes
    ) -> None:
        tables, buffers = allocate_tables(compiled)
        turn = greedy_policy.allocate_turn_buffers()
        greedy_policy.play_games(
            compiled,
            tables,
            buffers,
            turn,
            get_slide_table(),
            games,
            results.totals,
            probes,
            results.probe_values,
        )


class Twenty48DeepTask(Twenty48AfterstateTask):
    """The network is an afterstate value function with a second layer over its n-tuples."""

    signature = deep_value.SIGNATURE
    title = "2048, with a two-layer network"
    settings_type = Twenty48DeepSettings

    def convert_ancestor(self, network: Network) -> Network:
        if network.signature.task != AFTERSTATE_TASK.name:
            return network
        AFTERSTATE_TASK.check(network)
        return add_second_layer(network)

    def _sample_positions(
        self, networks: NetworkBatch, context: GenerationContext[Twenty48DeepSettings]
    ) -> tuple[Boards, Probes]:
        settings, tables = context.settings, build_lookup_tables(networks[0].compiled)
        start_key, probe_key = (
            random.derive_key(context.run_seed, purpose, context.generation)
            for purpose in ("starts", "probes")
        )
        starts = sample_start_positions(tables, start_key, settings.games, settings.max_start_sum)
        return starts, sample_probes(tables, probe_key, starts)


class Twenty48LanghoffTask(Twenty48Task):
    """The network maps the 16 tile values to one value per move."""

    signature = langhoff.SIGNATURE
    title = "2048, with Langhoff's network"
    games_per_batch = 400

    def play_games(
        self, compiled: CompiledNetworks, games: GameBatch, results: BatchResults, probes: Probes
    ) -> None:
        langhoff.play_games(
            compiled, allocate_activations(compiled), get_slide_table(), games, results.totals
        )


AFTERSTATE_TASK = Twenty48AfterstateTask()
DEEP_TASK = Twenty48DeepTask()
LANGHOFF_TASK = Twenty48LanghoffTask()
