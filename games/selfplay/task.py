"""Self-play from random openings, for any game that has too many positions to enumerate."""

from abc import abstractmethod
from typing import Any

import numpy as np

from evolution.engine.arrays import Float64Array, IntArray
from evolution.engine.network import NetworkBatch
from evolution.engine.task import GenerationContext, MapFunction
from games.selfplay.coevolution import CoevolutionTask, Outcomes
from games.selfplay.pairings import OpeningKeys, build_pairings
from games.selfplay.settings import SelfPlaySettings


class SelfPlayTask(CoevolutionTask[SelfPlaySettings]):
    """A game implements `play_games`, which gives fitness, and `assess`, which does not."""

    settings_type: type[SelfPlaySettings] = SelfPlaySettings

    @abstractmethod
    def play_games(
        self,
        networks: NetworkBatch,
        pairings: IntArray,
        opening_keys: OpeningKeys,
        settings: Any,
        map_function: MapFunction,
    ) -> tuple[Float64Array, int]:
        """Return (each game's result for the first player, from -1 to 1; the total move count).

        `pairings` has shape (games, 2): the indices in `networks` of the first and the second
        player. Equal opening keys must give equal random openings. `settings` is an instance of
        `settings_type`. `split_games` divides the games into items for `map_function`.
        """

    def play_opponents(
        self,
        networks: NetworkBatch,
        player_indices: IntArray,
        opponent_indices: IntArray,
        context: GenerationContext[SelfPlaySettings],
        generator: np.random.Generator,
        *,
        is_fitness: bool,
    ) -> Outcomes:
        settings, opponent_count = context.settings, len(opponent_indices)
        if is_fitness:
            keys = _draw_keys(generator, opponent_count, settings.openings)
        else:
            # Every pair of champions in a run plays the same openings.
            keys = _draw_keys(generator, 1, settings.champion_openings).repeat(opponent_count, 0)
        pairings, opening_keys = build_pairings(player_indices, opponent_indices, keys)
        results, move_count = self.play_games(
            networks, pairings, opening_keys, settings, context.map
        )
        # Shape (players, opponents, sides, openings), for the player and not for the first side.
        results = results.reshape(len(player_indices), opponent_count, 2, -1) * [[1], [-1]]
        return Outcomes(
            win_rates=np.maximum(results, 0).mean(axis=(2, 3)),
            loss_rates=np.maximum(-results, 0).mean(axis=(2, 3)),
            games_per_pair=2 * keys.shape[1],
            move_count=move_count,
        )


def _draw_keys(
    generator: np.random.Generator, opponent_count: int, opening_count: int
) -> OpeningKeys:
    return generator.integers(2**64, size=(opponent_count, opening_count), dtype=np.uint64)
