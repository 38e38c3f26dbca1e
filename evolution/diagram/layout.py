"""A layered graph layout: columns by depth, each ordered by the barycenter heuristic."""

import math
from collections import defaultdict
from graphlib import TopologicalSorter
from statistics import fmean
from typing import Any, NamedTuple

# All lengths are in SVG user units.
INPUT_SPACING = 19
NEURON_SPACING = 42
MIN_WIDTH = 320
MIN_COLUMN_GAP = 48
# A larger layer is split into several columns, so that the diagram stays about square.
MAX_COLUMN_SIZE = 16
INVERSE_GOLDEN_RATIO = (math.sqrt(5) - 1) / 2

Position = tuple[int, int]


class Layout(NamedTuple):
    """The (x, y) of each node by ID, within a box of `width` by `height`."""

    positions: dict[int, Position]
    width: int
    height: int


def compute_layout(document: dict[str, Any]) -> Layout:
    """Position the inputs on the left, the outputs on the right and hidden neurons between."""
    inputs = list(range(len(document["inputs"])))
    neurons = [neuron["id"] for neuron in document["neurons"]]
    outputs, hidden = neurons[: len(document["outputs"])], neurons[len(document["outputs"]) :]
    sources: dict[int, list[int]] = {neuron: [] for neuron in neurons}
    for link in document["links"]:
        if link["enabled"] and not link["recurrent"]:
            sources[link["target"]].append(link["source"])

    columns = _assign_columns(hidden, sources)
    max_column_size = max(map(len, [outputs, *columns]))
    min_height = max(len(inputs) * INPUT_SPACING, max_column_size * NEURON_SPACING)
    # Links fan out from the inputs and in to the outputs, which takes one extra gap.
    gap_count = len(columns) + 2
    gap = MIN_COLUMN_GAP + min(len(hidden), 100) // 3
    width = max(MIN_WIDTH, gap_count * gap, min_height * 2 // 3)
    height = max(min_height, min(width * 3 // 4, MAX_COLUMN_SIZE * NEURON_SPACING))

    positions = _position_column(inputs, 0, height) | _position_column(outputs, width, height)
    for index, column in enumerate(columns):
        column.sort(key=lambda neuron: _compute_barycenter(sources[neuron], positions))
        # Adjacent columns are staggered, or a link that skips one would cross its neurons.
        row_offset = 0.6 * ((index * INVERSE_GOLDEN_RATIO + 0.1) % 1 - 0.5)
        x = round(width * (index + 1.75) / gap_count) if len(columns) > 1 else width // 2
        positions |= _position_column(column, x, height, row_offset)
    return Layout(positions, width, height)


def _assign_columns(hidden: list[int], sources: dict[int, list[int]]) -> list[list[int]]:
    """Group hidden neurons into columns, each neuron in a later column than its sources."""
    # Inputs have depth 0. A neuron without sources has depth 1, like one that reads an input.
    depths: dict[int, int] = defaultdict(int)
    for node in TopologicalSorter(sources).static_order():
        if node in sources:
            depths[node] = 1 + max((depths[source] for source in sources[node]), default=0)
    layers = defaultdict(list)
    for neuron in hidden:
        layers[depths[neuron]].append(neuron)
    columns = []
    for _, layer in sorted(layers.items()):
        column_count = math.ceil(len(layer) / MAX_COLUMN_SIZE)
        columns += [layer[index::column_count] for index in range(column_count)]
    return columns


def _compute_barycenter(sources: list[int], positions: dict[int, Position]) -> float:
    return fmean([positions[source][1] for source in sources] or [0])


def _position_column(
    column: list[int], x: int, height: int, row_offset: float = 0
) -> dict[int, Position]:
    spacing = height / len(column)
    return {node: (x, round((row + 0.5 + row_offset) * spacing)) for row, node in enumerate(column)}
