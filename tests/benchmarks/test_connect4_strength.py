"""How strong Connect Four's master is, and how much a run of `connect4` improves."""

from statistics import mean, quantiles

import bitbully

from games.players import load_player
from tests.support.arena import get_bundled_path
from tests.support.connect4 import (
    TimedPolicy,
    create_constant_policy,
    create_match_policy,
    create_mcts_policy,
    play_match,
)
from tests.support.evolving import run_evolve_command

DEPTH = 10
# No network was selected on the openings or the opponents of this seed.
SEED = 2001


def load_policy(path=None):
    player = load_player(path or get_bundled_path("connect4", "master"), DEPTH)
    player.move("")
    return TimedPolicy(create_match_policy(player, SEED))


def measure_points(policy, opponent, game_count=200):
    points = play_match(policy, opponent, SEED, game_count)
    print(f"\n{mean(points):.1%}: won, drew, lost {[points.count(value) for value in (1, 0.5, 0)]}")
    return mean(points)


def test_master_against_mcts():
    master = load_policy()
    points = measure_points(master, create_mcts_policy(SEED))
    percentiles = quantiles(master.milliseconds, n=100)
    print(f"A move: median {percentiles[49]:.1f} ms, 95th percentile {percentiles[94]:.1f} ms")
    assert percentiles[94] <= 100
    assert points >= 0.92


def test_master_against_the_same_search_with_a_constant_evaluation():
    assert measure_points(load_policy(), create_constant_policy(DEPTH, SEED)) >= 0.8


def test_master_keeps_the_value_of_a_position():
    master, solver, is_kept = load_policy(), bitbully.BitBully(opening_book="default"), []
    measure_points(master, create_mcts_policy(SEED), game_count=60)
    for moves, column in master.decisions:
        scores = solver.score_all_moves(bitbully.Board(moves))
        values = {move: (score > 0) - (score < 0) for move, score in scores.items()}
        is_decisive = len(set(values.values())) > 1
        is_kept.append((is_decisive, values[column] == max(values.values())))
    decisive = [kept for is_decisive, kept in is_kept if is_decisive]
    print(
        f"Keeps the value in {mean(kept for _, kept in is_kept):.1%} of {len(is_kept)} positions,"
    )
    print(f"and in {mean(decisive):.1%} of the {len(decisive)} in which a move can lose it")
    assert mean(decisive) >= 0.8


def test_ten_minute_champion_beats_the_first_minute_champion(tmp_path):
    early, late = tmp_path / "early.json", tmp_path / "late.json"
    run_evolve_command(tmp_path, "connect4", "--seed", SEED, "--seconds", 60, "--save", early)
    run_evolve_command(tmp_path, "--resume", 1, "--seconds", 600, "--save", late)
    assert measure_points(load_policy(late), load_policy(early)) >= 0.65
