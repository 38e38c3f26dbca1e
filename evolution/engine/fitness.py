"""Fitness may have any finite scale. Non-finite values rank last and enter no statistic."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from evolution.engine.arrays import Float64Array
from evolution.engine.jit import kernel

# A generation's statistics that are negated for a task that users minimize.
SIGNED_FIELDS = ("best_fitness", "mean_fitness", "strength")

Score = TypeVar("Score", float, float | None)


class FitnessSummary(NamedTuple):
    best_index: int
    # Both are NaN if no fitness is finite.
    mean: float
    std: float


def replace_non_finite(fitness: Float64Array) -> Float64Array:
    """Return a copy with -inf in place of NaN and infinities."""
    return np.where(np.isfinite(fitness), fitness, -np.inf)


def to_finite_or_none(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None


def restore_sign(score: Score, is_minimized: bool) -> Score:
    """Return a fitness or a score as users see it. The engine negates what they minimize."""
    return 0.0 - score if is_minimized and score is not None else score


def restore_interval(bounds: Sequence[float] | None, is_minimized: bool) -> list[float] | None:
    """Return a score's [lower, upper] bounds as users see them."""
    return None if bounds is None else sorted(restore_sign(each, is_minimized) for each in bounds)


def restore_assessment_signs(record: dict[str, Any], is_minimized: bool) -> dict[str, Any]:
    """Return an `Assessment.to_record` with its score and interval as users see them."""
    return record | {
        "strength": restore_sign(record["strength"], is_minimized),
        "interval": restore_interval(record.get("interval"), is_minimized),
    }


def summarize_fitness(fitness: Float64Array) -> FitnessSummary:
    """Return the statistics of the finite values, without overflow at any scale."""
    return FitnessSummary(*_compute_summary(fitness))


@kernel
def _compute_summary(fitness: Float64Array) -> tuple[int, float, float]:
    best, count, scale = 0, 0, 1e-300
    for index in range(len(fitness)):
        if math.isfinite(fitness[index]):
            best = index if count == 0 or fitness[index] > fitness[best] else best
            count += 1
            scale = max(scale, abs(fitness[index]))
    # A power of two scales without rounding, and keeps the sums from overflowing.
    scale = math.ldexp(0.5, math.frexp(scale)[1])
    total = squared_total = 0.0
    for value in fitness:
        total += value / scale if math.isfinite(value) else 0.0
    mean = total / count
    for value in fitness:
        squared_total += (value / scale - mean) ** 2 if math.isfinite(value) else 0.0
    return best, mean * scale, math.sqrt(squared_total / count) * scale
