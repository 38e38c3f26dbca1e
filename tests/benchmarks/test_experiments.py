"""Checks and prints the tables of docs/experiments.md. No preset was tuned on these seeds."""

import time
from dataclasses import replace
from statistics import mean, median, stdev

import pytest

from evolution.engine.evolution import Evolution
from tests.support.experiments import PRESETS, create_evolution, run_to_end

FIRST_SEED = 1001
ALPHABET_GENERATIONS = 1200
ALPHABET_BIT_COUNT = 156


def run_seeds(preset, seed_count, generations=None, **overrides):
    """Print the evaluation counts, and return (each seed's last result, each seed's champion)."""
    create_evolution(preset, **overrides).warm_up()
    runs, seconds = [], []
    for seed in range(FIRST_SEED, FIRST_SEED + seed_count):
        start = time.process_time()
        runs.append(run_to_end(create_evolution(preset, seed, **overrides), generations))
        seconds.append(time.process_time() - start)
    results, champions = zip(*runs, strict=True)
    counts = [result.stats.evaluations for result in results]
    print(
        f"\n{preset.name} {overrides or ''}: {count_solved(results)} of {seed_count} solved;"
        f" evaluations mean {mean(counts):,.0f} ± {stdev(counts):,.0f},"
        f" median {median(counts):,.0f}, max {max(counts):,};"
        f" score {mean(each.assessment.score for each in champions):,.1f};"
        f" hidden neurons {mean(each.individual.network.hidden_count for each in champions):.1f};"
        f" CPU seconds mean {mean(seconds):.2f}, max {max(seconds):.2f}"
    )
    return results, champions


def count_solved(results):
    return sum(result.solved for result in results)


def compute_mean_evaluations(results):
    return mean(result.stats.evaluations for result in results)


def build_pole_preset(name, initial_angle_degrees):
    print(f"\ninitial angle {initial_angle_degrees}°", end="")
    return replace(PRESETS[name], task=type(PRESETS[name].task)(initial_angle_degrees))


def test_xor_needs_fewer_evaluations_than_published():
    results, _ = run_seeds(PRESETS["xor"], 100)

    assert count_solved(results) == 100
    assert compute_mean_evaluations(results) <= 4755


@pytest.mark.parametrize("angle", [1, 4])
def test_double_pole_with_velocities(angle):
    results, _ = run_seeds(build_pole_preset("double-pole", angle), 100)

    assert count_solved(results) == 100
    assert compute_mean_evaluations(results) <= 3600


# The published mean, plus two standard errors at 4°, where the two means do not differ.
@pytest.mark.parametrize(("angle", "max_mean_evaluations"), [(1, 33_184), (4, 41_000)])
def test_double_pole_without_velocities(angle, max_mean_evaluations, monkeypatch):
    validated_seeds, validate_candidate = [], Evolution._validate_candidate

    def record_validation(evolution, *arguments):
        validated_seeds.append(evolution.seed)
        return validate_candidate(evolution, *arguments)

    monkeypatch.setattr(Evolution, "_validate_candidate", record_validation)
    results, champions = run_seeds(build_pole_preset("double-pole-no-velocities", angle), 50)

    assert count_solved(results) == 50
    start_count = mean(champion.assessment.metrics["starts_survived"] for champion in champions)
    validation_count = sum(seed >= FIRST_SEED for seed in validated_seeds) / len(results)
    print(f"starts survived {start_count:.0f}; validations per run {validation_count:.1f}")
    assert compute_mean_evaluations(results) <= max_mean_evaluations


def test_alphabet_is_solved():
    assert count_solved(run_seeds(PRESETS["alphabet"], 10)[0]) >= 9


@pytest.mark.parametrize(
    ("overrides", "is_mostly_solved"),
    [
        ({}, True),
        ({"refine_after": 0}, True),
        ({"transfers": "sigmoid"}, False),
        ({"transfers": "gaussian"}, True),
        ({"transfers": "sine"}, True),
    ],
    ids=str,
)
def test_alphabet_on_an_equal_budget(overrides, is_mostly_solved):
    results, _ = run_seeds(PRESETS["alphabet"], 10, ALPHABET_GENERATIONS, **overrides)

    assert (count_solved(results) > 5) == is_mostly_solved


@pytest.mark.parametrize("max_weight", [1, 2, 5])
def test_volna_search_leaves_the_alphabet_unsolved(max_weight):
    results, _ = run_seeds(PRESETS["alphabet-volna"], 5, max_weight=max_weight)
    print("generations", [result.stats.number for result in results])
    search_error = mean(ALPHABET_BIT_COUNT - result.stats.best_fitness for result in results)
    print(f"error on the search's own weight seed {search_error:.1f}")
    errors = {}
    curves_by_run = [result.stats.details["comparison"]["curves"] for result in results]
    for curves in zip(*curves_by_run, strict=True):
        name = curves[0]["name"]
        errors[name] = mean(curve["mean"][-1] for curve in curves)
        print(
            f"{name:18} error {errors[name]:.1f}"
            f" ± {mean(curve['spread'][-1] for curve in curves):.1f};"
            f" bits wrong {mean(curve['mean_wrong'] for curve in curves):.1f},"
            f" min {min(curve['fewest_wrong'] for curve in curves)}"
        )

    assert count_solved(results) == 0
    assert max(errors, key=errors.get) == "Step"


@pytest.mark.parametrize(
    ("name", "overrides", "expected_solved_count"),
    [
        ("iris-perceptron", {}, 20),
        *(("circles-backprop", {"hidden_layers": widths}, 0) for widths in ("0", "2")),
        *(("circles-backprop", {"hidden_layers": widths}, 20) for widths in ("3", "8", "8,4")),
        ("circles", {}, 20),
    ],
    ids=str,
)
def test_decision_boundaries(name, overrides, expected_solved_count):
    assert count_solved(run_seeds(PRESETS[name], 20, **overrides)[0]) == expected_solved_count
