from itertools import combinations, product

import numpy as np
import pytest

from evolution.web.comparison.statistics import (
    Verdict,
    compare_scores,
    compute_critical_t,
    compute_rank_sum_test,
    estimate_mean,
    get_min_seed_count,
)

SIGNIFICANT = (Verdict.STRONGER, Verdict.WEAKER)


@pytest.mark.parametrize(
    ("degrees", "expected"), [(1, 12.706), (2, 4.303), (4, 2.776), (19, 2.093), (100, 1.984)]
)
def test_critical_t_matches_published_tables(degrees, expected):
    assert compute_critical_t(degrees) == pytest.approx(expected, abs=0.001)


def test_estimate_mean_returns_student_interval():
    assert estimate_mean([1, 2, 3, 4, 5]) == pytest.approx((3, 2.776 * 0.5**0.5), abs=0.001)


@pytest.mark.parametrize("values", [[4.0], [4.0, 4.0, 4.0]])
def test_estimate_mean_has_no_interval_without_variance(values):
    assert estimate_mean(values) == (4, None)


@pytest.mark.parametrize(("size", "baseline_size"), [(1, 4), (3, 5), (5, 5), (7, 3)])
def test_rank_sum_p_value_matches_enumeration_with_ties(size, baseline_size):
    rng = np.random.default_rng(0)
    for pooled in rng.integers(0, 4, (10, size + baseline_size)):
        signs = np.sign(pooled[:, None] - pooled).sum(axis=1)
        observed = signs[:size].sum()
        extreme = [abs(sum(subset)) >= abs(observed) for subset in combinations(signs, size)]
        actual = compute_rank_sum_test(pooled[:size].tolist(), pooled[size:].tolist())
        assert actual == pytest.approx((observed / 2, np.mean(extreme)))


@pytest.mark.parametrize("size", [2, 3, 4, 5])
def test_false_positive_rate_is_at_most_5_percent_over_all_binary_scores(size):
    outcomes = np.array(list(product([0, 1], repeat=2 * size)))
    is_significant = [
        compare_scores(row[:size], row[size:]).verdict in SIGNIFICANT for row in outcomes.tolist()
    ]
    for probability in (0.1, 0.3, 0.5):
        weights = np.where(outcomes, probability, 1 - probability).prod(axis=1)
        assert weights @ is_significant <= 0.05


def test_false_positive_rate_is_near_5_percent_for_normal_scores():
    samples = np.random.default_rng(0).normal(size=(1000, 13)).tolist()
    verdicts = [compare_scores(row[:5], row[5:]).verdict for row in samples]
    assert 30 < sum(verdict in SIGNIFICANT for verdict in verdicts) < 70


@pytest.mark.parametrize(("test_count", "seed_count"), [(1, 4), (2, 5), (6, 5), (7, 6), (23, 6)])
def test_min_seed_count_is_smallest_size_with_a_verdict(test_count, seed_count):
    assert get_min_seed_count(test_count) == seed_count
    for size, expected in [(seed_count, "stronger"), (seed_count - 1, "too few seeds")]:
        assert compare_scores([4] * size, [3] * size, test_count).verdict == expected


def test_verdict_never_contradicts_difference_of_means():
    difference = compare_scores([-1000, *range(20, 29)], list(range(10)))
    assert difference.p_value < 0.05
    assert difference.verdict == Verdict.NOT_SIGNIFICANT
