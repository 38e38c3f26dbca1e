"""The board: live validation scores until the final evaluation is complete, and then its scores."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from django.core.cache import cache
from django.db.models import Count

from evolution.engine.fitness import restore_interval, restore_sign
from evolution.models import Genome, Run
from evolution.runs.access import Account
from games.competitions.final_entries import get_final_results, select_final_entries
from games.competitions.ranking import Interval, compute_ranks
from games.models import Competition
from games.models.competition import DELETED_ACCOUNT_NAME

HIDDEN_NAME = "Hidden entrant"
NON_FINITE_MESSAGE = "Its score is not a finite number."
# No longer than a page waits before it first polls, so that a poll never shows older rows.
CACHE_SECONDS = 2


@dataclass(frozen=True)
class BoardRow:
    """An entrant and the entry that counts. Without one, the optional fields are None."""

    entrant_id: int
    name: str
    entry_count: int
    is_own: bool = False
    entry_number: int | None = None
    # None also if the viewer may not see the run.
    run_id: int | None = None
    result_id: int | None = None
    score: float | None = None
    interval: Interval | None = None
    validation_score: float | None = None
    neurons: int | None = None
    links: int | None = None
    evaluations: int | None = None
    error: str = ""
    # The fields of `Rank`.
    rank: int | None = None
    best_rank: int | None = None
    worst_rank: int | None = None

    @property
    def is_tied(self) -> bool:
        """Whether another entrant's score is equal, or within noise."""
        return self.best_rank != self.worst_rank


@dataclass(frozen=True)
class Standings:
    """The board's rows in order, before any are adapted to a viewer."""

    rows: list[BoardRow]
    # By entrant ID.
    user_ids: Mapping[int, int | None]
    # The entrants whose names staff keep off the boards.
    hidden_ids: set[int]


def get_board(competition: Competition, user: Account) -> list[BoardRow]:
    """Return the rows that the user may see, best first, in a constant number of queries."""
    standings = compute_standings(competition)
    return adapt_rows(competition, standings, standings.rows, user)


def get_cached_standings(competition: Competition) -> Standings:
    """Return standings that are at most CACHE_SECONDS old, for the polls of a whole class."""
    key = f"standings:{competition.pk}:{competition.status}"
    standings = cache.get_or_set(key, lambda: compute_standings(competition), CACHE_SECONDS)
    assert isinstance(standings, Standings)
    return standings


def compute_standings(competition: Competition) -> Standings:
    """Rank the entrants who are not excluded. Those without a score follow, by name."""
    entrants = competition.entrants.filter(is_excluded=False).annotate(count=Count("entries"))
    read_fields = _read_live_fields if competition.test_seed is None else _read_final_fields
    fields, rows, user_ids, hidden_ids = read_fields(competition), [], {}, set()
    for pk, user_id, name, is_hidden, entry_count in entrants.values_list(
        "pk", "user", "user__username", "user__hidden", "count"
    ):
        rows.append(BoardRow(pk, name or DELETED_ACCOUNT_NAME, entry_count, **fields.get(pk, {})))
        user_ids[pk] = user_id
        if is_hidden:
            hidden_ids.add(pk)
    rows.sort(key=lambda row: (math.inf if row.score is None else -row.score, row.name.casefold()))
    scores = [row.score for row in rows if row.score is not None]
    ranks = compute_ranks(scores, [row.interval for row in rows[: len(scores)]])
    for index, (rank, best, worst) in enumerate(ranks):
        rows[index] = replace(rows[index], rank=rank, best_rank=best, worst_rank=worst)
    if competition.is_minimized:
        rows = [_restore_signs(row) for row in rows]
    return Standings(rows, user_ids, hidden_ids)


def adapt_rows(
    competition: Competition, standings: Standings, rows: list[BoardRow], user: Account
) -> list[BoardRow]:
    """Mark the user's own row, and remove the names and runs that they may not see."""
    runs = Run.objects.visible_to(user).filter(pk__in=[row.run_id for row in rows if row.run_id])
    visible_run_ids = set(runs.values_list("pk", flat=True))
    hidden_ids = standings.hidden_ids
    if hidden_ids and competition.is_managed_by(user):
        hidden_ids = set()

    def adapt_row(row: BoardRow) -> BoardRow:
        is_own = user.pk is not None and standings.user_ids[row.entrant_id] == user.pk
        name = HIDDEN_NAME if row.entrant_id in hidden_ids and not is_own else row.name
        run_id = row.run_id if row.run_id in visible_run_ids else None
        return replace(row, is_own=is_own, name=name, run_id=run_id)

    return [adapt_row(row) for row in rows]


def _read_live_fields(competition: Competition) -> dict[int, dict[str, Any]]:
    entries = select_final_entries(competition.entrants.all())
    champions = _load_champion_fields(competition, {each.champion_id for each in entries.values()})
    return {
        entrant_id: {
            "entry_number": entry.number,
            "run_id": entry.run_id,
            "score": entry.score,
            "validation_score": entry.score,
            "evaluations": entry.evaluations,
            **champions.get(entry.champion_id, {}),
        }
        for entrant_id, entry in entries.items()
    }


def _load_champion_fields(
    competition: Competition, genome_ids: set[int]
) -> dict[int, dict[str, Any]]:
    """Return the fields by genome ID. They never change, so only new champions are queried.

    SQLite would otherwise read every champion's network, which precedes these columns.
    """
    key = f"champion-fields:{competition.pk}"
    champions = {pk: fields for pk, fields in cache.get(key, {}).items() if pk in genome_ids}
    genomes = Genome.objects.filter(pk__in=genome_ids - champions.keys())
    for pk, neurons, links, interval in genomes.values_list(
        "pk", "neurons", "links", "assessment__interval"
    ):
        champions[pk] = {"neurons": neurons, "links": links, "interval": _to_interval(interval)}
    cache.set(key, champions)
    return champions


def _read_final_fields(competition: Competition) -> dict[int, dict[str, Any]]:
    """Until every final entry is evaluated, each has its validation score."""
    shared = ("entry_number", "run_id", "validation_score", "neurons", "links", "evaluations")
    fields = {}
    for result in get_final_results(competition):
        row = fields[result.entrant_id] = {name: getattr(result, name) for name in shared}
        if competition.finished_at:
            row |= {"result_id": result.pk, "score": result.score}
            row["interval"] = _to_interval(result.interval)
            row["error"] = NON_FINITE_MESSAGE if result.score is None else ""
        else:
            row |= {"score": result.validation_score}
            row["interval"] = _to_interval(result.validation_interval)
    return fields


def _restore_signs(row: BoardRow) -> BoardRow:
    return replace(
        row,
        score=restore_sign(row.score, True),
        validation_score=restore_sign(row.validation_score, True),
        interval=_to_interval(restore_interval(row.interval, True)),
    )


def _to_interval(bounds: list[float] | None) -> Interval | None:
    return (bounds[0], bounds[1]) if bounds else None
