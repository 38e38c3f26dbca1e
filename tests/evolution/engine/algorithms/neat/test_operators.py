import numpy as np
import pytest

from evolution.engine import random
from evolution.engine.algorithms.neat import NeatSettings
from evolution.engine.algorithms.neat.crossover import cross_links
from evolution.engine.algorithms.neat.params import build_params
from evolution.engine.algorithms.neat.speciation import compute_distance
from evolution.engine.network import TRANSFERS
from tests.evolution.engine.support import get_genes, make_evolution, make_network, run_generations

NO_MUTATION = dict.fromkeys(
    [
        *("add_node", "add_connection", "delete_node", "delete_connection", "toggle_connection"),
        *("mutate_weight", "mutate_transfer"),
    ],
    0,
)
FITTER = make_network([(1, 0, 3, 1), (2, 1, 3, 2), (4, 0, 4, 3)])
OTHER = make_network([(1, 0, 3, 2), (3, 2, 3, 5), (4, 0, 4, 0), (5, 1, 4, 1), (6, 2, 4, 1)])


def create_mutants(parent, **params):
    _, *children = run_generations(
        make_evolution(ancestor=parent, population=60, **NO_MUTATION | params), 1
    )[0]
    return children


def test_distance_weighs_excess_disjoint_and_weights():
    settings = NeatSettings(excess_coefficient=1, disjoint_coefficient=10, weight_coefficient=100)
    params, _ = build_params(settings)
    expected = 1 * 2 / 5 + 10 * 2 / 5 + 100 * (1 + 3) / 2
    assert compute_distance(FITTER.links, OTHER.links, params) == pytest.approx(expected)
    assert compute_distance(OTHER.links, FITTER.links, params) == pytest.approx(expected)
    assert compute_distance(OTHER.links, OTHER.links, params) == 0


def test_crossover_mixes_matching_genes_and_keeps_fitter_parents_others():
    stream, seen = random.create_stream(0, "test"), set()
    for _ in range(50):
        child = FITTER.links.copy()
        cross_links(child, OTHER.links, stream)
        assert child["innovation"].tolist() == [1, 2, 4]
        seen.add(tuple(child["weight"]))
    assert seen == {(1, 2, 3), (2, 2, 3), (1, 2, 0), (2, 2, 0)}


def test_add_node_splits_and_disables_a_link():
    for child in create_mutants(make_network([(0, 1, 4, 0.5)]), add_node=1):
        assert child.links[["source", "target", "weight", "enabled"]].tolist() == [
            (1, 4, 0.5, False),
            (1, 5, 1, True),
            (5, 4, 0.5, True),
        ]


def test_delete_link_removes_dangling_nodes():
    chain = make_network([(0, 0, 5, 1), (1, 5, 6, 1), (2, 6, 3, 1)], hidden=[5, 6])
    assert {(c.hidden_count, len(c.links)) for c in create_mutants(chain, delete_connection=1)} == {
        (0, 0)
    }


def test_rates_of_zero_change_nothing():
    parent = make_network([(0, 0, 3, 1), (1, 1, 3, 2)])
    assert all(get_genes(child) == get_genes(parent) for child in create_mutants(parent))


def test_each_weight_mutates_at_its_rate():
    children = create_mutants(OTHER, mutate_weight=0.6)
    changed = [child.links["weight"] != OTHER.links["weight"] for child in children]
    assert np.mean(changed) == pytest.approx(0.6, abs=0.08)


def test_transfer_functions_and_steepness_evolve_within_their_choices():
    children = create_mutants(
        FITTER, mutate_transfer=1, output_transfers="Step, hat", mutate_steepness=1
    )
    nodes = np.concatenate([child.nodes for child in children])
    assert {TRANSFERS[code] for code in nodes["transfer"]} == {"linear", "step", "hat"}
    assert 0 < nodes["steepness"].min() < 1 < nodes["steepness"].max() <= 7


def test_initial_networks_have_different_subsets_of_links():
    (first,) = run_generations(make_evolution(initial_connections=0.5), 1)
    assert set(first.count_links()) == {3}
    assert len({tuple(network.links["innovation"]) for network in first}) > 15
