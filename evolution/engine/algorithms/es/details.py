"""The part of the search distribution that each generation stores for the run's chart."""

import numpy as np

from evolution.engine.algorithms.es.ma_es import MaEsState

TRACED_WEIGHT_COUNT = 4


def build_details(distribution: MaEsState, bias_count: int) -> dict[str, list[float]]:
    """Return the mean and standard deviation of the first weights, which follow the biases.

    Those links are the oldest, so they stay the same while the network grows.
    """
    traced = slice(bias_count, bias_count + TRACED_WEIGHT_COUNT)
    rows = distribution.transform_matrix[traced]
    stds = distribution.sigma * (np.linalg.norm(rows, axis=1) if rows.ndim == 2 else np.abs(rows))
    return {
        "weight_means": [float(f"{mean:.4g}") for mean in distribution.mean[traced].tolist()],
        "weight_stds": [float(f"{std:.3g}") for std in stds.tolist()],
    }
