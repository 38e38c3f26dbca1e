"""Schedules of games, and their division into items for a map function."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evolution.engine.arrays import IntArray
from evolution.engine.network import NetworkBatch

OpeningKeys = NDArray[np.uint64]


class GameBatch(NamedTuple):
    """Games, with only the networks that play them."""

    networks: NetworkBatch
    # Shape (games, 2): the indices in `networks` of the first and the second player.
    pairings: IntArray
    # Shape (games,).
    opening_keys: OpeningKeys


def build_pairings(
    player_indices: IntArray, opponent_indices: IntArray, opening_keys: OpeningKeys
) -> tuple[IntArray, OpeningKeys]:
    """Pair every player with every opponent, on both sides of that opponent's openings.

    `opening_keys` has shape (opponents, openings). Return the pairings, of shape (games, 2), and
    each game's key. The games are in the order (players, opponents, sides, openings).
    """
    pairs = np.stack(np.meshgrid(player_indices, opponent_indices, indexing="ij"), axis=-1)
    both_sides = np.stack((pairs, pairs[..., ::-1]), axis=2).reshape(-1, 2)
    keys = np.tile(opening_keys.repeat(2, axis=0).ravel(), len(player_indices))
    return both_sides.repeat(opening_keys.shape[1], axis=0), keys


def split_games(
    networks: NetworkBatch, pairings: IntArray, opening_keys: OpeningKeys, batch_size: int
) -> list[GameBatch]:
    """Return consecutive batches of at most `batch_size` games."""
    batches = []
    for start in range(0, len(pairings), batch_size):
        games = slice(start, start + batch_size)
        is_used = np.zeros(len(networks), bool)
        is_used[pairings[games]] = True
        used_networks, local_indices = networks.take(is_used.nonzero()[0]), is_used.cumsum() - 1
        batches.append(
            GameBatch(used_networks, local_indices.take(pairings[games]), opening_keys[games])
        )
    return batches
