"""Ranks, and the range of ranks that sampling noise leaves open."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

Interval = tuple[float, float]


class Rank(NamedTuple):
    """From 1. Equal scores share a rank. The others bound it among the ties within noise."""

    value: int
    best: int
    worst: int


def compute_ranks(scores: Sequence[float], intervals: Sequence[Interval | None]) -> list[Rank]:
    """Rank scores, the greatest first, given each one's 95% interval, or None if it is exact.

    Two scores are tied unless the 95% interval of their difference excludes 0. That interval
    combines the two margins that face each other in quadrature (Newcombe's method).
    """
    values = np.array(scores, float)
    bounds = [interval or (score, score) for score, interval in zip(scores, intervals, strict=True)]
    lower, upper = np.array(bounds, float).reshape(-1, 2).T
    leads = values[:, None] - values
    is_clearly_ahead = leads > np.hypot((values - lower)[:, None], upper - values)
    columns = (
        1 + (leads > 0).sum(axis=0),
        1 + is_clearly_ahead.sum(axis=0),
        len(values) - is_clearly_ahead.sum(axis=1),
    )
    return [Rank(*row) for row in np.column_stack(columns).tolist()]
