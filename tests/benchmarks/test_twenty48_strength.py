"""Mean scores of the 2048 presets on untuned seeds, and of the bundled champions."""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from statistics import median

import pytest

from evolution.engine import load_network
from evolution.engine.task import EvaluationConfig
from games.players import load_player
from games.twenty48 import rules
from games.twenty48.player import TASKS
from games.twenty48.task import AFTERSTATE_TASK, DEEP_TASK
from tests.support.evolving import run_evolve_command

SEEDS = (2001, 2002, 2003)
MASTER_PATH = "games/champions/2048-master.json"
GRANDMASTER_PATH = "games/champions/2048-grandmaster.json"


def evolve_and_assess(seconds, data_directory, *arguments):
    path = data_directory / "champion.json"
    result = run_evolve_command(data_directory, *arguments, "--seconds", seconds, "--save", path)
    champion = load_network(path)
    assessment = TASKS[champion.signature.task].assess(champion)
    print(
        f"\nrun {result['run']} after {seconds} s: {assessment.summary};",
        f"{result['generations']} generations, {champion.hidden_count} hidden,",
        f"{champion.link_count} links, {result['megabytes']:.0f} MB",
    )
    return assessment.score


def test_score_after_one_and_ten_minutes(tmp_path):
    early_scores = [evolve_and_assess(60, tmp_path, "2048", "--seed", seed) for seed in SEEDS]
    final_scores = [
        evolve_and_assess(600, tmp_path, "--resume", run) for run, _ in enumerate(SEEDS, 1)
    ]
    assert median(early_scores) >= 22_000
    assert median(final_scores) >= 32_000


def test_deep_preset_is_no_weaker_after_ten_minutes(tmp_path):
    deep_score, additive_score = (
        median(evolve_and_assess(600, tmp_path, preset, "--seed", seed) for seed in SEEDS)
        for preset in ("2048-deep", "2048")
    )
    assert deep_score >= additive_score


@pytest.mark.parametrize(("depth", "min_score"), [(1, 40_000), (2, 40_000), (3, 100_000)])
def test_master_score_at_depth(depth, min_score):
    with ThreadPoolExecutor() as pool:
        assessment = AFTERSTATE_TASK.assess(
            load_network(MASTER_PATH),
            EvaluationConfig(depth=depth),
            lambda *arguments: list(pool.map(*arguments)),
        )
    print(f"\n{assessment.summary}\n{assessment.metrics}")
    assert assessment.score >= min_score
    assert depth < 3 or assessment.metrics["reached_2048"] >= 0.99


@pytest.mark.parametrize(
    ("depth", "game_count", "min_score"), [(1, 1000, 80_000), (5, 100, 200_000)]
)
def test_grandmaster_score_at_depth(depth, game_count, min_score):
    network = load_network(GRANDMASTER_PATH)
    DEEP_TASK.assess(network, EvaluationConfig(games=2, depth=2))
    start = time.process_time()
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        assessment = DEEP_TASK.assess(
            network,
            EvaluationConfig(games=game_count, depth=depth),
            lambda *arguments: list(pool.map(*arguments)),
        )
    print(f"\n{assessment.summary}\n{assessment.metrics}\n{time.process_time() - start:.0f} CPU s")
    assert assessment.score >= min_score


def test_move_time_at_depth_3():
    player, times = load_player(MASTER_PATH, depth=3), []
    player.move((2, 2, *[0] * 14))
    board, _, _ = rules.add_tile(rules.EMPTY_BOARD, 0)
    while rules.legal_actions(board):
        start = time.perf_counter()
        move = player.move(board)
        times.append(1000 * (time.perf_counter() - start))
        draw = hash((len(times), *board)) % 2**64
        board, _, _ = rules.add_tile(rules.slide_board(board, move).board, draw)
    print(f"\n{len(times)} moves: median {median(times):.2f} ms, longest {max(times):.2f} ms")
    assert median(times) < 5
