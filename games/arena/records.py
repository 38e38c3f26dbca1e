"""Each champion's record against people: counters, so that no page counts matches."""

from collections import Counter

from django.db.models import Count, F

from games.base import Outcome
from games.models import Champion, Match
from games.models.match import IS_COUNTED

# By the person's outcome.
RECORD_FIELDS = {outcome.value: f"person_{outcome.value}_count" for outcome in Outcome}


def get_record(champion: Champion) -> Counter[str]:
    """Return the people's outcomes in the closed, counted matches against `champion`."""
    return +Counter({outcome: getattr(champion, name) for outcome, name in RECORD_FIELDS.items()})


def adjust_record(match: Match, change: int) -> None:
    """Add a closed match to its champion's record with `change` 1, or remove it with -1."""
    if match.ranked and match.champion_id:
        _add_to_counter(match.champion_id, match.outcome, change)


def remove_user_from_records(user_id: int) -> None:
    """Subtract the matches of a user who is being deleted."""
    closed = Match.objects.filter(IS_COUNTED, user=user_id).exclude(outcome="")
    totals = closed.exclude(champion=None).values_list("champion", "outcome").annotate(Count("pk"))
    for champion_id, outcome, match_count in totals.order_by("champion"):
        _add_to_counter(champion_id, outcome, -match_count)


def _add_to_counter(champion_id: int, outcome: str, change: int) -> None:
    name = RECORD_FIELDS[outcome]
    Champion.objects.filter(pk=champion_id).update(**{name: F(name) + change})
