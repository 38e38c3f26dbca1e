"""The opponent's policy: a stored network in a live match, and its recorded actions in a replay."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache, partial
from typing import Any, TypeVar

from evolution.engine.executors.affinity import avoid_pinned_cpu
from evolution.engine.network import Network, from_document
from games.base import Action, Game, NetworkPlayer
from games.models import NetworkCopy
from games.players import create_player

# A player can hold more than 1 MB of lookup tables.
PLAYER_CACHE_SIZE = 48
MAX_CONCURRENT_SEARCHES = 10

Result = TypeVar("Result")

# A search releases the GIL, so it need not share the CPU to which the web server is pinned.
_SEARCH_EXECUTOR = ThreadPoolExecutor(MAX_CONCURRENT_SEARCHES, "search", avoid_pinned_cpu)


def run_search(depth: int, search: Callable[[], Result]) -> Result:
    """Call `search`, and above depth 1 do so away from the CPU of the sockets."""
    return _SEARCH_EXECUTOR.submit(search).result() if depth > 1 else search()


@lru_cache(maxsize=PLAYER_CACHE_SIZE)
def get_player(network: NetworkCopy, depth: int) -> NetworkPlayer:
    """Return the cached player for a network and a search depth."""
    return create_player(_get_network(network), depth)


@lru_cache(maxsize=PLAYER_CACHE_SIZE)
def _get_network(network: NetworkCopy) -> Network:
    """Return one object for all depths, so that their players can share its lookup tables."""
    return from_document(network.document)


class RecordingPolicy:
    """Plays a network's actions, and records their indices in `action_indices`."""

    def __init__(self, game: Game, network: NetworkCopy, depth: int, secret: str) -> None:
        self.game, self.network, self.depth, self.secret = game, network, depth, secret
        self.action_indices: list[int] = []

    @property
    def player(self) -> NetworkPlayer:
        """The network's player. It is built lazily, so a match can start while kernels compile."""
        return get_player(self.network, self.depth)

    def move(self, board: Any) -> Any:
        return self._record_move(self.player, board)

    def _record_move(self, player: NetworkPlayer, board: Any) -> Any:
        action = self.game.choose_action(player, board, self.secret)
        self.action_indices.append(self.game.actions.index(action))
        return action


class LivePolicy(RecordingPolicy):
    """The opponent of a person who waits for its reply."""

    def move(self, board: Any) -> Any:
        # Building the player may query the database, which a search thread must not use.
        return run_search(self.depth, partial(self._record_move, self.player, board))


class ReplayPolicy:
    """Repeats recorded actions, so that a replay is the same on any processor and version."""

    def __init__(self, game: Game, action_indices: Sequence[int]) -> None:
        self._actions = (game.actions[index] for index in action_indices)

    def move(self, board: Any) -> Action:
        return next(self._actions)
