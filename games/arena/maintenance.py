"""The arena's periodic background work."""

import gc
import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import partial

from django.contrib.sessions.backends.db import SessionStore
from django.db import Error as DatabaseError
from django.db import connections, transaction
from django.utils import timezone

from games.arena import agreement_check, champion_ratings, registration, user_ratings
from games.arena.opponents import Opponent, get_featured_champions
from games.arena.policies import get_player
from games.base import Game, MatchContext
from games.models import Match, NetworkCopy
from games.models.match import generate_secret
from games.registry import GAMES, get_games
from games.turn_based import TurnBasedGame

logger = logging.getLogger(__name__)

GUEST_MATCH_TIMEOUT = timedelta(days=7)
INTERVAL_SECONDS = 60
# The first steps load Numba and fill a core, which would delay the first page and generation.
START_DELAY_SECONDS = 1.5
# Small, because a deletion holds the write lock that players' moves need.
DELETE_BATCH_SIZE = 100
# The wait before the first rating game, and whenever every champion has enough games.
RATING_POLL_SECONDS = 15
# The wait whenever every match is checked. A player sees the verdict about this much later.
AGREEMENT_POLL_SECONDS = 1
# The seconds of sleep per second of rating games or checks, which bounds their share of a core.
SLEEP_RATIO = 2
# A round is postponed while the process uses more than this share of a core, for at most so long.
MAX_IDLE_CPU_SHARE = 0.4
MAX_POSTPONEMENT_SECONDS = 60


def start_maintenance() -> None:
    """Register the bundled champions and start the threads. Call it once per web process."""
    registration.register_bundled_champions()
    threading.Thread(target=_run_maintenance_loop, name="arena maintenance", daemon=True).start()
    for name, arguments in {
        "champion ratings": (run_rating_round, RATING_POLL_SECONDS),
        "agreement checks": (run_agreement_round, AGREEMENT_POLL_SECONDS),
    }.items():
        threading.Thread(target=_repeat_round, args=arguments, name=name, daemon=True).start()


def run_maintenance_steps() -> None:
    """Run every step once. A step's exception is logged, and the remaining steps still run."""
    for step in (
        warm_up_players,
        user_ratings.refresh_stale_standings,
        registration.evaluate_pending_champions,
        delete_abandoned_matches,
        SessionStore.clear_expired,
        connections.close_all,
    ):
        with _log_errors(step.__name__):
            step()


def run_rating_round() -> bool:
    """Play a pairing of each game with ratings, and return whether any succeeded."""
    has_played = False
    for game in get_games():
        if game.is_rated and isinstance(game, TurnBasedGame):
            with _log_errors(f"a rating game of {game.name}"):
                has_played |= champion_ratings.advance_ratings(game)
    return has_played


def run_agreement_round() -> bool:
    """Check a match of each built-in game with an `AgreementRule`. Return whether there was any."""
    return sum(map(agreement_check.check_next_match, GAMES.values())) > 0


def warm_up_players() -> None:
    """Compile the kernels that a match needs, before evaluation occupies the compiler."""
    for game in get_games():
        with _log_errors(f"the warm-up of {game.name}"):
            _warm_up_player(game)


def delete_abandoned_matches() -> None:
    """Delete guests' open matches past GUEST_MATCH_TIMEOUT, and networks that only they used."""
    cutoff = timezone.now() - GUEST_MATCH_TIMEOUT
    abandoned = Match.objects.filter(user=None, outcome="", moved_at__lt=cutoff)
    while batch := list(abandoned.values_list("pk", flat=True)[:DELETE_BATCH_SIZE]):
        with transaction.atomic():
            matches = abandoned.filter(pk__in=batch)
            digests = set(matches.values_list("network", flat=True))
            matches.delete()
            NetworkCopy.objects.filter(pk__in=digests, matches=None, champions=None).delete()


def sleep_until_idle(seconds: float) -> None:
    """Sleep for `seconds`, and then for as long as the process is busy, so that moves go first."""
    deadline = time.monotonic() + seconds + MAX_POSTPONEMENT_SECONDS
    interval = min(seconds, 1)
    time.sleep(seconds - interval)
    while time.monotonic() < deadline:
        start_cpu_seconds = time.process_time()
        time.sleep(interval)
        if time.process_time() - start_cpu_seconds <= MAX_IDLE_CPU_SHARE * interval:
            return
        interval = 1


def _warm_up_player(game: Game) -> None:
    opponents = map(Opponent.from_champion, get_featured_champions(game.name))
    # The networks of one task share their kernels.
    for opponent in {each.network.document["task"]: each for each in opponents}.values():
        load_player = partial(get_player, opponent.network, opponent.depth)
        context = MatchContext(generate_secret(), next(iter(game.sides), ""), load_player())
        position = next(game.start_match(context))
        game.get_action_values(context, position, load_player())
        game.skip_remaining_moves(context, position, load_player)


@contextmanager
def _log_errors(step_name: str) -> Iterator[None]:
    try:
        yield
    except DatabaseError as error:
        logger.warning("Arena maintenance cannot use the database: %s", error)
    except Exception:
        logger.exception("Arena maintenance failed in %s.", step_name)


def _repeat_round(run_round: Callable[[], bool], poll_seconds: float) -> None:
    """Call `run_round` for ever, and wait `poll_seconds` longer after it has found no work."""
    has_worked, elapsed_seconds = False, 0.0
    while True:
        sleep_until_idle(SLEEP_RATIO * elapsed_seconds + (0 if has_worked else poll_seconds))
        has_worked, start_time = False, time.monotonic()
        with _log_errors(run_round.__name__):
            try:
                has_worked = run_round()
            finally:
                connections.close_all()
        elapsed_seconds = time.monotonic() - start_time


def _run_maintenance_loop() -> None:
    time.sleep(START_DELAY_SECONDS)
    run_maintenance_steps()
    # The players have loaded Numba, whose objects would make each full collection take 0.1 s.
    gc.freeze()
    while True:
        time.sleep(INTERVAL_SECONDS)
        run_maintenance_steps()
