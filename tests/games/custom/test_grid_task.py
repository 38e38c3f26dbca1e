"""The search and the self-play task, with the rules in this process."""

import numpy as np
import pytest

from evolution.engine.budget import Budget
from evolution.engine.evolution import Evolution
from evolution.engine.task import EvaluationConfig, serial_map
from games.custom.search import compute_action_values, expand_tree
from tests.support.own_game import create_linear_network, execute_source, format_game_source

PERFECT_WEIGHTS = [*range(6), *range(0, -6, -1)]


@pytest.fixture(scope="module")
def preset():
    return execute_source(format_game_source())


def compute_values(task, state, depth, weights):
    network = weights and create_linear_network(task.signature, weights)
    return compute_action_values(expand_tree(task.get_rules(), state, depth), network, task.spec)


def test_values_are_minimax_values_for_the_player_to_move(preset):
    # O takes a cell, and X the highest remaining one. X's sum less O's is then 6, 5 or 3.
    values = compute_values(preset.task, "XO...X", 2, PERFECT_WEIGHTS)
    assert values == pytest.approx({2: -6 / 7, 3: -5 / 6, 4: -3 / 4})


def test_seen_endings_outweigh_every_network_value(preset):
    values = compute_values(preset.task, ".XOXO.", 2, None)
    assert values == {0: -2.0, 5: 2.0}


def test_non_finite_outputs_count_as_zero(preset):
    assert set(compute_values(preset.task, "......", 1, [np.inf] * 12).values()) == {0}


def test_assessment_separates_good_from_bad_networks(preset):
    task, config = preset.task, EvaluationConfig(games=80, depth=2)
    good, bad = (
        task.assess(create_linear_network(task.signature, sign * np.array(PERFECT_WEIGHTS)), config)
        for sign in (1, -1)
    )
    assert good.metrics["beats_random"] > 0.7 > 0.3 > bad.metrics["beats_random"]
    assert bad.interval[1] < 50 < good.interval[0]
    assert good.summary.startswith("At depth 2, wins")


@pytest.mark.parametrize("algorithm", ["es", "neat"])
def test_same_seed_gives_the_same_run(preset, algorithm):
    preset = preset.with_algorithm(algorithm)

    def evolve_game():
        evolution = Evolution(preset, preset.resolve({"opening_moves": 1}), 1, None)
        results = evolution.run(Budget(generations=3), lambda check: serial_map)
        return [(result.stats.mean_fitness, result.stats.strength) for result in results]

    assert len(first := evolve_game()) == 3
    assert evolve_game() == first


@pytest.mark.parametrize(
    ("symmetry", "valued_cells"), [("none", [0]), ("mirror", [0, 2]), ("all", [0, 2, 3, 5])]
)
def test_symmetric_boards_have_equal_values(symmetry, valued_cells):
    source = format_game_source(arguments=f"rows=2, columns=3, symmetry={symmetry!r}")
    values = compute_values(execute_source(source).task, "......", 1, [1])
    assert [cell for cell, value in values.items() if value] == valued_cells
    assert len({values[cell] for cell in valued_cells}) == 1
