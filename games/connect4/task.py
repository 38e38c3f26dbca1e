"""The Connect Four task. Fitness comes from self-play alone."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from pydantic import Field

from evolution.engine.arrays import Float64Array, IntArray
from evolution.engine.network import Network, NetworkBatch
from evolution.engine.task import (
    TEST_SET,
    Assessment,
    Evaluation,
    EvaluationConfig,
    GenerationContext,
    MapFunction,
    serial_map,
)
from games.connect4.assessment import assess_table
from games.connect4.evaluation import SIGNATURE, compute_tables
from games.connect4.lines import Int32Array
from games.connect4.player import Connect4Player
from games.connect4.search import MAX_DEPTH
from games.connect4.simulation import play_games
from games.selfplay.pairings import GameBatch, OpeningKeys, split_games
from games.selfplay.settings import SelfPlaySettings
from games.selfplay.task import SelfPlayTask

# The search depth at which a run picks its champion and reports its score.
CHAMPION_DEPTH = 4
RUN_TEST_GAMES = 400
SHALLOW_DEPTH, MAX_FITNESS_DEPTH = 2, 8
# By title, the positions whose column values a run's page shows.
SAMPLE_POSITIONS = {
    "The first move": "",
    "Yellow must block": "33220",
    "A middle game": "3333324422",
}


class Connect4Settings(SelfPlaySettings):
    warmup_limits = {**SelfPlaySettings.warmup_limits, "fitness_depth": 2}

    fitness_depth: int = Field(
        4, ge=1, le=MAX_FITNESS_DEPTH, description="The search depth of both players in self-play."
    )
    shallow_generations: int = Field(
        120,
        ge=0,
        le=10**9,
        description=f"For this many generations, self-play searches at most {SHALLOW_DEPTH} deep.",
    )


class Connect4Task(SelfPlayTask):
    """The network is the evaluation function of an alpha-beta search."""

    signature = SIGNATURE
    title = "Connect Four"
    metric_name = f"% of points at depth {CHAMPION_DEPTH}"
    settings_type = Connect4Settings
    max_depth = MAX_DEPTH
    validation_size = 1200
    # The leaderboard plays these at a match's depth, where a game costs 100 times as much.
    test_size = 80

    @property
    def test_config(self) -> EvaluationConfig:
        return EvaluationConfig(RUN_TEST_GAMES, depth=CHAMPION_DEPTH)

    def evaluate(self, networks: NetworkBatch, context: GenerationContext[Any]) -> Evaluation:
        settings = context.settings
        if context.generation <= settings.shallow_generations:
            depth = min(settings.fitness_depth, SHALLOW_DEPTH)
            settings = settings.model_copy(update={"fitness_depth": depth})
        return super().evaluate(networks, replace(context, settings=settings))

    def play_games(
        self,
        networks: NetworkBatch,
        pairings: IntArray,
        opening_keys: OpeningKeys,
        settings: Connect4Settings,
        map_function: MapFunction,
    ) -> tuple[Float64Array, int]:
        depth = settings.fitness_depth
        # A game costs about three times as much for each further ply.
        batches = split_games(networks, pairings, opening_keys, 3 ** (MAX_FITNESS_DEPTH - depth))
        results, move_counts = zip(*map_function(partial(_play_batch, depth), batches), strict=True)
        return np.concatenate(results), sum(move_counts)

    def assess(
        self,
        network: Network,
        config: EvaluationConfig = TEST_SET,
        map_function: MapFunction = serial_map,
        /,
    ) -> Assessment:
        self.check_depth(config.depth)
        if config.is_validation:
            config = replace(config, depth=CHAMPION_DEPTH)
        return assess_table(self.compute_table(network), config, map_function)

    def get_visualization_data(self, network: Network) -> dict[str, Any]:
        player = self.create_player(network, depth=1)
        boards = [
            {"title": title, "history": moves, "line": [], "values": player.values(moves)}
            for title, moves in SAMPLE_POSITIONS.items()
        ]
        return {"boards": boards}

    def compute_table(self, network: Network) -> Int32Array:
        """Return the network's evaluation table, or raise `InputError` if it does not fit."""
        self.check(network)
        return np.asarray(compute_tables(NetworkBatch.from_networks([network]))[0])

    def create_player(self, network: Network, depth: int) -> Connect4Player:
        """Return a player, or raise `InputError` if the network or `depth` does not fit."""
        self.check_depth(depth)
        return Connect4Player(self.compute_table(network), int(depth))


def _play_batch(depth: int, batch: GameBatch) -> tuple[Float64Array, int]:
    tables = compute_tables(batch.networks)
    return play_games(tables, np.full(len(tables), depth), batch.pairings, batch.opening_keys)


TASK = Connect4Task()
