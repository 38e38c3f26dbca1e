"""The public way to use a saved network as a player of its game. It needs no Django."""

import os

from evolution.engine.network import Network, load_network
from games.base import NetworkPlayer
from games.registry import get_game_for_task


def create_player(network: Network, depth: int = 1) -> NetworkPlayer:
    """Build a player for the network's game, which searches `depth` moves ahead."""
    return get_game_for_task(network.signature.task).create_player(network, depth)


def load_player(path: str | os.PathLike[str], depth: int = 1) -> NetworkPlayer:
    """Load a network file as a player. Raise `InputError` if it is invalid or plays no game."""
    return create_player(load_network(path), depth)
