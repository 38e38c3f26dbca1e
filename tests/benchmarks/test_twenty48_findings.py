"""Checks and prints the tables of docs/2048.md. Generation budgets make them reproducible."""

from statistics import median

import pytest

from games.twenty48.presets import PRESETS
from tests.support.experiments import create_evolution, run_to_end

PRESET_BY_NAME = {preset.name: preset for preset in PRESETS}
AFTERSTATE_PRESET, LANGHOFF_PRESET = PRESET_BY_NAME["2048"], PRESET_BY_NAME["2048-langhoff"]
SEEDS = (1, 2, 3)
TUNED_RATES = {
    "add_connection": 0.5,
    "replace_weight": 0.005,
    "weight_step": 0.15,
    "selection_pressure": 3,
    "max_stagnation": 0,
    "target_species": 4,
    "max_links": 200,
}
# Each ablation's preset, overrides and median score.
ABLATIONS = {
    "as published": (LANGHOFF_PRESET, {}, 3700),
    "his network, our search": (LANGHOFF_PRESET, AFTERSTATE_PRESET.settings.model_dump(), 3300),
    "our network, NEAT alone": (AFTERSTATE_PRESET, {"refine_after": 0}, 21_200),
    "ours": (AFTERSTATE_PRESET, {}, 33_200),
    "ours, sigmoid only": (AFTERSTATE_PRESET, {"transfers": "sigmoid"}, 27_900),
    "ours, relu only": (AFTERSTATE_PRESET, {"transfers": "relu"}, 33_700),
}
# Another processor type rounds differently, which amounts to other seeds.
SCORE_TOLERANCE = 0.15


def measure_median_score(title, preset, overrides, generations):
    scores = []
    for seed in SEEDS:
        _, champion = run_to_end(create_evolution(preset, seed, **overrides), generations)
        network = champion.individual.network
        size = f"{network.hidden_count} hidden, {network.link_count} links"
        print(f"\n{title}, seed {seed}: {champion.assessment.summary}; {size}", end="", flush=True)
        scores.append(champion.assessment.score)
    return median(scores)


@pytest.mark.parametrize("name", ABLATIONS)
def test_ablation_score(name):
    preset, overrides, expected_score = ABLATIONS[name]
    score = measure_median_score(name, preset, overrides, 200)
    assert score == pytest.approx(expected_score, rel=SCORE_TOLERANCE)


@pytest.mark.parametrize("overrides", [{}, TUNED_RATES], ids=["published", "tuned"])
def test_langhoff_preset_score_after_5000_generations(overrides):
    score = measure_median_score(
        "tuned" if overrides else "published", LANGHOFF_PRESET, overrides, 5000
    )
    assert score == pytest.approx(4100, rel=SCORE_TOLERANCE)
