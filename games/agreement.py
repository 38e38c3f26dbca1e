"""How often a person's moves are those of a champion. It needs no Django."""

from collections.abc import Iterable, Sequence
from itertools import accumulate, takewhile
from typing import Any, NamedTuple

from games.base import AgreementRule, Game, MatchContext, NetworkPlayer, Position


class Agreement(NamedTuple):
    """A decision is a move in a position in which the champion prefers some actions to others."""

    agreed_count: int
    decision_count: int

    @property
    def fraction(self) -> float:
        return self.agreed_count / max(self.decision_count, 1)


def compare_moves(
    game: Game, context: MatchContext, moves: Iterable[tuple[Position, Any]], player: NetworkPlayer
) -> list[bool]:
    """Return whether `player` agrees, for each decision among a person's (position, action)."""
    return [
        action in preferred
        for position, action in moves
        if (preferred := game.find_preferred_actions(context, position, player))
    ]


def find_highest_agreement(is_agreed: Sequence[bool], rule: AgreementRule) -> Agreement:
    """Return the agreement of the best `rule.window_size` consecutive decisions, or of all."""
    size, totals = min(rule.window_size, len(is_agreed)), [0, *accumulate(map(int, is_agreed))]
    return Agreement(max(totals[i] - totals[i - size] for i in range(size, len(totals))), size)


def find_implausible_pool(agreements: Iterable[Agreement], rule: AgreementRule) -> list[Agreement]:
    """Pool a game's agreement, the first, with those of further games until it can be judged.

    Return an empty list if their total is plausible. Otherwise return the pool, with the directly
    following games that are too short to judge and reach the threshold.
    """

    def is_short_and_agreeing(each: Agreement) -> bool:
        return each.decision_count < rule.min_decision_count and each.fraction >= rule.threshold

    pool, remaining = [], iter(agreements)
    for agreement in remaining:
        pool.append(agreement)
        if (total := sum_agreements(pool)).decision_count >= rule.min_decision_count:
            if total.fraction < rule.threshold:
                break
            return [*pool, *takewhile(is_short_and_agreeing, remaining)]
    return []


def sum_agreements(agreements: Sequence[Agreement]) -> Agreement:
    """Return the total of several games."""
    return Agreement(*map(sum, zip(*agreements, strict=True)))
