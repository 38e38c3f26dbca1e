import numpy as np
import pytest

from games.rating import Rating, compute_expected_score, estimate_rating, fit_ratings


def test_ten_to_one_score_is_400_points():
    anchor, other = fit_ratings(np.array([[0, 1000], [10_000, 0]]), anchor_rating=500)
    assert anchor == Rating(500, 0)
    assert other.value == pytest.approx(900, abs=0.1)
    # The binomial standard error of the logit, in Elo points.
    assert other.deviation == pytest.approx(173.7 * (1 / 1000 + 1 / 10_000) ** 0.5, rel=0.01)


def test_intervals_cover_the_true_ratings():
    rng, true_ratings = np.random.default_rng(1), np.array([-200, 0, 150, 400, 700])
    expected = compute_expected_score(true_ratings[:, None] - true_ratings)
    is_covered = []
    for _ in range(100):
        wins = np.triu(rng.binomial(30, expected), 1)
        values, deviations = np.transpose(fit_ratings(wins + np.tril(30 - wins.T, -1), 1))
        is_covered += list(np.delete(abs(values - true_ratings) <= 1.96 * deviations, 1))
    assert 0.92 < np.mean(is_covered) < 0.99


def test_perfect_scores_give_finite_ordered_ratings():
    values, deviations = np.transpose(fit_ratings(np.tril(np.full((30, 30), 200.0), -1)))
    assert (np.diff(values) > 0).all()
    assert np.isfinite([values, deviations]).all()


def test_player_without_games_is_uncertain():
    assert fit_ratings(np.zeros((1, 1))) == [Rating(0, 0)]
    assert fit_ratings(np.zeros((2, 2)))[1].deviation > 1000


def test_estimate_without_games_is_the_prior():
    assert estimate_rating([], Rating(800, 400)) == pytest.approx((800, 400, 16), abs=0.1)


def test_estimate_converges_to_the_performance_rating():
    results = [(Rating(1000, 0), 1)] * 900 + [(Rating(1000, 0), 0)] * 300
    assert estimate_rating(results, Rating(800, 400)).value == pytest.approx(1191, abs=2)


def test_win_never_lowers_and_loss_never_raises_the_lower_bound():
    rng, prior, results = np.random.default_rng(2), Rating(800, 400), []
    for _ in range(40):
        opponent = Rating(rng.uniform(0, 2500), rng.uniform(0, 200))
        loss, before, win = (
            estimate_rating(results + extra, prior).lower_bound
            for extra in ([(opponent, 0)], [], [(opponent, 1)])
        )
        assert loss <= before <= win
        results.append((opponent, rng.integers(2)))


def test_wins_against_weak_opponents_prove_at_most_a_400_point_lead():
    assert estimate_rating([(Rating(700, 0), 1)] * 5000, Rating(800, 350)).lower_bound < 1120
