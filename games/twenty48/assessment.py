"""A player's mean score, confidence interval and tile rates over a fixed sample of games."""

from collections.abc import Callable
from functools import partial

import numpy as np

from evolution.engine import random
from evolution.engine.confidence import compute_margin
from evolution.engine.errors import InputError
from evolution.engine.task import Assessment, EvaluationConfig, MapFunction
from games.twenty48.bitboard import Bits, get_max_ranks
from games.twenty48.rules import RANKS, TILES, WINNING_TILE
from games.twenty48.simulation import GameBatch, create_games

PlayFunction = Callable[[GameBatch], None]

MAX_GAMES = 1_000_000
GAMES_PER_BATCH = 250
MIN_REPORTED_TILE = 512


def assess_player(
    play: PlayFunction, sample: EvaluationConfig, map_function: MapFunction
) -> Assessment:
    """Assess `play`, which plays a batch to the end in place, on the games of `sample`."""
    if not 2 <= sample.games <= MAX_GAMES:
        raise InputError(f"games must be from 2 to {MAX_GAMES:,}, got {sample.games:,}.")
    key = random.derive_key(sample.seed, "choosing" if sample.is_validation else "reporting")
    game_indices, batch_size = range(sample.games), GAMES_PER_BATCH if sample.depth == 1 else 1
    batches = map_function(
        partial(_play_batch, play, key),
        [game_indices[start : start + batch_size] for start in game_indices[::batch_size]],
    )
    scores = np.concatenate([batch.scores for batch in batches])
    boards = np.concatenate([batch.boards for batch in batches])
    max_ranks = get_max_ranks(boards)

    mean = float(scores.mean())
    margin = compute_margin(scores)
    metrics = {"mean_score": mean, "games": sample.games, "depth": sample.depth}
    min_rank = min(RANKS[MIN_REPORTED_TILE], int(max_ranks.min()))
    for rank in range(min_rank, max(RANKS[WINNING_TILE], int(max_ranks.max())) + 1):
        metrics[f"reached_{TILES[rank]}"] = float((max_ranks >= rank).mean())
    summary = f"Mean {mean:,.0f} ± {margin:,.0f}"
    summary += f"; reaches {WINNING_TILE} in {metrics[f'reached_{WINNING_TILE}']:.1%}"
    summary += f" of {sample.games:,} games"
    if sample.depth > 1:
        summary += f", looking ahead at depth {sample.depth}"
    return Assessment(mean, summary, metrics=metrics, interval=(mean - margin, mean + margin))


def _play_batch(play: PlayFunction, key: Bits, game_indices: range) -> GameBatch:
    games = create_games(key, game_indices)
    play(games)
    return games
