"""Sweeps: runs over several seeds and several values of one setting, queued together."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.db import IntegrityError, transaction

from evolution.engine.errors import InputError
from evolution.engine.evolution import choose_seed
from evolution.models import Run
from evolution.runs.lifecycle import queue_run

MAX_RUNS_PER_SWEEP = 100


def queue_sweep(
    preset_name: str,
    *,
    seed: int | None = None,
    seeds: int = 1,
    overrides: Mapping[str, object] | None = None,
    varied: str = "",
    values: Sequence[object] = (),
    submission_key: str = "",
    **options: Any,
) -> list[Run]:
    """Queue a run for each of `seeds` consecutive seeds and each value of the `varied` setting.

    All are queued, or none. A repeated or concurrent call with the same `submission_key` returns
    the first call's runs. `options` go to `queue_run`.
    """
    variations = [{varied: value} for value in values] if varied else [{}]
    if (count := seeds * len(variations)) > MAX_RUNS_PER_SWEEP:
        raise InputError(f"That makes {count:,} runs; a sweep has at most {MAX_RUNS_PER_SWEEP}.")
    if existing := get_runs_by_submission_key(submission_key):
        return existing
    first_seed = choose_seed(seed)
    try:
        with transaction.atomic():
            runs = [
                queue_run(
                    preset_name,
                    seed=first_seed + offset,
                    overrides={**(overrides or {}), **variation},
                    varied_setting=varied,
                    **options,
                )
                for offset in range(seeds)
                for variation in variations
            ]
            if submission_key:
                for index, run in enumerate(runs):
                    run.submission_key, run.submission_index = submission_key, index
                Run.objects.bulk_update(runs, ["submission_key", "submission_index"])
    except (IntegrityError, InputError):
        # A concurrent duplicate violates the unique constraint, or finds the quota used up.
        if existing := get_runs_by_submission_key(submission_key):
            return existing
        raise
    return runs


def get_runs_by_submission_key(submission_key: str) -> list[Run]:
    """Return the runs that were queued with this key. A blank key matches none."""
    if not submission_key:
        return []
    return list(Run.objects.filter(submission_key=submission_key).order_by("submission_index"))
