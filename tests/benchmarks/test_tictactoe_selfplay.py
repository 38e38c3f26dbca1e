"""Prints the self-play results of docs/tictactoe.md, and asserts its claims."""

import time
from dataclasses import replace
from statistics import median

import pytest

from games.players import create_player
from games.tictactoe.selfplay import TicTacToeSelfPlayTask
from games.tictactoe.task import LANGHOFF_TASK
from tests.support.experiments import create_evolution, run_to_end
from tests.support.tictactoe import SELFPLAY_PRESET, count_winners

# No setting was tuned on these seeds.
SEEDS = range(4001, 4021)
MAX_CPU_SECONDS = 30

ABLATION_SEEDS, ABLATION_GENERATIONS = SEEDS[:5], 300
# Each reverts a choice to Langhoff's: (overrides, the documented number of solved seeds).
ABLATIONS = {
    "none": ({}, 5),
    "no hall of fame": ({"population_opponents": 8, "hall_of_fame_opponents": 0}, 5),
    "best move": ({"temperature": 0}, 3),
    "empty board": ({"start_positions": "empty"}, 1),
    "empty board and best move": ({"start_positions": "empty", "temperature": 0}, 1),
}


def test_every_seed_becomes_unbeatable_in_time():
    create_evolution(SELFPLAY_PRESET).warm_up()
    rows = []
    for seed in SEEDS:
        start = time.process_time()
        result, champion = run_to_end(create_evolution(SELFPLAY_PRESET, seed))
        cpu_seconds, network = time.process_time() - start, champion.individual.network
        move = create_player(network).move
        rows.append(
            {
                "games_lost": count_winners(move, "X")["O"] + count_winners(move, "O")["X"],
                "cpu_seconds": round(cpu_seconds, 2),
                "generations": result.stats.number,
                "neurons": network.hidden_count,
                "links": network.link_count,
            }
        )
        print(f"seed {seed}: {rows[-1]}")

    for name in rows[0]:
        values = [row[name] for row in rows]
        print(f"{name}: median {median(values):.4g}, maximum {max(values):.4g}")
    assert [row["games_lost"] for row in rows] == [0] * len(SEEDS)
    assert max(row["cpu_seconds"] for row in rows) <= MAX_CPU_SECONDS


@pytest.mark.parametrize("name", ABLATIONS)
def test_ablation_solves_the_documented_number_of_seeds(name):
    overrides, expected_count = ABLATIONS[name]
    solved_count = 0
    for seed in ABLATION_SEEDS:
        evolution = create_evolution(SELFPLAY_PRESET, seed, **overrides)
        stats = run_to_end(evolution, ABLATION_GENERATIONS)[0].stats
        solved_count += evolution.is_solved
        print(f"{name}, seed {seed}: {stats.strength:.1f}% not lost, generation {stats.number}")
    # Rounding differs between processors, and can change the outcome of a seed.
    assert solved_count == pytest.approx(expected_count, abs=1)


def test_nine_outputs_stay_far_from_unbeatable():
    preset = replace(SELFPLAY_PRESET, task=TicTacToeSelfPlayTask(LANGHOFF_TASK))
    stats = run_to_end(create_evolution(preset, SEEDS[0]), ABLATION_GENERATIONS)[0].stats
    print(f"nine outputs, seed {SEEDS[0]}: {stats.strength:.1f}% not lost")
    assert stats.strength < 90
