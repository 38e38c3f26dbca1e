import json

import numpy as np
import pytest

from evolution.engine import InputError
from tests.evolution.engine.support import (
    compute_random_fitness,
    compute_regression_fitness,
    get_genes,
    make_evolution,
    run_generations,
)


def compute_constant_fitness(networks):
    return np.zeros(len(networks))


def get_species_by_generation(evolution, count):
    return [set(dict(evolution.advance().stats.species_sizes)) for _ in range(count)]


@pytest.mark.parametrize("threshold", [0.01, 20])
def test_threshold_finds_the_target_number_of_species(threshold):
    history = get_species_by_generation(
        make_evolution(target_species=8, initial_threshold=threshold), 150
    )
    assert np.mean([len(species) for species in history[75:]]) == pytest.approx(8, abs=1)


def test_total_stagnation_creates_new_species():
    history = get_species_by_generation(
        make_evolution(compute_constant_fitness, max_stagnation=3, spared_species=0), 5
    )
    assert history[0] & history[3]
    assert history[4]
    assert not history[0] & history[4]


def test_first_species_survives_without_max_stagnation():
    assert (
        1
        in get_species_by_generation(
            make_evolution(compute_constant_fitness, max_stagnation=0, spared_species=0), 40
        )[-1]
    )


@pytest.mark.parametrize("scale", [lambda f: f * 1e300, lambda f: f * 1e-300, lambda f: f - 1e3])
def test_scale_of_fitness_does_not_matter(scale):
    plain = run_generations(make_evolution(population=30), 8)[-1]
    evolution = make_evolution(
        lambda networks: scale(compute_regression_fitness(networks)), population=30
    )
    assert list(map(get_genes, run_generations(evolution, 8)[-1])) == list(map(get_genes, plain))
    assert evolution.advance().stats.fitness_std > 0


@pytest.mark.parametrize("refine_after", [0, 2])
@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
def test_non_finite_fitness_ranks_last_and_is_excluded_from_stats(bad, refine_after):
    def fitness(networks):
        return np.where(np.arange(len(networks)) == 3, -5.0, bad)

    evolution = make_evolution(fitness, population=10, refine_after=refine_after)
    for _ in range(4):
        stats = evolution.advance().stats
        assert (stats.best_fitness, stats.mean_fitness, stats.fitness_std) == (-5, -5, 0)
    *_, parents, children = evolution.preset.task.generations
    assert get_genes(children[0]) == get_genes(parents[3])


def test_run_continues_without_finite_fitness():
    evolution = make_evolution(
        lambda networks: np.full(len(networks), np.nan), stagnation_measure="mean"
    )
    stats = [evolution.advance().stats for _ in range(20)]
    assert stats[-1].best_fitness is None
    assert json.dumps(stats, allow_nan=False)


def test_constant_fitness_causes_no_bloat():
    def get_mean_size(fitness):
        evolution = make_evolution(fitness, add_node=0.3, max_stagnation=0)
        return run_generations(evolution, 100)[-1].count_links().mean()

    assert get_mean_size(compute_constant_fitness) < 6 < get_mean_size(compute_random_fitness)


def test_refinement_improves_weights_and_preserves_topology():
    evolution = make_evolution(population=40, refine_after=2, refine_step=0.3)
    *_, shaped, _ = run_generations(evolution, 3)
    refined = run_generations(evolution, 120)[-1]
    assert (
        compute_regression_fitness(shaped).max()
        < -0.01
        < -1e-6
        < compute_regression_fitness(refined).max()
    )
    fittest = shaped[compute_regression_fitness(shaped).argmax()]
    assert all(np.array_equal(n.links["innovation"], fittest.links["innovation"]) for n in refined)


@pytest.mark.parametrize(
    ("overrides", "cause"),
    [
        ({"population": 1}, "population"),
        ({"add_node": "nan"}, "add_node"),
        ({"add_nodes": 0.1}, "no setting 'add_nodes'"),
        ({"transfers": "cosine"}, "transfers: choose"),
        ({"initial_hidden": 5, "max_neurons": 4}, "above max_neurons"),
        ({"max_links": 5}, "max_links=5 is less than the initial link count 6"),
    ],
)
def test_invalid_setting_error_names_the_cause(overrides, cause):
    with pytest.raises(InputError, match=cause):
        make_evolution(**overrides)
