import json
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evolution.engine.network import from_document, to_document
from evolution.engine.random import create_stream
from neuroweb.learn.figures import (
    crossover,
    genes,
    hidden_layers,
    mutation,
    perceptron,
    recurrence,
    self_play,
    shared_weights,
    species,
    transfer_functions,
)
from neuroweb.learn.figures.xor_genomes import create_child


def test_perceptron_field_is_the_sigmoid_of_the_weighted_sum():
    plane = perceptron.compute_figure(length_weight=1, width_weight=-2, bias=0.5)["plane"]
    x, y = np.meshgrid(*(np.linspace(*axis["range"], 61) for axis in plane["axes"]))
    assert plane["field"] == pytest.approx(1 / (1 + np.exp(-(x - 2 * y + 0.5))), abs=1e-3)


def test_disc_needs_three_hidden_neurons():
    results = [hidden_layers.compute_figure(count, epoch=100) for count in range(5)]
    assert [data["is_solved"] for data in results] == [False, False, False, True, True]


def test_hidden_neuron_fields_are_the_networks_weighted_sums():
    plane = hidden_layers.compute_figure(3, epoch=100)["plane"]
    network = hidden_layers._train_network(3)[-1]
    x_axis, y_axis = plane["axes"]
    network([x_axis["range"][1], y_axis["range"][0]])
    sums = np.array(plane["neuron_fields"])[:, 0, 1]
    assert 1 / (1 + np.exp(-sums)) == pytest.approx(network.get_activations()[-3:], abs=1e-4)


@pytest.mark.parametrize(("weight", "is_remembered"), [(0, False), (0.9, False), (1.5, True)])
def test_recurrent_neuron_follows_its_difference_equation(weight, is_remembered):
    data = recurrence.compute_figure(weight, pulse_length=2)
    inputs, outputs = data["chart"]["lines"]
    expected = [0]
    for value in inputs:
        expected.append(np.tanh(value + weight * expected[-1]))
    assert inputs[:5] == [0, 0, 1, 1, 0]
    assert outputs == pytest.approx(expected[1:], abs=0.006)
    assert data["is_solved"] is is_remembered


def test_shared_weight_on_the_left_shifts_the_image_to_the_right():
    weights = dict.fromkeys(shared_weights.SIGNATURE.inputs, 0) | {"left": 1}
    panels = shared_weights.compute_figure(**weights)["panels"]
    assert panels["responses"].count("<rect") == shared_weights.IMAGE.sum()
    assert ['x="6" y="1"' in panels[name] for name in ("image", "responses")] == [True, False]
    assert 'x="8" y="1"' in panels["responses"]


def test_only_the_complete_genome_solves_xor():
    subsets = [list(np.flatnonzero(bits) + 1) for bits in product((0, 1), repeat=5)]
    solutions = [subset for subset in subsets if genes.compute_figure(subset)["is_solved"]]
    assert solutions == [[1, 2, 3, 4, 5]]


@pytest.mark.parametrize(
    ("setting", "hidden_count", "gene_count", "enabled_count", "kept_weight_count"),
    [("add_node", 1, 4, 3, 2), ("mutate_weight", 0, 2, 2, 0), ("toggle_connection", 0, 2, 1, 2)],
)
def test_child_has_only_the_chosen_mutation(
    setting, hidden_count, gene_count, enabled_count, kept_weight_count
):
    child = create_child([mutation.ANCESTOR], create_stream(1, "breeding"), setting)
    from_document(to_document(child))
    assert (child.hidden_count, len(child.links)) == (hidden_count, gene_count)
    assert child.link_count == enabled_count
    assert sum(child.links["weight"][:2] == mutation.ANCESTOR.links["weight"]) == kept_weight_count


@settings(max_examples=15)
@given(st.text("nlwt", max_size=mutation.MAX_MUTATION_COUNT), st.integers(0, 10**6))
def test_any_mutations_give_a_repeatable_figure(mutations, seed):
    data = mutation.compute_figure(mutations, seed)
    assert json.dumps(data, allow_nan=False) == json.dumps(mutation.compute_figure(mutations, seed))


def test_link_mutation_without_a_free_pair_says_so():
    assert "Add a neuron first" in mutation.compute_figure("l", seed=1)["summary"]
    assert "was added" in mutation.compute_figure("nl", seed=1)["summary"]


@pytest.mark.parametrize(("fitter", "gene_count"), [("A", 5), ("B", 6)])
def test_crossover_keeps_the_fitter_parents_genes_and_varies_with_the_seed(fitter, gene_count):
    results = [crossover.compute_figure(fitter, seed) for seed in range(10)]
    assert len({data["summary"] for data in results}) > 1
    for data in results:
        table = data["panels"]["genes"]
        assert table.rpartition("Child")[2].count("gene parent-") == gene_count
        assert [table.count(name) for name in ("matching", "disjoint", "excess")] == [4, 1, 2]
        assert "mutated" not in table


def test_higher_threshold_gives_fewer_species():
    maps = [species.compute_figure(threshold)["panels"]["map"] for threshold in (0.05, 0.5, 1.2, 3)]
    counts = [svg.count('class="representative"') for svg in maps]
    assert counts[0] == species.SETTINGS.population
    assert counts == sorted(set(counts), reverse=True)


def test_map_preserves_distances_that_fit_a_plane():
    points = np.array([[0, 0], [3, 0], [0, 4], [1, 1]])
    distances = np.linalg.norm(points[:, None] - points, axis=2)
    positions = species._embed_in_plane(distances)
    mapped = np.linalg.norm(positions[:, None] - positions, axis=2)
    assert mapped / mapped.max() == pytest.approx(distances / 5, abs=1e-3)


def test_only_the_gaussian_solves_xor_with_one_neuron():
    cases = product(transfer_functions.VOLNA_TRANSFERS, (2, 7), (-1.5, -1, -0.5))
    solutions = {case[0] for case in cases if transfer_functions.compute_figure(*case)["is_solved"]}
    assert solutions == {"gaussian"}


def test_late_self_play_champion_beats_the_first():
    data = self_play.compute_figure(x_generation=1, o_generation=self_play.GENERATION_COUNT)
    early, late = data["chart"]["markers"]
    assert data["summary"].startswith("O, from generation 60, wins")
    assert late["y"] > early["y"] + 20
