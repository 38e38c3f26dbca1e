"""Checks and prints the tables of docs/tictactoe.md. Generation budgets make them reproducible."""

from statistics import median

import numpy as np
import pytest

from tests.support.experiments import create_evolution, run_to_end
from tests.support.tictactoe import AFTERSTATE_PRESET, LANGHOFF_PRESET

TUNED_RATES = {
    "add_node": 0.1,
    "add_connection": 1,
    "delete_node": 0.005,
    "mutate_weight": 0.05,
    "weight_step": 0.2,
    "max_neurons": 100,
    "max_links": 600,
}
LANGHOFF_POPULATION = {"population": LANGHOFF_PRESET.settings.population}
TUNED_SEARCH = AFTERSTATE_PRESET.settings.model_dump() | LANGHOFF_POPULATION
ABLATIONS = {
    "as published": (LANGHOFF_PRESET, {}),
    "our search settings": (LANGHOFF_PRESET, TUNED_SEARCH),
    "graded fitness": (LANGHOFF_PRESET, {"fitness": "graded"}),
    "both": (LANGHOFF_PRESET, TUNED_SEARCH | {"fitness": "graded"}),
    "both, afterstate values": (AFTERSTATE_PRESET, LANGHOFF_POPULATION),
}
# Each variant's overrides, and the number of seeds that solve the task.
VARIANTS = [
    ({}, 20),
    ({"risk_weight": 0, "margin_weight": 0, "loss_weight": 0.01}, 14),
    ({"risk_weight": 0}, 18),
    ({"margin_weight": 0}, 6),
    ({"new_neuron_inputs": 0}, 15),
    ({"step_range": 1}, 9),
    ({"refine_after": 0}, 20),
    ({"link_cost": 0}, 19),
    ({"transfers": "sigmoid"}, 8),
    ({"transfers": "softsign"}, 12),
    ({"transfers": "hat"}, 14),
    ({"transfers": "relu"}, 16),
    ({"transfers": "abs"}, 18),
    ({"transfers": "square"}, 20),
]
# Another processor type rounds differently, which amounts to other seeds.
SOLVED_COUNT_TOLERANCE = 4
VARIANT_SEEDS, VARIANT_GENERATIONS = range(3001, 3021), 600


def collect_champion_metrics(preset, overrides, seeds, generations):
    """Return each metric's name with its values, one for each seed's champion."""
    rows = []
    for seed in seeds:
        result, champion = run_to_end(create_evolution(preset, seed, **overrides), generations)
        network, assessment = champion.individual.network, champion.assessment
        rows.append(
            assessment.metrics
            | {
                "not lost, %": round(assessment.score, 1),
                # An unsolved seed counts as generations + 1.
                "generations": result.stats.number if result.solved else generations + 1,
                "neurons": network.hidden_count,
                "links": network.link_count,
                "mean neurons at the end": round(result.stats.mean_neurons),
            }
        )
    return {name: [row[name] for row in rows] for name in rows[0]}


@pytest.mark.parametrize("overrides", [{}, TUNED_RATES], ids=["published", "tuned"])
def test_langhoff_preset_is_unsolved_after_5000_generations(overrides):
    metrics = collect_champion_metrics(LANGHOFF_PRESET, overrides, (1, 2, 3), 5000)
    print(f"\n{overrides}: {metrics}")
    assert all(65 < score < 85 for score in metrics["not lost, %"])


@pytest.mark.parametrize("name", ABLATIONS)
def test_only_afterstate_values_exceed_90_percent(name):
    preset, overrides = ABLATIONS[name]
    metrics = collect_champion_metrics(preset, overrides, (1, 2, 3), 1000)
    print(f"\n{name}: {metrics}")
    assert (median(metrics["not lost, %"]) > 90) == (preset is AFTERSTATE_PRESET)


@pytest.mark.parametrize(("overrides", "expected_solved_count"), VARIANTS, ids=str)
def test_single_setting_ablation(overrides, expected_solved_count):
    metrics = collect_champion_metrics(
        AFTERSTATE_PRESET, overrides, VARIANT_SEEDS, VARIANT_GENERATIONS
    )
    solved_count = metrics["games_lost"].count(0)
    quartiles = np.percentile(metrics["generations"], [25, 50, 75], method="higher")
    medians = {name: median(metrics[name]) for name in ("wrong_positions", "neurons", "links")}
    print(
        f"\n{overrides}: {solved_count} of {len(VARIANT_SEEDS)} solved,"
        f" quartiles of generations {quartiles}, {medians}"
    )
    assert abs(solved_count - expected_solved_count) <= SOLVED_COUNT_TOLERANCE
