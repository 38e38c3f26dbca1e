from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evolution.web import series
from evolution.web.series import (
    MAX_POINTS,
    MAXIMUM_METRICS,
    POINT_FIELDS,
    DownsampledSeries,
    downsample_rows,
    read_points,
)
from tests.support.records import add_generations, make_run


def make_noisy_rows(count, seed=0):
    metrics = np.random.default_rng(seed).normal(size=(count, len(MAXIMUM_METRICS)))
    return np.column_stack([np.arange(1, count + 1), metrics])


def test_short_run_keeps_every_generation():
    assert downsample_rows(make_noisy_rows(MAX_POINTS), 1).generation_numbers == list(
        range(1, MAX_POINTS + 1)
    )


def test_long_run_is_bounded_and_keeps_endpoints_and_bucket_extrema():
    rows = make_noisy_rows(100_000)
    kept = downsample_rows(rows, 1).rows

    assert MAX_POINTS / 4 < len(kept) <= MAX_POINTS
    assert (kept[0, 0], kept[-1, 0]) == (1, 100_000)
    for start in range(0, 100_000, 4096):
        original, drawn = (r[(r[:, 0] >= start) & (r[:, 0] < start + 4096)] for r in (rows, kept))
        assert (drawn.max(axis=0) == original.max(axis=0)).all()
        assert drawn[:, 1].min() == original[:, 1].min()


@settings(max_examples=20)
@given(seed=st.integers(0, 1000), cuts=st.sets(st.integers(1, 19_999), max_size=8))
def test_incremental_downsampling_equals_batch_downsampling(seed, cuts):
    rows, downsampled = make_noisy_rows(20_000, seed), DownsampledSeries()
    for start, stop in pairwise([0, *sorted(cuts), 20_000]):
        downsampled = downsample_rows(
            np.vstack([downsampled.rows, rows[start:stop]]), downsampled.bucket_size
        )

    assert (
        downsampled.generation_numbers
        == downsample_rows(rows, downsampled.bucket_size).generation_numbers
    )


def test_nan_fitness_does_not_hide_maximum():
    rows = make_noisy_rows(10_000)
    rows[:, 1] = np.nan
    rows[4321, 1] = -7.0
    assert 4322 in downsample_rows(rows, 1).generation_numbers


@pytest.mark.django_db
def test_generations_with_gaps_are_read_in_batches(monkeypatch):
    monkeypatch.setattr(series, "QUERY_BATCH_SIZE", 2)
    numbers = [1, 64, 5000, 10**11, 10**11 + 1]
    run = add_generations(make_run(), numbers, best_fitness=None)
    assert DownsampledSeries().extend(run.generations.all()).generation_numbers == numbers


@pytest.mark.django_db
def test_small_species_are_merged_without_losing_members_or_ids():
    sizes = [[number, number] for number in range(1, 201)]
    run = add_generations(make_run(), [1], species_sizes=sizes)
    point = dict(zip(POINT_FIELDS, read_points(run, [1])[0], strict=True))

    assert point["species_count"] == 200
    assert len(point["species_sizes"]) == series.MAX_SPECIES + 1
    assert [200, 200] in point["species_sizes"]
    assert sum(size for _, size in point["species_sizes"]) == sum(range(1, 201))
    assert point["other_species"] == list(range(1, 201 - series.MAX_SPECIES))
