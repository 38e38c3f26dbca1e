"""The verdict's error rates, on real results of the xor preset."""

import random

import pytest

from evolution.engine.budget import Budget
from evolution.engine.evolution import Evolution
from evolution.runs.registry import get_preset
from evolution.web.comparison import choose_budget, compute_group_results
from evolution.web.comparison.history import RunHistory
from tests.support.records import add_generations, make_run

pytestmark = pytest.mark.django_db

POOL_SIZE = 60
DRAW_COUNT = 400


def evolve_xor(seed, max_generations, **overrides):
    preset = get_preset("xor")
    evolution = Evolution(preset, preset.resolve(overrides), seed)
    stats = {result.stats.number: result.stats for result in evolution.run(Budget(max_generations))}
    run = add_generations(
        make_run(overrides, seed=seed, solved=evolution.is_solved),
        stats,
        strength=lambda number: stats[number].strength,
        evaluations=lambda number: stats[number].evaluations,
    )
    return RunHistory(run, "evaluations", "strength")


def get_verdicts(samples):
    budget = choose_budget([history for sample in samples for history in sample])
    return [result.difference.verdict for result in compute_group_results(samples, budget)[1:]]


@pytest.mark.parametrize(
    ("max_generations", "solved_counts"),
    [(1, range(1)), (8, range(5, POOL_SIZE - 5)), (300, [POOL_SIZE])],
    ids=["none solved", "some solved", "all solved"],
)
def test_at_most_5_percent_of_comparisons_without_effect_have_a_verdict(
    max_generations, solved_counts
):
    pool = [evolve_xor(seed, max_generations) for seed in range(POOL_SIZE)]
    assert sum(history.run.solved for history in pool) in solved_counts
    rng = random.Random(0)
    for seed_count, group_count in [(2, 2), (3, 2), (5, 2), (2, 4), (3, 4), (5, 4), (10, 4)]:
        false_positive_count = 0
        for _ in range(DRAW_COUNT):
            drawn = rng.sample(pool, seed_count * group_count)
            verdicts = get_verdicts([drawn[index::group_count] for index in range(group_count)])
            false_positive_count += "stronger" in verdicts or "weaker" in verdicts
        assert false_positive_count <= DRAW_COUNT / 20, (seed_count, group_count)


def test_disabling_node_mutation_is_detected():
    """Without a hidden neuron, no network computes XOR."""
    baseline = [evolve_xor(seed, 40) for seed in range(20)]
    without_nodes = [evolve_xor(seed, 40, add_node=0) for seed in range(20)]
    rng = random.Random(0)
    draws = [[rng.sample(baseline, 5), rng.sample(without_nodes, 5)] for _ in range(100)]
    assert sum(get_verdicts(samples) == ["weaker"] for samples in draws) >= 80
    assert get_verdicts([without_nodes[:5], baseline[:5]]) == ["stronger"]
    assert get_verdicts([without_nodes[:3], baseline[:3]]) == ["too few seeds"]
