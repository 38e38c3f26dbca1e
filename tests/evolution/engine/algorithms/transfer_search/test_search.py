import numpy as np
import pytest

from evolution.engine import random
from evolution.engine.algorithms.transfer_search import TransferSearchSettings
from evolution.engine.algorithms.transfer_search.chromosome import build_network, parse_chromosome
from evolution.engine.algorithms.transfer_search.crossover import recombine
from evolution.engine.algorithms.transfer_search.training import train_weights
from evolution.engine.layered import replace_parameters
from evolution.engine.network import TRANSFERS
from evolution.tasks.alphabet import PUBLISHED_CHROMOSOME, AlphabetTask
from tests.support.experiments import create_evolution, iterate_results

SMALL = {"training_generations": 10, "comparison_generations": 10, "comparison_seeds": 3}


@pytest.fixture(scope="module")
def steps():
    return list(iterate_results(create_evolution("alphabet-volna", **SMALL)))


def test_published_chromosome_builds_the_network_of_figure_2():
    network = build_network(parse_chromosome(PUBLISHED_CHROMOSOME), AlphabetTask.signature)
    hidden_first = [*network.nodes[6:], *network.nodes[:6]]

    kinds = [node["transfer"] + 1 for node in hidden_first]
    sigmoids = [node for node in hidden_first if TRANSFERS[node["transfer"]] == "sigmoid"]

    assert kinds == [1, 1, 1, 3, 1, 3, 1, 3, 1, 1, 1]
    assert [node["steepness"] for node in sigmoids] == [5, 7, 1, 5, 7, 5, 6, 2]
    assert network.link_count == 5 * 5 + 5 * 6


def test_train_weights_lowers_error_and_returns_matching_fitness():
    task, chromosome = AlphabetTask(), parse_chromosome("1TGL7" + "GLT357")

    trained = train_weights(
        task, TransferSearchSettings(), 100, random.derive_key(1, "test"), chromosome
    )

    outputs = replace_parameters(build_network(chromosome, task.signature), trained.parameters)(
        task.inputs
    )
    assert trained.fitness == pytest.approx(156 - ((outputs - task.targets) ** 2).sum(), rel=1e-5)
    assert (np.diff(trained.history) < 1e-9).all()
    assert 156 - trained.fitness <= trained.history[-1] + 1e-9 < 0.7 * trained.history[0]


def create_children(fitness, crossover):
    rows = np.arange(4002).repeat(6).reshape(-1, 6)
    parents, children = np.arange(2), np.arange(2, len(rows))
    recombine(
        rows, np.array(fitness), parents, children, crossover, random.create_stream(1, "test")
    )
    return rows[children]


def test_parents_are_chosen_in_proportion_to_fitness():
    assert create_children([1.0, 3.0], crossover=0.0).mean() == pytest.approx(0.75, abs=0.03)


def test_crossover_swaps_the_parents_tails_at_one_point():
    children = create_children([1.0, 1.0], crossover=1.0)
    cuts = np.abs(np.diff(children))

    assert set(cuts.sum(axis=1)) == {0, 1}
    assert cuts.any(axis=0).all()
    assert not np.diff(children[::2] + children[1::2]).any()


def test_search_keeps_the_better_half_until_convergence(steps):
    unique_counts = [len(set(step.stats.details["chromosomes"])) for step in steps]
    means = [step.stats.mean_fitness for step in steps]

    assert (unique_counts[0], unique_counts[-1]) == (30, 1)
    assert [step.converged for step in steps] == [count == 1 for count in unique_counts]
    assert means == sorted(means)
    assert {step.stats.population for step in steps} == {30}


def test_every_set_of_weights_counts_as_an_evaluation(steps):
    assert steps[0].stats.evaluations == 30 * 30 * 11


def test_final_comparison_uses_held_out_seeds(steps):
    comparison = steps[-1].stats.details["comparison"]
    found = parse_chromosome(steps[-1].stats.details["chromosomes"][0])
    histories = [
        train_weights(
            AlphabetTask(),
            TransferSearchSettings(),
            10,
            random.derive_key(1, "comparison", seed),
            found,
        ).history
        for seed in range(3)
    ]

    assert len(comparison["curves"]) == 6
    assert comparison["curves"][-1]["mean"] == pytest.approx(np.mean(histories, 0), abs=0.01)
    assert all(min(curve["spread"]) > 0 for curve in comparison["curves"])
