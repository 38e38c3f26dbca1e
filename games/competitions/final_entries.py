"""Which entry counts for each entrant, and its copy at the deadline."""

import secrets
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from django.db import transaction
from django.db.models import QuerySet

from evolution.models import Genome
from evolution.runs.scheduler.queue import stop_runs_past_deadline
from games.models import Competition, Entrant, Entry, FinalResult

# The public test set has the seed 0.
MAX_TEST_SEED = 2**31 - 1


class ScoredEntry(NamedTuple):
    """An entry whose run has a champion with a finite score."""

    number: int
    run_id: int
    champion_id: int
    score: float
    evaluations: int


def select_final_entries(entrants: QuerySet[Entrant]) -> dict[int, ScoredEntry]:
    """Return, by entrant ID, the chosen entry if it has a score, and otherwise the first best."""
    rows = Entry.objects.filter(
        entrant__in=entrants, run__champion__isnull=False, run__peak_fitness__isnull=False
    ).values_list(
        *("entrant", "entrant__chosen_number", "number"),
        *("run", "run__champion", "run__strength", "run__evaluations"),
    )
    entries: defaultdict[tuple[int, int | None], list[ScoredEntry]] = defaultdict(list)
    for entrant_id, chosen_number, *fields in rows:
        entries[entrant_id, chosen_number].append(ScoredEntry(*fields))
    return {pk: _select_entry(each, number) for (pk, number), each in entries.items()}


@transaction.atomic
def freeze_final_entries(competition: Competition) -> None:
    """After the deadline, stop the entries, copy the final ones, and draw the test seed, once."""
    pending = Competition.objects.filter(pk=competition.pk, test_seed=None)
    # The row lock waits for an entry that is starting, and decides between competing callers.
    if not pending.select_for_update().first():
        return
    stop_runs_past_deadline()
    entries = select_final_entries(competition.entrants.all())
    genomes = Genome.objects.defer("parents").in_bulk([e.champion_id for e in entries.values()])
    FinalResult.objects.bulk_create(
        FinalResult(
            entrant_id=entrant_id,
            entry_number=entry.number,
            run_id=entry.run_id,
            neurons=(genome := genomes[entry.champion_id]).neurons,
            links=genome.links,
            evaluations=entry.evaluations,
            validation_score=entry.score,
            validation_interval=(genome.assessment or {}).get("interval"),
            document=genome.document,
        )
        for entrant_id, entry in sorted(entries.items())
    )
    pending.update(test_seed=1 + secrets.randbelow(MAX_TEST_SEED))


def get_final_results(competition: Competition) -> QuerySet[FinalResult]:
    """Return the results of the entrants who are not excluded, with their networks deferred."""
    results = FinalResult.objects.filter(
        entrant__competition=competition, entrant__is_excluded=False
    )
    return results.defer("document").order_by("pk")


def _select_entry(entries: Iterable[ScoredEntry], chosen_number: int | None) -> ScoredEntry:
    return max(entries, key=lambda each: (each.number == chosen_number, each.score, -each.number))
