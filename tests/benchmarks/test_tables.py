"""Test accuracy on tables with default settings, and how time and memory grow with the rows."""

import time
import tracemalloc

import numpy as np
import pytest
from sklearn import datasets
from sklearn.linear_model import LogisticRegression

import neuroweb
from evolution.tasks.table.columns import convert_arrays
from evolution.tasks.table.dataset import TableOptions, prepare_table

SPLIT_SEEDS = range(1, 6)


def make_two_spirals(points_per_spiral=500, noise_std=0.05):
    """The curves of the two-spirals benchmark, three turns each, with noise."""
    steps = np.linspace(0, 96, points_per_spiral)
    angles, radii = steps * np.pi / 16, 6.5 * (104 - steps) / 104
    points = radii[:, None] * np.column_stack((np.sin(angles), np.cos(angles)))
    noise = np.random.default_rng(1).normal(0, noise_std, (2 * points_per_spiral, 2))
    return np.vstack((points, -points)) + noise, np.repeat([0, 1], points_per_spiral)


def measure_accuracy(arrays):
    """Return our mean test accuracy, and that of logistic regression on the same splits."""
    ours, peer, seconds = [], [], []
    for seed in SPLIT_SEEDS:
        result = neuroweb.evolve(arrays, seed=seed, split_seed=seed)
        options = TableOptions(target="target", split_seed=seed)
        *fitted, test = prepare_table(convert_arrays(*arrays), options).splits
        # It gets standardized inputs, and trains on our validation rows too.
        inputs, targets = (np.vstack(parts) for parts in zip(*fitted, strict=True))
        model = LogisticRegression(max_iter=5000).fit(inputs, targets.argmax(axis=1))
        peer.append(100 * model.score(test.inputs, test.targets.argmax(axis=1)))
        ours.append(result.score)
        seconds.append(result.seconds)
    print(f"\nours {np.mean(ours):.1f}%, peer {np.mean(peer):.1f}%, up to {max(seconds):.1f} s")
    return np.mean(ours), np.mean(peer)


@pytest.mark.parametrize(("name", "margin"), [("wine", 1), ("breast_cancer", 1), ("digits", 2)])
def test_accuracy_against_logistic_regression(name, margin):
    ours, peer = measure_accuracy(getattr(datasets, f"load_{name}")(return_X_y=True))

    assert ours >= peer - margin


def test_two_spirals():
    assert measure_accuracy(make_two_spirals())[0] > 95


def test_time_and_memory_grow_linearly_with_rows(tmp_path):
    costs = []
    for row_count in (10_000, 100_000):
        inputs, classes = datasets.make_classification(row_count, 50, random_state=0)
        path, header = tmp_path / "table.csv", ",".join(f"x{index}" for index in range(51))
        np.savetxt(
            path, np.column_stack((inputs, classes)), "%.4g", ",", header=header, comments=""
        )
        neuroweb.evolve(f"csv:{path}", target="x50", generations=1)
        start = time.process_time()
        neuroweb.evolve(f"csv:{path}", target="x50", generations=50)
        seconds = time.process_time() - start
        tracemalloc.start()
        neuroweb.evolve(f"csv:{path}", target="x50", generations=1)
        costs.append((seconds, tracemalloc.get_traced_memory()[1] / 10**6))
        tracemalloc.stop()
        print("\n{:,} rows: {:.1f} s, {:.0f} MB".format(row_count, *costs[-1]))

    assert (np.divide(costs[1], costs[0]) < 13).all()
