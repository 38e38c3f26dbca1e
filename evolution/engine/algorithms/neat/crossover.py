"""Crossover aligned on innovation numbers (Langhoff §4.1, Figure 9)."""

from evolution.engine.arrays import RecordArray
from evolution.engine.jit import kernel
from evolution.engine.random import Stream, draw_bernoulli

# The child starts as a copy of the fitter parent, with that parent's disjoint and excess genes.


@kernel
def cross_links(child: RecordArray, other: RecordArray, stream: Stream) -> None:
    """Give each matching link of `child` the weight and enabled flag of either parent."""
    other_index = 0
    for index in range(len(child)):
        while (
            other_index < len(other)
            and other[other_index]["innovation"] < child[index]["innovation"]
        ):
            other_index += 1
        if (
            other_index < len(other)
            and other[other_index]["innovation"] == child[index]["innovation"]
        ):
            inherited = other[other_index] if draw_bernoulli(stream, 0.5) else child[index]
            child[index]["weight"] = inherited["weight"]
            child[index]["enabled"] = inherited["enabled"]


@kernel
def cross_nodes(child: RecordArray, other: RecordArray, stream: Stream) -> None:
    """Replace each matching node of `child` by the other parent's, with probability 0.5."""
    other_index = 0
    for index in range(len(child)):
        while other_index < len(other) and other[other_index]["id"] < child[index]["id"]:
            other_index += 1
        if (
            other_index < len(other)
            and other[other_index]["id"] == child[index]["id"]
            and draw_bernoulli(stream, 0.5)
        ):
            child[index] = other[other_index]
