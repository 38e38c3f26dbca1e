"""The network inputs that summarize a board's threats: empty cells that would complete a line.

A sum over lines cannot express how one player's threats cancel the other's.
"""

from itertools import product

from evolution.engine.jit import kernel
from games.connect4.bitboard import BOTTOM_ROW, count_cells

THREAT_INPUTS = tuple(
    f"{side} {feature}"
    for side in ("red", "yellow")
    for feature in ("odd threats", "even threats", "stacked threats")
)
# Rows 1, 3 and 5, counted from 1 at the bottom.
ODD_ROWS = BOTTOM_ROW * 0b010101
MAX_THREAT_COUNT = 2
COUNT_RADIX = MAX_THREAT_COUNT + 1
# The inputs of every summary, in the order of `get_threat_index`.
THREAT_SUMMARIES = list(product(*[range(COUNT_RADIX), range(COUNT_RADIX), range(2)] * 2))


@kernel
def get_threat_index(first_threats: int, second_threats: int) -> int:
    """Return the index in THREAT_SUMMARIES for the threats of the first and the second player."""
    index = 0
    # A threat directly above an opposing one does not count.
    for threats in (first_threats & ~(second_threats << 1), second_threats & ~(first_threats << 1)):
        index = COUNT_RADIX * index + min(count_cells(threats & ODD_ROWS), MAX_THREAT_COUNT)
        index = COUNT_RADIX * index + min(count_cells(threats & ~ODD_ROWS), MAX_THREAT_COUNT)
        index = 2 * index + ((threats & (threats << 1)) != 0)
    return index
