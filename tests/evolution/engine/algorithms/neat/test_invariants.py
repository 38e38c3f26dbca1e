"""What holds in every generation, whatever the settings."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from evolution.engine.network import from_document, to_document
from tests.evolution.engine.support import (
    compute_random_fitness,
    compute_regression_fitness,
    get_genes,
    make_evolution,
)

rate = st.sampled_from([0, 0.3, 1])
any_settings = st.fixed_dictionaries(
    {
        "population": st.integers(2, 24),
        "target_species": st.integers(1, 12),
        "initial_threshold": st.sampled_from([1e-4, 1, 100]),
        "initial_connections": rate,
        "initial_hidden": st.integers(0, 2),
        "max_stagnation": st.integers(0, 3),
        "spared_species": st.integers(0, 1),
        "stagnation_measure": st.sampled_from(["best", "mean"]),
        "selection_pressure": st.sampled_from([0, 1, 20]),
        "new_neuron_inputs": st.sampled_from([0, 1, 3]),
        "max_neurons": st.integers(2, 6),
        "max_links": st.integers(16, 24),
        "refine_after": st.sampled_from([0, 4]),
        "refine_for": st.just(2),
        "transfers": st.just("sigmoid,step,gaussian,saturated"),
        **dict.fromkeys(["add_node", "add_connection", "delete_node", "delete_connection"], rate),
        **dict.fromkeys(["toggle_connection", "recurrent", "crossover", "mutate_steepness"], rate),
    }
)


def assert_valid(network, limits):
    # Reading sorts the genes, and refuses cycles, dangling links and repeats.
    assert get_genes(from_document(to_document(network))) == get_genes(network)
    assert network.hidden_count <= limits.max_neurons
    assert len(network.links) <= limits.max_links
    assert (abs(network.links["weight"]) <= limits.max_weight).all()
    between = network.links[network.links["source"] != network.links["target"]]
    hidden = set(network.nodes["id"][2:])
    assert hidden <= set(between["source"]) & set(between["target"])


@settings(max_examples=60)
@given(any_settings, st.integers(0, 10**6))
def test_every_generation_has_exact_size_and_valid_genomes(overrides, seed):
    evolution = make_evolution(compute_random_fitness, seed, **overrides)
    link_by_innovation, active, extinct = {}, set(), set()
    for _ in range(14):
        stats = evolution.advance().stats
        networks = evolution.preset.task.generations[-1]
        sizes = dict(stats.species_sizes)
        assert len(networks) == sum(sizes.values()) == overrides["population"]
        extinct, active = extinct | active - set(sizes), set(sizes)
        assert not extinct & active
        for network in networks:
            assert_valid(network, evolution.settings)

        innovation_by_link = {}
        for number, source, target, _, _, recurrent in networks.genes.links.tolist():
            link = (source, target, recurrent)
            assert link_by_innovation.setdefault(number, link) == link
            assert innovation_by_link.setdefault(link, number) == number


@settings(max_examples=40)
@given(any_settings, st.integers(0, 10**6))
def test_best_fitness_never_decreases(overrides, seed):
    evolution = make_evolution(compute_regression_fitness, seed, **overrides)
    best = [evolution.advance().stats.best_fitness for _ in range(14)]
    assert best == sorted(best)


def test_splitting_the_same_link_gives_the_same_innovation_numbers():
    evolution = make_evolution(population=200, add_node=1, add_connection=0, delete_connection=0)
    evolution.advance()
    evolution.advance()
    children = evolution.preset.task.generations[-1].genes
    assert len(np.unique(children.nodes["id"])) == 2 + 6
    assert len(np.unique(children.links["innovation"])) == 6 + 2 * 6
