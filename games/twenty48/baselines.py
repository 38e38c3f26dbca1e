"""Baseline policies that are ranked beside the champions."""

from collections.abc import Callable
from functools import partial

import numpy as np

from evolution.engine.jit import kernel
from evolution.engine.random import draw_bits
from evolution.engine.task import TEST_SET, Assessment, serial_map
from games.twenty48.assessment import assess_player
from games.twenty48.bitboard import (
    LINE_MASK,
    Bits,
    SlideTable,
    compute_afterstates,
    get_line,
    get_slide_table,
)
from games.twenty48.simulation import GameBatch, apply_move, reset_games, select_move


@kernel
def _play_baseline_games(greedy: bool, table: SlideTable, games: GameBatch) -> None:
    """Play uniformly at random or, if `greedy`, for the most points with random tie-breaking."""
    for game in range(reset_games(games)):
        is_active = True
        while is_active:
            afterstates, points = compute_afterstates(games.boards[game], table)
            random_bits = draw_bits(~games.keys[game], games.moves[game])
            vertical, horizontal = points[0] * greedy, points[1] * greedy
            values = (
                vertical + _extract_uniform(random_bits, 0),
                vertical + _extract_uniform(random_bits, 1),
                horizontal + _extract_uniform(random_bits, 2),
                horizontal + _extract_uniform(random_bits, 3),
            )
            move = select_move(games.boards[game], afterstates, values)
            is_active = apply_move(games, game, move, afterstates, points)


@kernel
def _extract_uniform(random_bits: Bits, index: int) -> float:
    return float(np.float64(get_line(random_bits, index)) / LINE_MASK)


def _assess_baseline(greedy: bool) -> Assessment:
    return assess_player(
        partial(_play_baseline_games, greedy, get_slide_table()), TEST_SET, serial_map
    )


BASELINES: dict[str, Callable[[], Assessment]] = {
    "Random moves": partial(_assess_baseline, greedy=False),
    "Most points now": partial(_assess_baseline, greedy=True),
}
