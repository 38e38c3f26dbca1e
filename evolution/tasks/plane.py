"""Two classes of points in a plane, where a decision boundary can be drawn."""

from typing import Any

import numpy as np

from evolution.engine.network import Network
from evolution.engine.supervised import SupervisedTask

GRID_SIZE = 61
# Margin around the outermost ticks, as a fraction of the distance between them.
MARGIN = 0.08


class PlanarTask(SupervisedTask):
    visualization = "boundary"
    # The names of target 0 and target 1.
    classes: tuple[str, str]
    # For each axis. They span all points.
    ticks: tuple[tuple[float, ...], tuple[float, ...]]

    def get_visualization_data(self, network: Network) -> dict[str, Any]:
        """Return the points, and in `field` the output on a grid, in rows from the bottom up."""
        ranges = [_add_margin(ticks[0], ticks[-1]) for ticks in self.ticks]
        grid = np.stack(np.meshgrid(*(np.linspace(*ends, GRID_SIZE) for ends in ranges)), axis=-1)
        field = np.nan_to_num(network(grid.reshape(-1, 2)).astype(float), nan=0.5).clip(0, 1)
        points = np.hstack((self.inputs, self.targets, self.find_wrong_bits(network)), dtype=float)
        return {
            "axes": [
                {"name": name, "ticks": ticks, "range": ends}
                for name, ticks, ends in zip(self.signature.inputs, self.ticks, ranges, strict=True)
            ],
            "classes": self.classes,
            # x, y, class, and whether the network has it wrong.
            "points": points.round(3).tolist(),
            "field": field.reshape(GRID_SIZE, GRID_SIZE).round(3).tolist(),
        }


def _add_margin(low: float, high: float) -> tuple[float, float]:
    return low - MARGIN * (high - low), high + MARGIN * (high - low)
