"""Games between two champions, for ratings and for spectators."""

import hashlib
from collections.abc import Iterator, Sequence
from typing import Any, Protocol

from games.arena.policies import RecordingPolicy
from games.base import MatchContext, Position, RulesError, draw_random_bits
from games.models import NetworkCopy
from games.turn_based import TurnBasedGame

# The first moves are random, so that two deterministic players do not repeat one game.
OPENING_MOVE_COUNT = 2
MAX_MOVE_COUNT = 1000


class DuelPlayer(Protocol):
    """A network with its search depth, such as a `Champion`. Without one, it moves at random."""

    @property
    def network(self) -> NetworkCopy | None: ...

    @property
    def depth(self) -> int: ...


def derive_secret(*parts: object) -> str:
    """Return the secret that `parts` determine, in the format of `MatchContext.secret`."""
    return hashlib.blake2b(repr(parts).encode(), digest_size=16).hexdigest()


def play_duel(game: TurnBasedGame, players: Sequence[DuelPlayer], secret: str) -> list[Position]:
    """Return every position of the game that `iterate_moves` plays, from the initial one."""
    moves = iterate_moves(game, players, secret)
    return [game.get_duel_game().new_initial_state(), *(position for _, position in moves)]


def iterate_moves(
    game: TurnBasedGame, players: Sequence[DuelPlayer], secret: str
) -> Iterator[tuple[Any, Position]]:
    """Yield each action and the position after it. `players` are in the order of `game.sides`.

    `secret` determines the opening, and the moves of a player that has no network.
    """
    game = game.get_duel_game()
    position, move_index = game.new_initial_state(), 0
    while not game.is_terminal(position):
        if move_index == MAX_MOVE_COUNT:
            raise RulesError(f"{game.title} did not end within {MAX_MOVE_COUNT:,} moves.")
        action = _choose_action(game, players, secret, position, move_index)
        position, move_index = game.apply_action(position, action), move_index + 1
        yield action, position


def compute_first_side_score(game: TurnBasedGame, position: Position) -> float:
    """Return 1 if the first side has won a terminal position, 0.5 for a draw, and else 0."""
    first, second = game.returns(position)
    return 0.5 if first == second else float(first > second)


def _choose_action(
    game: TurnBasedGame,
    players: Sequence[DuelPlayer],
    secret: str,
    position: Position,
    move_index: int,
) -> Any:
    player_index = game.current_player(position)
    player = players[player_index]
    if player.network is None or move_index < OPENING_MOVE_COUNT:
        actions = game.legal_actions(position)
        return actions[draw_random_bits(derive_secret(secret), move_index) % len(actions)]
    policy = RecordingPolicy(game, player.network, player.depth, secret)
    context = MatchContext(secret, game.sides[1 - player_index], policy)
    return game.choose_opponent_action(context, position)
