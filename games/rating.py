"""Bradley-Terry ratings on the Elo scale, with their uncertainty. It needs no Django.

A player who is 400 points above another is expected to score 10 times as much. A draw is half a
win for each.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from evolution.engine.arrays import Float64Array

POINTS_PER_LOGIT = 400 / math.log(10)
# The prior's standard deviation around the players' mean. It keeps a perfect score finite.
PRIOR_DEVIATION = 1000.0
MAX_NEWTON_STEPS = 100
# In logits. An undamped step can overshoot where the likelihood is flat.
MAX_STEP_SIZE = 1.0
STEP_TOLERANCE = 1e-9
# Pages show this many standard deviations around a rating: about a 95% interval.
MARGIN_DEVIATIONS = 2
LOWER_BOUND_QUANTILE = 0.025
# A win is no evidence of a greater lead than this, as in FIDE's 400-point rule.
MAX_WIN_LEAD = 400
# The points at which `estimate_rating` evaluates the posterior, in deviations of the prior.
POSTERIOR_GRID = np.linspace(-10, 10, 1601)


class Rating(NamedTuple):
    """An estimate and its standard deviation, in Elo points."""

    value: float
    deviation: float


class RatingPosterior(NamedTuple):
    """A mean, a standard deviation and the LOWER_BOUND_QUANTILE, in Elo points."""

    value: float
    deviation: float
    lower_bound: float


def compute_expected_score(difference: Float64Array | float) -> Float64Array:
    """Return the expected score, from 0 to 1, of a player who leads by `difference` points."""
    return np.asarray(0.5 + 0.5 * np.tanh(difference / (2 * POINTS_PER_LOGIT)))


def fit_ratings(
    points: Float64Array,
    anchor_index: int = 0,
    anchor_rating: float = 0.0,
    initial_ratings: Float64Array | None = None,
) -> list[Rating]:
    """Return each player's maximum a posteriori rating, by Newton's method.

    `points[i, j]`, of shape (players, players), is i's wins plus half its draws against j. The
    player `anchor_index` has exactly `anchor_rating`, and each deviation is that of the
    difference from it, by the Laplace approximation. `initial_ratings`, of shape (players,), only
    save steps.
    """
    player_count = len(points)
    game_counts = points + points.T
    # Centred on the mean, so that adding players does not pull the others toward the anchor.
    prior = (np.eye(player_count) - 1 / player_count) * (POINTS_PER_LOGIT / PRIOR_DEVIATION) ** 2
    is_free = np.arange(player_count) != anchor_index
    logits, variances = np.zeros(player_count), np.zeros(player_count)
    if initial_ratings is not None:
        logits = (initial_ratings - initial_ratings[anchor_index]) / POINTS_PER_LOGIT
    for _ in range(MAX_NEWTON_STEPS):
        expected = compute_expected_score((logits[:, None] - logits) * POINTS_PER_LOGIT)
        gradient = (points - game_counts * expected).sum(axis=1) - prior @ logits
        information = game_counts * expected * (1 - expected)
        precision = np.diag(information.sum(axis=1)) - information + prior
        precision = precision[np.ix_(is_free, is_free)]
        step = np.linalg.solve(precision, gradient[is_free])
        step_size = np.abs(step).max(initial=0)
        logits[is_free] += step * MAX_STEP_SIZE / max(step_size, MAX_STEP_SIZE)
        if step_size < STEP_TOLERANCE:
            break
    variances[is_free] = np.linalg.inv(precision).diagonal()
    return [
        Rating(anchor_rating + logit * POINTS_PER_LOGIT, math.sqrt(variance) * POINTS_PER_LOGIT)
        for logit, variance in zip(logits.tolist(), variances.tolist(), strict=True)
    ]


def estimate_rating(results: Iterable[tuple[Rating, float]], prior: Rating) -> RatingPosterior:
    """Integrate one player's posterior, given each game's opponent and score from 0 to 1.

    The lower bound is an exact quantile, so that a loss never raises it, as it can raise the mean
    minus a multiple of the deviation.
    """
    grid = prior.value + prior.deviation * POSTERIOR_GRID
    log_density = -(POSTERIOR_GRID**2) / 2
    for opponent, score in results:
        # Glicko's g(RD): a result against an uncertain opponent says less.
        scale = math.sqrt(POINTS_PER_LOGIT**2 + 3 * (opponent.deviation / math.pi) ** 2)
        leads = grid - opponent.value
        logits = (np.minimum(leads, MAX_WIN_LEAD) if score == 1 else leads) / scale
        log_density += score * logits - np.logaddexp(0, logits)
    weights = np.exp(log_density - log_density.max())
    weights /= weights.sum()
    mean = float(weights @ grid)
    lower_bound = float(np.interp(LOWER_BOUND_QUANTILE, weights.cumsum() - weights / 2, grid))
    return RatingPosterior(mean, math.sqrt(weights @ (grid - mean) ** 2), lower_bound)
