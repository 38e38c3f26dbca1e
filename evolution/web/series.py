"""Downsamples a run's generations to a bounded number of chart points, keeping the extrema.

A point is always one stored generation, never an average, so a tooltip shows stored values.
"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from django.db.models import QuerySet

from evolution.engine.arrays import Float64Array
from evolution.models import Generation, Run
from evolution.runs.scores import select_reported

MAX_POINTS = 2000
MAX_SPECIES = 64
QUERY_BATCH_SIZE = 20_000
# The species ID under which all but the largest `MAX_SPECIES` are merged.
OTHER_SPECIES = -1

GENERATION_FIELDS = (
    *("number", "evaluations", "seconds", "population"),
    *("best_fitness", "mean_fitness", "fitness_std", "strength"),
    *("neurons", "links", "mean_neurons", "mean_links"),
    *("threshold", "details", "species_sizes"),
)
POINT_FIELDS = (*GENERATION_FIELDS, "other_species", "species_count")
# Downsampling keeps each bucket's maximum of these metrics, and its minimum of the next.
MAXIMUM_METRICS = ("best_fitness", "mean_fitness", "strength", "neurons", "links", "threshold")
MINIMUM_METRICS = ("best_fitness", "mean_fitness")

Point = tuple[Any, ...]


@dataclass(frozen=True)
class DownsampledSeries:
    """At most `MAX_POINTS` generations of a run."""

    # Shape (points, 1 + len(MAXIMUM_METRICS)): the generation number, then those metrics.
    rows: Float64Array = field(default_factory=lambda: np.empty((0, 1 + len(MAXIMUM_METRICS))))
    # In generations. It only doubles, so the extrema of merged buckets are among the kept rows.
    bucket_size: int = 1

    @property
    def generation_numbers(self) -> list[int]:
        return [int(number) for number in self.rows[:, 0]]

    def extend(self, generations: QuerySet[Generation]) -> "DownsampledSeries":
        """Return a new series that also covers the generations after this one's last."""
        series = self
        metrics = generations.order_by("number").values_list("number", *MAXIMUM_METRICS)
        while True:
            last_number = int(series.rows[:, 0].max(initial=0))
            batch = list(metrics.filter(number__gt=last_number)[:QUERY_BATCH_SIZE])
            if batch:
                rows = np.vstack([series.rows, np.array(batch, float)])
                series = downsample_rows(rows, series.bucket_size)
            if len(batch) < QUERY_BATCH_SIZE:
                return series


def downsample_rows(rows: Float64Array, bucket_size: int) -> DownsampledSeries:
    """Double `bucket_size` until at most `MAX_POINTS` of the rows remain."""
    while len(rows := _select_extrema(rows, bucket_size)) > MAX_POINTS:
        bucket_size *= 2
    return DownsampledSeries(rows, bucket_size)


def _select_extrema(rows: Float64Array, bucket_size: int) -> Float64Array:
    """Return the first row, and of each bucket the last row and those with an extremum."""
    is_bucket_start = np.diff(rows[:, 0] // bucket_size, prepend=-1) > 0
    starts, bucket_indices = np.flatnonzero(is_bucket_start), np.cumsum(is_bucket_start) - 1
    metrics = dict(zip(MAXIMUM_METRICS, rows[:, 1:].T, strict=True))
    is_kept = np.zeros(len(rows), bool)
    is_kept[0] = True
    for curve in (rows[:, 0], *metrics.values(), *(-metrics[name] for name in MINIMUM_METRICS)):
        is_maximum = curve == np.fmax.reduceat(curve, starts)[bucket_indices]
        # Ties go to the last row, so that a constant curve adds none.
        is_kept[np.maximum.reduceat(np.where(is_maximum, np.arange(len(rows)), 0), starts)] = True
    return rows[is_kept]


def read_points(run: Run, numbers: list[int], pinned_species: int | None = None) -> list[Point]:
    """Read the run's generations with these numbers, as values in the order of `POINT_FIELDS`.

    The species with the ID `pinned_species` is never merged into `OTHER_SPECIES`.
    """
    fields = [select_reported(run, name) for name in GENERATION_FIELDS]
    rows = run.generations.filter(number__in=numbers).order_by("number")
    return [
        (*values, *_merge_small_species(sizes, pinned_species), len(sizes))
        for *values, sizes in rows.values_list(*fields)
    ]


def _merge_small_species(
    sizes: list[list[int]], pinned_species: int | None
) -> tuple[list[list[int]], list[int]]:
    """Return the [ID, size] pairs to draw, and the IDs that `OTHER_SPECIES` comprises."""
    if len(sizes) <= MAX_SPECIES:
        return sizes, []
    ranked = sorted(sizes, key=lambda pair: (pair[0] != pinned_species, -pair[1]))
    merged = {pair[0]: pair[1] for pair in ranked[MAX_SPECIES:]}
    return [*ranked[:MAX_SPECIES], [OTHER_SPECIES, sum(merged.values())]], sorted(merged)
