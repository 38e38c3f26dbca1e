"""Bounds a run's storage, however long it lasts.

Retention is applied at fixed generation numbers, in the transaction that stores them. So the
generations, species, best genomes and champions that remain depend on the run alone, never on
timing or interruptions. Superseded genomes only use the space that the species leave free.
"""

import math
from itertools import count, groupby

from django.db.models import Count, F, QuerySet, Sum

from evolution.models import Genome, Run, Species
from evolution.runs.storage.rows import GENOME_OVERHEAD_BYTES, filter_genomes, serialize_json

# Retention is applied at each multiple of this. The first block is never downsampled.
BLOCK_SIZE = 256
# The newest 100,352 generations are not downsampled either.
FULL_BLOCK_COUNT = 392
INITIAL_BUCKET_SIZE = 32

MAX_CHAMPION_BYTES = 30_000_000
MAX_SPECIES_BYTES = 60_000_000


def apply_retention(run: Run, generation: int) -> None:
    """Downsample old generations, and delete genomes in excess of the storage limits."""
    _downsample_generations(run, generation)
    if excess := _estimate_excess_count(filter_genomes(run, is_champion=True), MAX_CHAMPION_BYTES):
        _delete_old_champions(run, excess)
    bests = filter_genomes(run, is_champion=False).filter(superseded_generation=None)
    if excess := _estimate_excess_count(bests, MAX_SPECIES_BYTES):
        _delete_old_species(run, excess)
    prune_superseded_genomes(run)


def prune_superseded_genomes(run: Run) -> None:
    """Delete superseded genomes, earliest first, while `MAX_SPECIES_BYTES` is exceeded."""
    genomes = filter_genomes(run, is_champion=False)
    excess_bytes = genomes.aggregate(total=Sum("size", default=0))["total"] - MAX_SPECIES_BYTES
    if excess_bytes <= 0:
        return
    superseded = genomes.exclude(superseded_generation=None).order_by("superseded_generation")
    deleted_ids = []
    for pk, size in superseded.values_list("pk", "size"):
        deleted_ids.append(pk)
        if (excess_bytes := excess_bytes - size) <= 0:
            break
    Genome.objects.filter(pk__in=deleted_ids).only("pk").delete()


def _downsample_generations(run: Run, generation: int) -> None:
    """Double the bucket size each time that generations double in age."""
    for doublings in count():
        span = BLOCK_SIZE << doublings
        last = generation - FULL_BLOCK_COUNT * span
        if generation % span or last <= BLOCK_SIZE:
            return
        _keep_peaks(run, max(BLOCK_SIZE, last - span), last, INITIAL_BUCKET_SIZE << doublings)


def _keep_peaks(run: Run, after: int, last: int, bucket_size: int) -> None:
    """Keep each bucket's generations with the highest fitness and the highest test score."""
    rows = run.generations.filter(number__gt=after, number__lte=last)
    values = rows.order_by("number").values_list("number", "best_fitness", "strength")
    kept = set()
    for _, group in groupby(values, lambda row: (row[0] - 1) // bucket_size):
        members = list(group)
        kept.add(max(members, key=lambda row: -math.inf if row[1] is None else row[1])[0])
        kept.add(max(members, key=lambda row: row[2])[0])
    rows.exclude(number__in=kept).delete()


def _estimate_excess_count(genomes: QuerySet[Genome], max_bytes: int) -> int:
    """Estimate from the mean size how many rows exceed `max_bytes`. The next block corrects it."""
    totals = genomes.aggregate(count=Count("*"), size=Sum("size", default=0))
    if totals["size"] <= max_bytes:
        return 0
    return math.ceil(float(totals["count"] * (1 - max_bytes / totals["size"])))


def _delete_old_species(run: Run, excess_count: int) -> None:
    """Delete the less fit half of the oldest extinct species, and their bests unless champions."""
    extinct = run.species.exclude(extinct=None).order_by("number")
    oldest = Species.objects.filter(pk__in=extinct.values("pk")[: 2 * excess_count])
    ranking = oldest.order_by(F("best_fitness").desc(nulls_last=True), "number")
    ranked = list(ranking.values_list("pk", "best_id"))
    best_ids = dict(ranked[(len(ranked) + 1) // 2 :])
    Species.objects.filter(pk__in=best_ids).delete()
    Genome.objects.filter(pk__in=best_ids.values(), is_champion=False).only("pk").delete()


def _delete_old_champions(run: Run, excess_count: int) -> None:
    """Delete every second one of the oldest champions, but never the first or the current one.

    One that is a species' best keeps its ID and network, and loses its assessment and parents.
    """
    champions = filter_genomes(run, is_champion=True).order_by("generation")
    selected_ids = list(champions.values_list("pk", flat=True)[: 2 * excess_count + 1])[1:-1:2]
    best_ids = set(Species.objects.filter(best__in=selected_ids).values_list("best", flat=True))
    for pk, document in Genome.objects.filter(pk__in=best_ids).values_list("pk", "document"):
        size = len(serialize_json(document)) + GENOME_OVERHEAD_BYTES
        Genome.objects.filter(pk=pk).update(
            is_champion=False, parents=[], size=size, assessment=None
        )
    Genome.objects.filter(pk__in=set(selected_ids) - best_ids).only("pk").delete()
