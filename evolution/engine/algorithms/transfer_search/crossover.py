"""Selection and crossover, shared by the chromosome search and the weight training."""

from evolution.engine.arrays import Float32Array, Float64Array, IntArray
from evolution.engine.jit import kernel
from evolution.engine.random import Stream, draw_bernoulli, draw_integer, draw_uniform


@kernel
def recombine(
    rows: IntArray | Float32Array,
    fitness: Float64Array,
    parents: IntArray,
    children: IntArray,
    crossover: float,
    stream: Stream,
) -> None:
    """Overwrite the children's rows, two from each pair of parents, by one-point crossover."""
    length, total = rows.shape[1], 0.0
    for parent in parents:
        total += fitness[parent]
    for pair in range(0, len(children), 2):
        first, second = (
            _select_roulette(fitness, parents, total, stream),
            _select_roulette(fitness, parents, total, stream),
        )
        cut = 1 + draw_integer(stream, length - 1) if draw_bernoulli(stream, crossover) else length
        for child in children[pair : pair + 2]:
            for index in range(cut):
                rows[child, index] = rows[first, index]
            for index in range(cut, length):
                rows[child, index] = rows[second, index]
            first, second = second, first


@kernel
def _select_roulette(fitness: Float64Array, parents: IntArray, total: float, stream: Stream) -> int:
    """Return a parent, with a probability proportional to its fitness."""
    draw = draw_uniform(stream) * total
    for parent in parents:
        draw -= fitness[parent]
        if draw < 0:
            return int(parent)
    return int(parents[-1])
