"""A player's share of the points against reference searches that have a constant evaluation."""

from functools import partial

import numpy as np

from evolution.engine import random
from evolution.engine.arrays import Float64Array, IntArray
from evolution.engine.confidence import compute_margin
from evolution.engine.errors import InputError
from evolution.engine.task import Assessment, EvaluationConfig, MapFunction
from games.connect4.evaluation import create_constant_table
from games.connect4.lines import Int32Array
from games.connect4.simulation import play_games

REFERENCE_DEPTHS = (4, 6)
# Both sides of one opening against each reference.
MIN_GAMES = 2 * len(REFERENCE_DEPTHS)
MAX_GAMES = 1_000_000
# From this depth, one game is enough work for an item of the map function.
MIN_UNBATCHED_DEPTH = 8
GAMES_PER_BATCH = 24


def assess_table(
    table: Int32Array, config: EvaluationConfig, map_function: MapFunction
) -> Assessment:
    """Assess a search of `config.depth` over an evaluation table. A draw is half a point."""
    if not MIN_GAMES <= config.games <= MAX_GAMES:
        raise InputError(f"games must be from {MIN_GAMES} to {MAX_GAMES:,}, got {config.games:,}.")
    key = random.derive_key(config.seed, "choosing" if config.is_validation else "reporting")
    indices = range(config.games)
    batch_size = GAMES_PER_BATCH if config.depth < MIN_UNBATCHED_DEPTH else 1
    batches = [indices[start : start + batch_size] for start in indices[::batch_size]]
    points = np.concatenate(map_function(partial(_play_batch, table, config.depth, key), batches))

    score = float(points.mean())
    margin = compute_margin(points)
    metrics = {"points": score, "games": config.games, "depth": config.depth}
    references = _get_reference_indices(indices)
    for index, depth in enumerate(REFERENCE_DEPTHS):
        metrics[f"points_against_depth_{depth}"] = float(points[references == index].mean())
    summary = (
        f"At depth {config.depth}, takes {score:.1%} ± {margin:.1%} of the points "
        f"in {config.games:,} games against searches without a network"
    )
    interval = 100 * max(score - margin, 0), 100 * min(score + margin, 1)
    return Assessment(100 * score, summary, metrics=metrics, interval=interval)


def _get_reference_indices(game_indices: range) -> IntArray:
    return np.array([game // 2 % len(REFERENCE_DEPTHS) for game in game_indices])


def _play_batch(table: Int32Array, depth: int, key: np.uint64, game_indices: range) -> Float64Array:
    """Return the player's points. It moves first in even games, and a pair shares its opening."""
    tables = np.stack([table, *(create_constant_table() for _ in REFERENCE_DEPTHS)])
    sides = np.array(game_indices) % 2
    opponents = 1 + _get_reference_indices(game_indices)
    pairings = np.column_stack([opponents * sides, opponents * (1 - sides)])
    opening_keys = np.array([random.draw_bits(key, game // 2) for game in game_indices], np.uint64)
    results, _ = play_games(tables, np.array([depth, *REFERENCE_DEPTHS]), pairings, opening_keys)
    return np.where(sides, (1 - results) / 2, (1 + results) / 2)
