"""Shapes the search distribution from the samples' behaviors, where a task reports them.

Noisy fitness says too little to learn a matrix over a thousand parameters, but behavior is measured
without noise. The aim is that of Lehman, Chen, Clune and Stanley, "Safe Mutations for Deep and
Recurrent Neural Networks through Output Gradients". This method computes no gradient.
"""

import numpy as np

from evolution.engine.algorithms.es.ma_es import MaEsState, Samples, sum_outer_products
from evolution.engine.arrays import Float32Array

# `adapt_to_behaviors` takes this fraction of the full correction, from at most this many samples.
LEARNING_RATE = 0.5
MAX_SAMPLE_COUNT = 128
MIN_EIGENVALUE = 1e-6
# `limit_parameter_scale` keeps the parameters' root mean square within this multiple of sigma.
MAX_RMS_RATIO = 3
MAX_GROWN_SIGMA = 1.0
MAX_DECAY_RATE = 0.02


def adapt_to_behaviors(state: MaEsState, samples: Samples, changes: Float32Array) -> MaEsState:
    """Shrink M along the directions that change behavior most.

    `changes` (samples, features) holds each sample's behavior minus that of the mean. A sample
    z with the direction d = M z and the change b has the squared length |d|² + |b|². Within the
    span of the samples, M is corrected towards making that length |z|. At the fixed point, a step
    along any one direction is at most sigma in the parameters and at most 1 in behavior.
    """
    count = min(len(changes), MAX_SAMPLE_COUNT, len(state.mean) // 2)
    noise, directions, changes = samples.noise[:count], samples.directions[:count], changes[:count]
    # Its rows combine the samples into an orthonormal basis of their span.
    basis = np.linalg.inv(np.linalg.cholesky(noise @ noise.T))
    metric = basis @ (directions @ directions.T + changes @ changes.T) @ basis.T
    eigenvalues, eigenvectors = np.linalg.eigh(metric)
    axes = eigenvectors.T @ basis
    scales = eigenvalues.astype(float).clip(min=MIN_EIGENVALUE) ** (-LEARNING_RATE / 2)
    previous = state.transform_matrix
    correction = sum_outer_products(scales - 1, axes @ directions, axes @ noise, previous.ndim)
    return state._replace(transform_matrix=previous + correction)


def limit_parameter_scale(state: MaEsState) -> MaEsState:
    """Keep sigma in proportion to the mean: first by raising sigma, and then by weight decay.

    The mean drifts along the directions that change behavior least, where selection does not hold
    it. It would grow until sigma is negligible beside it. The decay acts along those directions.
    """
    rms = float(np.sqrt(np.mean(state.mean**2)))
    state = state._replace(sigma=max(state.sigma, min(rms / MAX_RMS_RATIO, MAX_GROWN_SIGMA)))
    if rms <= (max_rms := MAX_RMS_RATIO * state.sigma):
        return state
    matrix, mean = state.transform_matrix, state.mean.astype(np.float32)
    direction = matrix @ (mean @ matrix) if matrix.ndim == 2 else matrix**2 * mean
    return state._replace(mean=state.mean - min(1 - max_rms / rms, MAX_DECAY_RATE) * direction)
