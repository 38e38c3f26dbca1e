"""The round robin between the final entries of a two-player game."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations_with_replacement, product
from typing import NamedTuple

import numpy as np
from django.db.models import QuerySet

from evolution.engine.confidence import compute_margin
from evolution.engine.errors import InputError
from games.arena import duels
from games.arena.policies import PLAYER_CACHE_SIZE
from games.base import Position
from games.competitions.final_entries import get_final_results
from games.competitions.ranking import Interval
from games.models import Competition, NetworkCopy, RoundRobinPairing
from games.turn_based import TurnBasedGame

METRIC_NAME = "Points in the round robin, %"
# Each entry plays at least this many openings in all, each from both sides.
MIN_OPENING_COUNT = 100
# The players of two blocks fit the cache together.
BLOCK_SIZE = PLAYER_CACHE_SIZE // 2


class Finalist(NamedTuple):
    """A final entry as a `DuelPlayer`."""

    result_id: int
    network: NetworkCopy
    depth: int


def get_pairings(competition: Competition) -> QuerySet[RoundRobinPairing]:
    """Return the pairings that have been played."""
    return RoundRobinPairing.objects.filter(first__in=get_final_results(competition).values("pk"))


def iterate_pairs(ids: Sequence[int]) -> Iterator[tuple[int, int]]:
    """Yield each pair of ascending `ids` once, in a fixed order, block by block."""
    blocks = [ids[start : start + BLOCK_SIZE] for start in range(0, len(ids), BLOCK_SIZE)]
    for firsts, seconds in combinations_with_replacement(blocks, 2):
        yield from ((first, second) for first, second in product(firsts, seconds) if first < second)


def count_openings(finalist_count: int) -> int:
    """Return the number of openings that each pair plays."""
    return math.ceil(MIN_OPENING_COUNT / (finalist_count - 1))


def play_pairing(
    game: TurnBasedGame, first: Finalist, second: Finalist, opening_count: int, seed: int
) -> RoundRobinPairing:
    """Play each opening from both sides, and return the unsaved pairing."""
    points, actions = [], []
    for opening_index, is_reversed in product(range(opening_count), (False, True)):
        secret = duels.derive_secret(seed, first.result_id, second.result_id, opening_index)
        players = (second, first) if is_reversed else (first, second)
        moves = list(duels.iterate_moves(game, players, secret))
        score = duels.compute_first_side_score(game, moves[-1][1])
        points.append(1 - score if is_reversed else score)
        actions.append([game.actions.index(action) for action, _ in moves])
    return RoundRobinPairing(
        first_id=first.result_id, second_id=second.result_id, points=points, actions=actions
    )


def compute_scores(competition: Competition) -> dict[int, tuple[float, Interval]]:
    """Return each result's percentage of the points and its 95% interval, by the result's ID.

    One sample is both games of an opening, since the side can decide a game.
    """
    samples: defaultdict[int, list[float]] = defaultdict(list)
    rows = get_pairings(competition).values_list("first", "second", "points")
    for first_id, second_id, points in rows:
        shares = [50 * (a + b) for a, b in zip(points[::2], points[1::2], strict=True)]
        samples[first_id] += shares
        samples[second_id] += [100 - share for share in shares]
    scores = {}
    for result_id, shares in samples.items():
        score, margin = float(np.mean(shares)), compute_margin(np.array(shares))
        scores[result_id] = score, (max(score - margin, 0), min(score + margin, 100))
    return scores


def get_first_side_score(pairing: RoundRobinPairing, index: int) -> float:
    """Return the points of the player who has the first side in game `index`."""
    return float(1 - pairing.points[index] if index % 2 else pairing.points[index])


def replay_game(game: TurnBasedGame, pairing: RoundRobinPairing, index: int) -> list[Position]:
    """Return the positions of a stored game. Raise `InputError` if the rules no longer fit it."""
    error = InputError(f"The rules of {game.title} have changed since this game.")
    positions = [game.new_initial_state()]
    for action_index in pairing.actions[index]:
        action = game.actions[action_index] if action_index < len(game.actions) else None
        if action is None or action not in game.legal_actions(positions[-1]):
            raise error
        positions.append(game.apply_action(positions[-1], action))
    if not game.is_terminal(last := positions[-1]) or (
        duels.compute_first_side_score(game, last) != get_first_side_score(pairing, index)
    ):
        raise error
    return positions
