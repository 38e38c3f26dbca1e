"""Starting, playing, closing and replaying a match."""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from typing import Any

from django.db import connection, transaction
from django.db.models import BooleanField, ExpressionWrapper, Q
from django.utils import timezone

from evolution.engine.errors import InputError
from evolution.runs.storage.rows import update_row
from games.arena import records, scoring, user_ratings
from games.arena.opponents import Opponent
from games.arena.policies import LivePolicy, ReplayPolicy
from games.arena.visitors import Visitor
from games.base import MatchContext, Outcome, Position, RulesError
from games.models import Match, NetworkCopy

MAX_OPEN_MATCHES = 20


class StaleMoveError(Exception):
    """The stored match differs from the caller's: a move was repeated, or made in another tab."""


def start_match(visitor: Visitor, opponent: Opponent, side: str = "") -> Match:
    """Create a match, or return the visitor's identical one in which no move has been attempted."""
    game = opponent.game
    if side and side not in game.sides:
        raise InputError(f"{game.title} has no side {side[:30]!r}.")
    fields = {
        "game": game.name,
        "side": side or next(iter(game.sides), ""),
        "ranked": opponent.champion is not None,
        # A guest's match is never rated, or a guest could sign in only after winning.
        "rated": bool(game.is_rated and opponent.champion and visitor.user_id),
        "network": opponent.network,
        "depth": opponent.depth,
        "champion": opponent.champion,
        "run": opponent.run,
        "run_was_live": opponent.run is not None and not opponent.run.has_ended,
    }
    match = Match(
        user_id=visitor.user_id,
        guest=visitor.guest,
        network_name=opponent.name,
        position={},
        **fields,
    )
    context, policy = create_live_context(match)
    match.position = get_last_position(game.start_match(context))
    match.opponent_actions = policy.action_indices
    open_matches = visitor.get_matches().filter(outcome="")
    # On SQLite every move waits for the transaction, so its one query is built beforehand.
    is_identical = ExpressionWrapper(Q(attempts=0, **fields), BooleanField())
    rows = open_matches.values_list(is_identical, "pk")
    with transaction.atomic():
        if connection.features.has_select_for_update:
            # The row lock serializes the two requests of a double click.
            list(NetworkCopy.objects.select_for_update().filter(pk=match.network_id).values("pk"))
        if identical_pk := dict(rows).get(True):
            return Match.objects.get(pk=identical_pk)
        if len(rows) >= MAX_OPEN_MATCHES and not open_matches.filter(attempts=0).delete()[0]:
            raise InputError(
                f"You have {MAX_OPEN_MATCHES} games open, which is the limit. "
                "Finish one, or give it up."
            )
        match.save()
    return match


def play_move(match: Match, attempt_number: int, action: Any) -> str:
    """Apply the person's action and the reply. Return why the action is illegal, or else "".

    Raise `StaleMoveError` unless `attempt_number` is one more than the stored `attempts`. A
    `RulesError` uses the attempt, and makes the match unranked.
    """
    close_if_obsolete(match)
    game = match.get_game()
    if not match.is_closed and action not in game.actions:
        raise InputError(f"A move is one of: {', '.join(map(str, game.actions))}.")
    if match.is_closed or attempt_number != match.attempts + 1:
        raise StaleMoveError
    try:
        with _cancel_ranking_on_rules_error(match):
            _apply_turn(match, attempt_number, action)
    except InputError as error:
        _update_match(match, attempts=attempt_number)
        if isinstance(error, RulesError):
            raise
        return str(error)
    return ""


def resign_match(match: Match) -> None:
    """Close an open match in its current position."""
    close_if_obsolete(match)
    if match.is_closed:
        raise StaleMoveError
    changes = {"position": match.position, "opponent_actions": match.opponent_actions}
    with _cancel_ranking_on_rules_error(match):
        _close_match(match, changes)


def reveal_action_values(match: Match) -> dict[Any, float]:
    """Return the network's value for each of the person's actions, and make the match unranked.

    After the first move a rated match becomes a loss, or hints would cancel a lost position.
    """
    context, policy = create_live_context(match)
    with _cancel_ranking_on_rules_error(match):
        values = match.get_game().get_action_values(context, match.position, policy.player)
    _unrank_match(match, rated=Q(rated=True, attempts__gt=0))
    return values


def close_if_obsolete(match: Match) -> None:
    """Close an open match as an unranked draw if its rules no longer exist."""
    if not (match.is_closed or match.get_game().can_continue(match.position)):
        _unrank_match(match, rated=False)
        closing = {"outcome": Outcome.DRAW.value, "moved_at": timezone.now()}
        Match.objects.filter(pk=match.pk, outcome="").update(**closing)
        match.refresh_from_db()


def replay_match(match: Match) -> Iterator[Position]:
    """Yield every position of a closed match, from its secret and its actions alone."""
    game = match.get_game()
    if (frames := game.get_stored_frames(match.position)) is not None:
        return iter(frames)
    context = MatchContext(match.secret, match.side, ReplayPolicy(game, match.opponent_actions))
    positions = list(game.start_match(context))
    for index in match.actions:
        positions += game.play_turn(context, positions[-1], game.actions[index])
    return chain(positions, game.play_remaining_moves(context, positions[-1]))


def replay_persons_moves(match: Match) -> tuple[MatchContext, list[tuple[Position, Any]]]:
    """Return a replay's context, and each position of the person with the action taken in it."""
    game = match.get_game()
    context = MatchContext(match.secret, match.side, ReplayPolicy(game, match.opponent_actions))
    position, moves = get_last_position(game.start_match(context)), []
    for index in match.actions:
        moves.append((position, game.actions[index]))
        position = get_last_position(game.play_turn(context, *moves[-1]))
    return context, moves


def create_live_context(match: Match) -> tuple[MatchContext, LivePolicy]:
    """Return a context in which the match's network is the opponent, and that opponent."""
    policy = LivePolicy(match.get_game(), match.network, match.depth, match.secret)
    return MatchContext(match.secret, match.side, policy), policy


def get_last_position(positions: Iterable[Position]) -> Position:
    """Exhaust `positions`, and return the last one."""
    return deque(positions, maxlen=1).pop()


def _apply_turn(match: Match, attempt_number: int, action: Any) -> None:
    game = match.get_game()
    context, policy = create_live_context(match)
    position = get_last_position(game.play_turn(context, match.position, action))
    changes = {
        "attempts": attempt_number,
        "actions": [*match.actions, game.actions.index(action)],
        "opponent_actions": match.opponent_actions + policy.action_indices,
        "position": position,
    }
    if game.is_terminal(position):
        _close_match(match, changes)
    else:
        _update_match(match, **changes)


@contextmanager
def _cancel_ranking_on_rules_error(match: Match) -> Iterator[None]:
    """Make the match count for nothing if its game fails, so that resigning costs nothing."""
    try:
        yield
    except RulesError:
        _unrank_match(match, rated=False)
        raise


def _unrank_match(match: Match, rated: Q | bool) -> None:
    """Make an open, ranked match unranked, and set `Match.rated` to a value or a condition."""
    if not match.ranked:
        return
    was_rated = match.rated
    with transaction.atomic():
        Match.objects.filter(pk=match.pk, outcome="", ranked=True).update(ranked=False, rated=rated)
        match.refresh_from_db(fields=["ranked", "rated"])
        if was_rated and match.user_id:
            user_ratings.update_standing(match.user_id, match.game)


def _close_match(match: Match, changes: dict[str, Any]) -> None:
    """Store the outcome with `changes`, which include "position" and "opponent_actions"."""
    game = match.get_game()
    context, policy = create_live_context(match)
    # The opponent finishes before the transaction starts, so that it holds no write lock.
    position, skipped_actions = game.skip_remaining_moves(
        context, changes["position"], lambda: policy.player
    )
    position = get_last_position(chain([position], game.play_remaining_moves(context, position)))
    outcome = game.get_outcome(context, position)
    changes = changes | {
        "position": position,
        "opponent_actions": changes["opponent_actions"] + skipped_actions + policy.action_indices,
        "outcome": outcome.value,
        "score": scoring.get_strategy(game).compute_score(match, position, outcome),
    }
    with transaction.atomic():
        _update_match(match, **changes)
        # Another tab may have signed in, or asked for hints.
        match.refresh_from_db(fields=["user", "guest", "ranked", "rated", "champion"])
        records.adjust_record(match, 1)
        if match.user_id:
            scoring.record_matches(match.user_id, [match])


def _update_match(match: Match, **changes: Any) -> None:
    """Write `changes`, or raise `StaleMoveError` if the row has advanced since it was read."""
    changes["moved_at"] = timezone.now()
    if not update_row(Match, {"id": match.pk, "attempts": match.attempts, "outcome": ""}, changes):
        raise StaleMoveError
    for name, value in changes.items():
        setattr(match, name, value)
