"""Keeping a closed match off the leaderboards, and restoring it."""

from django.db import transaction
from django.db.models import QuerySet

from games.arena import records, scoring
from games.models import Match

DEFAULT_STAFF_REASON = "Staff have excluded it."


def exclude_match(match: Match, reason: str = "") -> bool:
    """Exclude a match on behalf of staff. Return False if it is open or already excluded."""
    return set_exclusion(Match.objects.filter(pk=match.pk), reason or DEFAULT_STAFF_REASON)


def restore_match(match: Match) -> bool:
    """Count an excluded match again, for good. Return False if it is not excluded."""
    return set_exclusion(Match.objects.filter(pk=match.pk), "")


@transaction.atomic
def set_exclusion(selection: QuerySet[Match], reason: str) -> bool:
    """Exclude the one selected match, or restore it if `reason` is "". Return whether it changed.

    The champion's record and the player's standings follow. The agreement check no longer
    considers a restored match.
    """
    closed = selection.exclude(outcome="").select_for_update()
    match = closed.only("champion", "user", "outcome", "exclusion_reason", "game", "ranked").first()
    if match is None or match.is_excluded == bool(reason):
        return False
    restoration = {} if reason else {"is_checked": True, "agreements": None}
    Match.objects.filter(pk=match.pk).update(exclusion_reason=reason, **restoration)
    records.adjust_record(match, -1 if reason else 1)
    if match.user_id:
        scoring.rebuild_standings(match.user_id, match.game)
    return True
