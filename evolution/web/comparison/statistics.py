"""Confidence intervals and significance tests for the scores of a few runs."""

import math
from collections.abc import Sequence
from enum import StrEnum
from itertools import count
from statistics import fmean, stdev
from typing import NamedTuple

import numpy as np

# The probability of any false verdict in one comparison, however many groups it has.
SIGNIFICANCE_LEVEL = 0.05


class Estimate(NamedTuple):
    """A mean and the half-width of its 95% interval, which is None if the sample has no spread."""

    value: float
    margin: float | None


class Verdict(StrEnum):
    """How a group compares with the baseline. The values are shown to users."""

    STRONGER = "stronger"
    WEAKER = "weaker"
    NOT_SIGNIFICANT = "within noise"
    TOO_FEW_SEEDS = "too few seeds"


class Difference(NamedTuple):
    """A group's mean minus the baseline's, with the Bonferroni-adjusted p-value if it is tested."""

    value: float
    p_value: float | None
    verdict: Verdict


def compute_critical_t(degrees_of_freedom: float) -> float:
    """Return the two-sided 95% quantile of Student's t distribution.

    With t = √ν·tan θ the density is proportional to cos^(ν−1) θ, which is integrated numerically.
    """
    edges = np.linspace(0, math.pi / 2, 4001)
    density = np.cos((edges[1:] + edges[:-1]) / 2) ** (degrees_of_freedom - 1)
    cumulative = np.cumulative_sum(density, include_initial=True)
    angle = np.interp((1 - SIGNIFICANCE_LEVEL) * cumulative[-1], cumulative, edges)
    return math.sqrt(degrees_of_freedom) * math.tan(angle)


def estimate_mean(values: Sequence[float]) -> Estimate:
    """Return the mean with Student's interval. Equal values say nothing about the variance."""
    if len(set(values)) == 1:
        return Estimate(values[0], None)
    standard_error = stdev(values) / math.sqrt(len(values))
    return Estimate(fmean(values), compute_critical_t(len(values) - 1) * standard_error)


def compare_scores(
    scores: Sequence[float], baseline: Sequence[float], test_count: int = 1
) -> Difference:
    """Test `scores` against `baseline`, as one of `test_count` tests in a comparison."""
    difference = fmean(scores) - fmean(baseline)
    if not _can_reach_significance(len(scores), len(baseline), test_count):
        return Difference(difference, None, Verdict.TOO_FEW_SEEDS)
    rank_shift, p_value = compute_rank_sum_test(scores, baseline)
    p_value = min(1.0, p_value * test_count)
    # An outlier can give the means another order than the ranks. That supports neither verdict.
    if p_value > SIGNIFICANCE_LEVEL or rank_shift * difference <= 0:
        return Difference(difference, p_value, Verdict.NOT_SIGNIFICANT)
    return Difference(difference, p_value, Verdict.STRONGER if difference > 0 else Verdict.WEAKER)


def compute_rank_sum_test(
    scores: Sequence[float], baseline: Sequence[float]
) -> tuple[float, float]:
    """Return the rank sum of `scores` minus its expectation, and the exact two-sided p-value.

    This is the Wilcoxon-Mann-Whitney test with midranks, over all assignments of the pooled scores
    to the two groups. Unlike a t-test, it keeps its level for discrete, tied and bimodal scores.
    """
    if len(scores) > len(baseline):
        rank_shift, p_value = compute_rank_sum_test(baseline, scores)
        return -rank_shift, p_value
    size, pooled = len(scores), np.array([*scores, *baseline])
    ordered = np.sort(pooled)
    # Twice the zero-based midranks, which makes them integers.
    ranks = ordered.searchsorted(pooled, "left") + ordered.searchsorted(pooled, "right") - 1
    width = 2 * size * len(pooled)
    # subset_counts[k, s] is the number of subsets of k scores whose ranks sum to s.
    subset_counts = np.zeros((size + 1, width))
    subset_counts[0, 0] = 1
    for rank in ranks:
        subset_counts[1:, rank:] += subset_counts[:-1, : width - rank]
    shifts = np.arange(width) - size * (len(pooled) - 1)
    observed = shifts[ranks[:size].sum()]
    extreme_count = subset_counts[size, abs(shifts) >= abs(observed)].sum()
    return float(observed / 2), float(extreme_count / subset_counts[size].sum())


def get_min_seed_count(test_count: int) -> int:
    """Return the smallest size of equal groups at which `test_count` tests can give a verdict."""
    return next(size for size in count(1) if _can_reach_significance(size, size, test_count))


def _can_reach_significance(size: int, baseline_size: int, test_count: int) -> bool:
    """Return whether two groups whose scores do not overlap would differ significantly."""
    return 2 * test_count / math.comb(size + baseline_size, size) <= SIGNIFICANCE_LEVEL
