"""Compares people's finished matches with the strong champions, and excludes the implausible.

All progress is in the database, so any number of processes can work on it and stop at any time.
"""

import logging
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import Any

from django.db import Error as DatabaseError
from django.db import transaction
from django.db.models import F
from django.db.models.functions import Abs

from evolution.engine.errors import InputError
from games import agreement
from games.agreement import Agreement
from games.arena import exclusions, leaderboards, matches
from games.arena.policies import get_player
from games.base import AgreementRule, Game, NetworkPlayer
from games.models import Champion, Match
from games.models.match import IS_UNCHECKED

logger = logging.getLogger(__name__)

# The leading champions of runs and uploads that are tried besides the bundled ones.
MAX_UNBUNDLED_CHAMPION_COUNT = 3
# The other matches of a player that may complete a pool.
MAX_POOLED_MATCH_COUNT = 20


def is_check_pending(match: Match) -> bool:
    """Return whether `check_next_match` has yet to reach a match."""
    is_eligible = match.is_closed and match.ranked and match.user_id is not None
    return is_eligible and not match.is_checked and match.get_game().agreement_rule is not None


def check_next_match(game: Game) -> bool:
    """Check the newest unchecked match of `game`, and return whether there was one.

    A match that cannot be checked is logged and remains counted, so that it blocks no other.
    """
    if (rule := game.agreement_rule) is None:
        return False
    match = Match.objects.filter(IS_UNCHECKED, game=game.name).order_by("-pk").first()
    if match is None:
        return False
    try:
        _check_match(game, rule, match)
    except DatabaseError:
        raise
    except Exception:
        logger.exception("The agreement check of match %s failed.", match.key)
        Match.objects.filter(pk=match.pk).update(is_checked=True)
    return True


def get_strong_champions(game: Game, rule: AgreementRule) -> list[Champion]:
    """Return the bundled levels from `rule.min_level` on, and the leaders of the other champions.

    A leader must rank above every weaker bundled level.
    """
    strong_levels = game.bundled_levels[game.bundled_levels.index(rule.min_level) :]
    # Even a hidden one, since its file is public.
    bundled = Champion.objects.filter(game=game.name, key__in=strong_levels, superseded=False)
    ranking = leaderboards.get_ranked_champions(game.name).exclude(key__in=strong_levels)
    leaders = takewhile(lambda champion: not champion.key, ranking[:MAX_UNBUNDLED_CHAMPION_COUNT])
    return [*bundled.order_by("pk"), *leaders]


def _check_match(game: Game, rule: AgreementRule, match: Match) -> None:
    context, moves = matches.replay_persons_moves(match)
    neighbours = _get_neighbouring_matches(match)
    agreements, flagged_ids, reason = {}, [], ""
    for champion, depth, player in _iterate_players(game, rule):
        is_agreed = agreement.compare_moves(game, context, moves, player)
        if not is_agreed:
            continue
        key = f"{champion.fingerprint[:16]}/{depth}"
        agreements[key] = agreement.find_highest_agreement(is_agreed, rule)
        candidates = {match.pk: agreements[key]}
        candidates |= {pk: Agreement(*each[key]) for pk, each in neighbours if key in each}
        pool = agreement.find_implausible_pool(candidates.values(), rule)
        flagged_ids = [
            pk
            for pk, each in zip(candidates, pool, strict=False)
            if each.fraction >= rule.threshold
        ]
        if flagged_ids:
            reason = _describe_pool(pool, champion, depth, rule)
            break
    with transaction.atomic():
        unchecked = Match.objects.filter(pk=match.pk, is_checked=False)
        if unchecked.update(is_checked=True, agreements=agreements or None):
            # Staff may have restored one of the pool since it was read.
            not_restored = Match.objects.filter(agreements__isnull=False)
            for pk in flagged_ids:
                exclusions.set_exclusion(not_restored.filter(pk=pk), reason)


def _get_neighbouring_matches(match: Match) -> list[tuple[int, Any]]:
    """Return the ID and the agreements of the player's checked matches, the nearest first."""
    checked = Match.objects.filter(user=match.user_id, game=match.game, agreements__isnull=False)
    nearest = checked.exclude(pk=match.pk).order_by(Abs(F("pk") - match.pk), "pk")
    return list(nearest.values_list("pk", "agreements")[:MAX_POOLED_MATCH_COUNT])


def _iterate_players(
    game: Game, rule: AgreementRule
) -> Iterator[tuple[Champion, int, NetworkPlayer]]:
    champions = get_strong_champions(game, rule)
    for depth in rule.depths:
        for champion in champions:
            try:
                player = get_player(champion.network, depth)
            except InputError:
                continue  # Its task does not search this deep.
            yield champion, depth, player


def _describe_pool(
    pool: Sequence[Agreement], champion: Champion, depth: int, rule: AgreementRule
) -> str:
    total = agreement.sum_agreements(pool)
    scope = "this game" if len(pool) == 1 else f"{len(pool)} games, including this one"
    return (
        f"In {scope}, {total.agreed_count} of {total.decision_count} consecutive decisions were "
        f"the moves of the champion “{champion}” at depth {depth}. Agreement of "
        f"{rule.threshold:.0%} or more suggests that a program chose them."
    )
