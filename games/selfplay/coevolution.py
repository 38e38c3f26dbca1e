"""Competitive co-evolution: the opponents, the hall of fame, and the record of progress."""

from abc import abstractmethod
from typing import Any, NamedTuple, TypeVar

import numpy as np

from evolution.engine import random
from evolution.engine.arrays import Float64Array, IntArray
from evolution.engine.checkpoint import stored_as
from evolution.engine.network import Network, NetworkBatch, concatenate_genes
from evolution.engine.task import Evaluation, GenerationContext, Task
from games.rating import fit_ratings
from games.selfplay.archive import EMPTY_ARCHIVE, NetworkArchive, downsample_generations
from games.selfplay.settings import CoevolutionSettings

MAX_CHAMPION_COUNT = 24
# The champion matrix is stored again after this many generations without a new champion, because
# retention deletes old generations.
MATRIX_STORAGE_INTERVAL = 256

SettingsT = TypeVar("SettingsT", bound=CoevolutionSettings)


@stored_as(
    hall_of_fame="hall_of_fame",
    champions="champions",
    champion_scores="champion_scores",
    champion_ratings="champion_ratings",
)
class CoevolutionState(NamedTuple):
    # Earlier generations' fittest networks. Only this field affects fitness.
    hall_of_fame: NetworkArchive
    # Networks that `Task.assess` selected, which therefore must never be opponents for fitness.
    champions: NetworkArchive
    # Shape (champions, champions): the row's share of the points against the column, 0 to 1.
    champion_scores: Float64Array
    # Shape (champions,): Elo points above the first champion.
    champion_ratings: Float64Array


INITIAL_STATE = CoevolutionState(EMPTY_ARCHIVE, EMPTY_ARCHIVE, np.empty((0, 0)), np.empty(0))


class Outcomes(NamedTuple):
    """The results of players against opponents, over both sides."""

    # Shape (players, opponents), from 0 to 1. The remainder is draws.
    win_rates: Float64Array
    loss_rates: Float64Array
    games_per_pair: int
    # Over all games.
    move_count: int = 0


class CoevolutionTask(Task[SettingsT]):
    """Fitness comes from `play_opponents` alone. `assess` only selects the champion.

    All networks of a generation meet the same opponents, so that their fitness is comparable.
    """

    state_type = CoevolutionState
    is_stochastic = True
    visualization = "selfplay"

    @abstractmethod
    def play_opponents(
        self,
        networks: NetworkBatch,
        player_indices: IntArray,
        opponent_indices: IntArray,
        context: GenerationContext[SettingsT],
        generator: np.random.Generator,
        *,
        is_fitness: bool,
    ) -> Outcomes:
        """Play each player against each opponent, on both sides of the same start positions.

        `generator` draws any random start positions. `is_fitness` is False for the games of a new
        champion against earlier ones, whose generator has the same state in every generation.
        """

    def evaluate(self, networks: NetworkBatch, context: GenerationContext[SettingsT]) -> Evaluation:
        settings, hall_of_fame = context.settings, _get_state(context).hall_of_fame
        generator = random.create_generator(context.run_seed, "self-play", context.generation)
        archived = hall_of_fame.take(
            _sample_hall_of_fame(hall_of_fame.size, settings.hall_of_fame_opponents, generator)
        )
        # The population also replaces the opponents that the hall of fame does not have yet.
        peer_count = settings.opponent_count - archived.size
        opponent_indices = np.concatenate(
            (
                np.resize(generator.permutation(len(networks)), peer_count),
                len(networks) + np.arange(archived.size),
            )
        )
        outcomes = self.play_opponents(
            NetworkBatch(self.signature, concatenate_genes([networks.genes, archived.genes])),
            np.arange(len(networks)),
            opponent_indices,
            context,
            generator,
            is_fitness=True,
        )
        values = settings.win_value * outcomes.win_rates + settings.loss_value * outcomes.loss_rates
        return Evaluation(values.mean(axis=1), outcomes.move_count)

    def finish_generation(
        self,
        networks: NetworkBatch,
        best_index: int,
        new_champion: Network | None,
        context: GenerationContext[SettingsT],
    ) -> tuple[CoevolutionState, dict[str, Any]]:
        state = _get_state(context)
        hall_of_fame = state.hall_of_fame.append(networks[best_index], context.generation)
        kept = downsample_generations(hall_of_fame.generations, context.settings.hall_of_fame_size)
        state = state._replace(hall_of_fame=hall_of_fame.take(kept))
        if new_champion is not None:
            state = self._add_champion(state, new_champion, context)
        return state, _build_details(state, context.generation)

    def _add_champion(
        self, state: CoevolutionState, champion: Network, context: GenerationContext[SettingsT]
    ) -> CoevolutionState:
        """Return the state with the champion's scores against the earlier champions that stay."""
        champions = state.champions.append(champion, context.generation)
        kept = downsample_generations(champions.generations, MAX_CHAMPION_COUNT)
        champions, earlier_count = champions.take(kept), len(kept) - 1
        scores = np.pad(state.champion_scores, (0, 1), constant_values=0.5)[np.ix_(kept, kept)]
        ratings = np.zeros(1)
        if earlier_count:
            outcomes = self.play_opponents(
                NetworkBatch(self.signature, champions.genes),
                np.array([earlier_count]),
                np.arange(earlier_count),
                context,
                random.create_generator(context.run_seed, "champion openings"),
                is_fitness=False,
            )
            scores[-1, :-1] = (1 + outcomes.win_rates[0] - outcomes.loss_rates[0]) / 2
            scores[:-1, -1] = 1 - scores[-1, :-1]
            points = scores * outcomes.games_per_pair * (1 - np.eye(len(kept)))
            ratings = np.array([rating.value for rating in fit_ratings(points)])
        return CoevolutionState(state.hall_of_fame, champions, scores, ratings)


def _get_state(context: GenerationContext[Any]) -> CoevolutionState:
    state: CoevolutionState = context.task_state or INITIAL_STATE
    return state


def _build_details(state: CoevolutionState, generation: int) -> dict[str, Any]:
    """Return the champion matrix and ratings, or the last generation whose details have them."""
    generations, scores = state.champions.generations, state.champion_scores
    unchanged_count = (generation - int(generations[-1])) % MATRIX_STORAGE_INTERVAL
    if unchanged_count:
        return {"champion_matrix_generation": generation - unchanged_count}
    matrix = {
        "generations": generations.tolist(),
        # Row i has champion i's scores against the i champions before it.
        "scores": [row[:index].round(3).tolist() for index, row in enumerate(scores)],
        "ratings": state.champion_ratings.round(1).tolist(),
    }
    return {"champion_matrix": matrix}


def _sample_hall_of_fame(size: int, count: int, generator: np.random.Generator) -> IntArray:
    """Return at most `count` distinct indices: the newest entry's, then random earlier ones."""
    earlier_indices = generator.permutation(max(size - 1, 0))
    return np.append(size - 1, earlier_indices)[: min(count, size)]
