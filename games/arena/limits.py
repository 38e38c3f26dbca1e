"""Rate limits on the work that anyone can request from one web process."""

from limits import RateLimitItemPerSecond, parse
from limits.storage import MemoryStorage
from limits.strategies import FixedWindowRateLimiter

from evolution.engine.errors import RateLimitError
from games.base import WatchableGame

# Per address. A client that discards its cookie would otherwise evade MAX_OPEN_MATCHES.
NEW_GUEST_LIMIT = parse("600 per 10 minutes")
# Per address and game: the moves that opponents make in `Game.play_remaining_moves`.
PLAYOUT_MOVE_LIMIT = parse("200000 per minute")

limiter = FixedWindowRateLimiter(MemoryStorage())


def charge_new_guest(address: str) -> None:
    """Count a new guest, or raise `RateLimitError`."""
    if not limiter.hit(NEW_GUEST_LIMIT, "guest", address):
        raise RateLimitError(
            "Too many new guests have come from your address. Sign in, or wait a few minutes."
        )


def charge_playout(address: str, game_name: str, move_count: int) -> None:
    """Count the moves that an opponent has made to finish a match."""
    limiter.hit(PLAYOUT_MOVE_LIMIT, "playout", game_name, address, cost=move_count)


def check_playout_budget(address: str, game_name: str) -> None:
    """Raise `RateLimitError` if `charge_playout` has used up PLAYOUT_MOVE_LIMIT."""
    if not limiter.test(PLAYOUT_MOVE_LIMIT, "playout", game_name, address):
        raise RateLimitError(
            "Too many games have been ended from your address. Try again in a minute."
        )


def charge_watched_moves(game: WatchableGame, depth: int, move_count: int) -> None:
    """Count moves that are played for a spectator, or raise `RateLimitError`."""
    limit = RateLimitItemPerSecond(game.spectator_move_rates[depth])
    if not limiter.hit(limit, "watch", game.name, str(depth), cost=move_count):
        raise RateLimitError(
            f"Slowed down: all watchers share {limit.amount:,} moves a second at depth {depth}."
        )
