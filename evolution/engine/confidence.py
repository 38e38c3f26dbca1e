"""The 95% confidence interval of a mean score."""

import math
from typing import Any

from numpy.typing import NDArray

# The half-width of a 95% confidence interval, in standard errors.
Z_95 = 1.96


def compute_margin(scores: NDArray[Any]) -> float:
    """Return the half-width of the interval around the mean of `scores`, or 0 for one score."""
    if scores.size < 2:
        return 0.0
    return Z_95 * float(scores.std(ddof=1)) / math.sqrt(scores.size)


def compute_wilson_interval(proportion: float, count: int) -> tuple[float, float]:
    """Return the interval of a proportion of `count` trials. It has a width even at 0 and 1."""
    weight = Z_95**2 / count
    centre = (proportion + weight / 2) / (1 + weight)
    margin = math.sqrt(weight * (proportion * (1 - proportion) + weight / 4)) / (1 + weight)
    return max(centre - margin, 0), min(centre + margin, 1)
