"""The self-play task of a user's game."""

import random
from collections.abc import Sequence
from contextlib import closing
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from pydantic import Field

from evolution.engine.arrays import Float64Array, IntArray
from evolution.engine.confidence import compute_margin
from evolution.engine.executors import LocalExecutor
from evolution.engine.executors.child import is_child_process
from evolution.engine.network import Network, NetworkBatch
from evolution.engine.random import derive_key
from evolution.engine.task import TEST_SET, Assessment, EvaluationConfig, MapFunction, serial_map
from evolution.tasks.task_file import PresetReference
from games.base import format_percent
from games.custom.rules import CheckedRules, GameSpec, Rules
from games.custom.search import compute_action_values, create_signature, expand_tree
from games.selfplay.pairings import GameBatch, OpeningKeys, split_games
from games.selfplay.settings import SelfPlaySettings
from games.selfplay.task import SelfPlayTask

MAX_DEPTH = 6
GAMES_PER_BATCH = 16
# Against the plain search, whose random tie-breaks vary the games further.
ASSESSMENT_OPENING_MOVES = 2


class GridGameSettings(SelfPlaySettings):
    warmup_limits = {"search_depth": 1, "population_opponents": 1, "hall_of_fame_opponents": 1}

    search_depth: int = Field(
        1, ge=1, le=MAX_DEPTH, description="The search depth of the games that give fitness."
    )
    opening_moves: int = Field(
        4, ge=0, le=100, description="Random moves at the start of each game that gives fitness."
    )


class Agent(NamedTuple):
    """A search to `depth`, where 0 plays at random. Without a network it sees only game endings."""

    network: Network | None
    depth: int


RANDOM_AGENT = Agent(None, 0)


class GridGameTask(SelfPlayTask):
    """A network values boards for a search. Its rules are an object in this process."""

    settings_type = GridGameSettings
    metric_name = "Points at depth 1 (%)"
    holds_gil = True
    max_depth = MAX_DEPTH
    validation_size = 200
    test_size = 100

    def __init__(self, spec: GameSpec, preview_board: str, rules: Rules | None) -> None:
        self.spec, self.preview_board, self._rules = spec, preview_board, rules
        self.signature, self.title = create_signature(spec), spec.title

    def get_rules(self) -> CheckedRules:
        """Return the rules, for a call in this process."""
        assert self._rules is not None
        return CheckedRules(self._rules, self.spec)

    def create_file_task(self, reference: PresetReference) -> "FileGameTask":
        """Return this task without its rules, for the parent of the importing process."""
        return FileGameTask(self, reference)

    def play_games(
        self,
        networks: NetworkBatch,
        pairings: IntArray,
        opening_keys: OpeningKeys,
        settings: GridGameSettings,
        map_function: MapFunction,
    ) -> tuple[Float64Array, int]:
        play_batch = partial(self._play_batch, settings.search_depth, settings.opening_moves)
        batches = split_games(networks, pairings, opening_keys, GAMES_PER_BATCH)
        results, move_counts = np.concatenate(map_function(play_batch, batches)).T
        return results.astype(np.float64), int(move_counts.sum())

    def assess(
        self,
        network: Network,
        config: EvaluationConfig = TEST_SET,
        map_function: MapFunction = serial_map,
    ) -> Assessment:
        """Play half of the games against a random player, and half against the plain search."""
        depth = config.depth
        purpose = "choosing" if config.is_validation else "reporting"
        keys = [int(derive_key(config.seed, purpose, i)) for i in range(-(-config.games // 4))]
        play_round = partial(self._play_reference_games, Agent(network, depth))
        # Shape (rounds, opponents, sides), from -1 to 1.
        results = np.array(map_function(play_round, keys))
        points = 50.0 * (1 + results)
        metrics = {
            "beats_random": float(np.mean(results[:, 0] > 0)),
            "points_against_search": float(points[:, 1].mean() / 100),
        }
        score, margin = float(points.mean()), compute_margin(points)
        return Assessment(
            score,
            f"At depth {depth}, wins {format_percent(metrics['beats_random'])} of its games "
            f"against a random player, and takes {format_percent(metrics['points_against_search'])}"
            " of the points against the same search without a network",
            metrics=metrics,
            interval=(max(score - margin, 0), min(score + margin, 100)),
        )

    def _play_batch(self, depth: int, opening_moves: int, batch: GameBatch) -> IntArray:
        """Return each game's result and move count, with shape (games, 2)."""
        checked, agents = self.get_rules(), [Agent(network, depth) for network in batch.networks]
        return np.array(
            [
                play_game(checked, (agents[first], agents[second]), int(key), opening_moves)
                for (first, second), key in zip(batch.pairings, batch.opening_keys, strict=True)
            ]
        )

    def _play_reference_games(self, agent: Agent, key: int) -> list[list[int]]:
        """Return `agent`'s results with shape (opponents, sides)."""
        checked = self.get_rules()
        opponents = ((RANDOM_AGENT, 0), (Agent(None, agent.depth), ASSESSMENT_OPENING_MOVES))
        return [
            [
                play_game(checked, (agent, opponent), key, opening_moves)[0],
                -play_game(checked, (opponent, agent), key, opening_moves)[0],
            ]
            for opponent, opening_moves in opponents
        ]


class FileGameTask(GridGameTask):
    """A game from a task file. Only a child process loads its rules."""

    def __init__(self, task: GridGameTask, reference: PresetReference) -> None:
        super().__init__(task.spec, task.preview_board, rules=None)
        self.reference, self.fingerprint = reference, reference.fingerprint

    def get_rules(self) -> CheckedRules:
        task: GridGameTask = self.reference.resolve_task()
        return task.get_rules()

    def warm_up(self) -> None:
        """Load the kernels, then the file, whose directory could shadow Numba's imports."""
        super().warm_up()
        self.get_rules()

    def assess(
        self,
        network: Network,
        config: EvaluationConfig = TEST_SET,
        map_function: MapFunction = serial_map,
    ) -> Assessment:
        """Start a child process, if the caller has no executor."""
        if map_function is not serial_map or is_child_process():
            return super().assess(network, config, map_function)
        with closing(LocalExecutor(threads=1)) as executor:
            return super().assess(network, config, executor.get_map_function(self))


def play_game(
    checked: CheckedRules, agents: Sequence[Agent], seed: int, opening_moves: int
) -> tuple[int, int]:
    """Return (the result for player 0 from -1 to 1, the move count). Ties are broken at random."""
    rules, rng, move_count = checked.rules, random.Random(seed), 0
    with checked.translate_errors():
        state: Any = rules.new_initial_state()
    while True:
        with checked.translate_errors():
            if rules.is_terminal(state):
                return checked.get_result(state), move_count
            checked.check_game_length(move_count)
            is_opening = move_count < opening_moves
            network, depth = RANDOM_AGENT if is_opening else agents[checked.get_player(state)]
            if depth:
                tree = expand_tree(checked, state, depth)
            else:
                actions = checked.get_actions(state)
        if depth:
            # Outside the guard, whose timeout must not include compiling the network's kernels.
            values = compute_action_values(tree, network, checked.spec)
            best_value = max(values.values())
            actions = [action for action, value in values.items() if value == best_value]
        with checked.translate_errors():
            state = rules.apply_action(state, rng.choice(actions))
        move_count += 1
