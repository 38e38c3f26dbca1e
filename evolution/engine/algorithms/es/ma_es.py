"""MA-ES: CMA-ES that adapts a transform matrix M, and so needs no eigendecomposition.

`update` follows Beyer and Sendhoff, "Simplify Your Covariance Matrix Adaptation Evolution
Strategy". `update_under_noise` is our variant for stochastic fitness. Above `MAX_FULL_DIMENSION`
parameters both adapt only the diagonal of M, so that memory is linear in the dimension.
"""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from evolution.engine.arrays import Float32Array, Float64Array, IntArray
from evolution.engine.checkpoint import stored_as

# A full matrix of this dimension takes 17 MB.
MAX_FULL_DIMENSION = 2048
SIGMA_RANGE = (1e-7, 1e3)
# Under noise, learning_rate = INITIAL_LEARNING_RATE / sqrt(1 + update_count / DECAY_UPDATES).
INITIAL_LEARNING_RATE = 2.0
DECAY_UPDATES = 300
# Multiplies the default rank-mu learning rate c_mu, which adapts transform_matrix too slowly for
# runs of a few thousand generations.
MATRIX_RATE_MULTIPLIER = 10
MAX_NOISY_MATRIX_RATE = 0.1


@stored_as(mean="mean", sigma="step", transform_matrix="shape", p_sigma="path", update_count="age")
class MaEsState(NamedTuple):
    """The search distribution mean + sigma · M · N(0, I) over n parameters."""

    mean: Float64Array
    sigma: float
    # M, of shape (n, n); or its diagonal, of shape (n,).
    transform_matrix: Float32Array
    # The evolution path, of shape (n,).
    p_sigma: Float64Array
    # Counts the calls of `update_under_noise`.
    update_count: int = 0


class Samples(NamedTuple):
    """Arrays of shape (samples, n)."""

    # z ~ N(0, I)
    noise: Float32Array
    # d = M z
    directions: Float32Array
    # mean + sigma · d
    points: Float64Array


def create_state(mean: Float64Array, sigma: float) -> MaEsState:
    """Return an isotropic distribution around `mean`."""
    diagonal = np.ones(len(mean), np.float32)
    matrix = np.diag(diagonal) if len(mean) <= MAX_FULL_DIMENSION else diagonal
    return MaEsState(mean, sigma, matrix, np.zeros(len(mean)))


def get_matrix_bytes(dimension: int) -> int:
    """Return the size of the transform matrix that `create_state` makes."""
    return 4 * dimension * (dimension if dimension <= MAX_FULL_DIMENSION else 1)


def draw_samples(state: MaEsState, count: int, generator: np.random.Generator) -> Samples:
    noise = generator.standard_normal((count, len(state.mean)), np.float32)
    matrix = state.transform_matrix
    directions = noise @ matrix.T if matrix.ndim == 2 else noise * matrix
    return Samples(noise, directions, state.mean + state.sigma * directions)


def compute_rank_weights(parent_count: int) -> Float64Array:
    """Return the recombination weights, best parent first, which sum to 1."""
    weights: Float64Array = np.log(parent_count + 0.5) - np.log(np.arange(1, parent_count + 1))
    weights /= weights.sum()
    return weights


def update(state: MaEsState, samples: Samples, ranking: IntArray) -> MaEsState:
    """Update the whole distribution from the better half. `ranking` lists samples, best first."""
    n, selected = len(state.mean), ranking[: max(len(ranking) // 2, 1)]
    weights = compute_rank_weights(len(selected))
    mu_eff = 1 / float(weights @ weights)
    c_sigma = (mu_eff + 2) / (mu_eff + n + 5)
    c_1 = 2 / ((n + 1.3) ** 2 + mu_eff)
    c_mu = min(1 - c_1, 2 * (mu_eff - 2 + 1 / mu_eff) / ((n + 2) ** 2 + mu_eff))
    d_sigma = 1 + c_sigma + 2 * max(0, math.sqrt((mu_eff - 1) / (n + 1)) - 1)

    noise, directions = samples.noise[selected], samples.directions[selected]
    normalizer = math.sqrt(mu_eff * c_sigma * (2 - c_sigma))
    p_sigma = (1 - c_sigma) * state.p_sigma + normalizer * (weights @ noise)
    # M ← M·(I + c_1/2·(ppᵀ − I) + c_mu/2·(Σ w zzᵀ − I)), as one product.
    previous, path = state.transform_matrix, p_sigma.astype(np.float32)
    path_direction = previous @ path if previous.ndim == 2 else previous * path
    matrix = sum_outer_products(
        np.append(c_mu * weights, c_1) / 2,
        np.vstack((directions, path_direction)),
        np.vstack((noise, path)),
        previous.ndim,
    )
    matrix += (1 - (c_1 + c_mu) / 2) * previous

    # The expected norm of N(0, I).
    chi_n = math.sqrt(n) * (1 - 1 / (4 * n) + 1 / (21 * n**2))
    log_change = c_sigma / d_sigma * (float(np.linalg.norm(p_sigma)) / chi_n - 1)
    sigma = float(np.clip(state.sigma * math.exp(min(log_change, 1)), *SIGMA_RANGE))
    return MaEsState(state.mean + state.sigma * (weights @ directions), sigma, matrix, p_sigma)


def update_under_noise(state: MaEsState, samples: Samples, ranking: IntArray) -> MaEsState:
    """Update mean and transform_matrix from all samples, with zero-sum rank weights.

    sigma stays constant, because step-size adaptation is unreliable under noisy fitness.
    """
    n, count = len(state.mean), len(ranking)
    weights = np.empty(count)
    weights[ranking] = [NormalDist().inv_cdf(1 - (rank + 0.5) / count) for rank in range(count)]
    if not weights.any():
        return state
    weights /= np.abs(weights).sum()
    mu_eff = 1 / float(weights @ weights)
    learning_rate = INITIAL_LEARNING_RATE / math.sqrt(1 + state.update_count / DECAY_UPDATES)
    c_mu = learning_rate * MATRIX_RATE_MULTIPLIER * 2 * mu_eff / ((n + 2) ** 2 + mu_eff)
    # The weights sum to zero, which leaves M ← M·(I + c_mu/2·Σ w zzᵀ).
    matrix = sum_outer_products(
        min(c_mu, MAX_NOISY_MATRIX_RATE) / 2 * weights,
        samples.directions,
        samples.noise,
        state.transform_matrix.ndim,
    )
    matrix += state.transform_matrix
    mean = state.mean + learning_rate * state.sigma * (weights @ samples.directions)
    return state._replace(mean=mean, transform_matrix=matrix, update_count=state.update_count + 1)


def sum_outer_products(
    weights: Float64Array, left: Float32Array, right: Float32Array, ndim: int
) -> Float32Array:
    """Return Σ weights[i] · left[i] right[i]ᵀ, or only its diagonal if `ndim` is 1."""
    scaled = left.T * weights.astype(np.float32)
    return np.asarray(scaled @ right if ndim == 2 else (scaled * right.T).sum(axis=1))
