from unicodedata import normalize

import numpy as np
import pytest
from sklearn.datasets import load_wine

from evolution.engine import InputError
from evolution.engine.algorithms import ALGORITHMS
from evolution.engine.algorithms.backprop.adam import fill_gradient, split_layers
from evolution.engine.layered import count_parameters, replace_parameters
from evolution.engine.network import NetworkBatch, from_document, to_document
from evolution.engine.supervised import compute_errors
from evolution.tasks.table.columns import parse_columns
from evolution.tasks.table.csv_file import parse_csv
from evolution.tasks.table.dataset import Splits, TableOptions, prepare_table
from evolution.tasks.table.preset import build_table_preset
from evolution.tasks.table.task import TableTask
from tests.support.experiments import create_evolution, run_to_end


def make_columns(row_count=200):
    generator = np.random.default_rng(0)
    size = generator.normal(500, 100, row_count)
    colour = generator.choice(np.array(["red", "blue"], object), row_count)
    price = 2 * size + 300 * (colour == "red")
    size[::17] = np.nan
    return {
        "name": np.array([f"item {row}" for row in range(row_count)], object),
        "size": size,
        "colour": colour,
        "price": price,
        "tier": np.where(price > 1150, "high", "low").astype(object),
    }


def build_preset(columns, **options):
    table = prepare_table(columns, TableOptions.parse(options))
    task = TableTask(
        "test", table.preprocessing, "", lambda: Splits.from_bytes(table.splits.to_bytes())
    )
    return build_table_preset(task, table.description)


@pytest.fixture(params=[("tier", "price"), ("price", "tier")], ids=["classes", "regression"])
def preset(request):
    return build_preset(make_columns(), target=request.param[0], ignore=request.param[1])


def test_decomposed_accents_give_the_same_table_as_composed_ones():
    def prepare_text(text, target):
        return prepare_table(parse_columns(parse_csv(text.encode())), TableOptions(target=target))

    header, rows = "boisson,qualité\n", "café,élevée\nthé,basse\n" * 10
    expected = prepare_text(header + rows + rows, "qualité")
    mixed = normalize("NFD", header + rows) + rows

    for target in ("qualité", normalize("NFD", "qualité")):
        actual = prepare_text(mixed, target)
        assert actual.preprocessing == expected.preprocessing
        assert actual.splits.to_bytes() == expected.splits.to_bytes()


def test_preprocessing_is_fitted_on_disjoint_training_rows():
    ids = np.arange(100.0)
    table = prepare_table({"x": ids, "y": ids**2}, TableOptions(target="y"))
    (column,) = table.preprocessing.columns

    rows = [(split.inputs[:, 0] * column.scale + column.offset).round() for split in table.splits]

    assert list(map(len, rows)) == [65, 15, 20]
    assert sorted(np.concatenate(rows)) == ids.tolist()
    assert (column.offset, column.scale) == pytest.approx((rows[0].mean(), rows[0].std()))
    assert column.offset != pytest.approx(ids.mean())


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_every_algorithm_beats_the_baseline(preset, algorithm):
    overrides = {"population": 6} if algorithm == "transfer-search" else {}
    evolution = create_evolution(preset.with_algorithm(algorithm), **overrides)

    result, champion = run_to_end(evolution, 2 if overrides else 40)

    assert champion.assessment.score > (0.5 if preset.task.is_regression else 75)
    assert result.stats.details.keys() >= {"training_loss", "validation_loss"}


def test_adam_run_resumes_exactly(preset):
    uninterrupted, resumed = create_evolution(preset), create_evolution(preset)
    uninterrupted.advance()

    resumed.restore(uninterrupted.checkpoint())

    assert resumed.advance().stats == uninterrupted.advance().stats


def test_adam_gradient_matches_finite_differences_of_the_forward_pass(preset):
    task = preset.task
    network = create_evolution(preset, hidden_layers="4,3").advance().champion.individual.network
    sizes = [task.inputs.shape[1], 4, 3, task.targets.shape[1]]
    parameters = np.random.default_rng(0).standard_normal(count_parameters(network), np.float32)
    gradient = np.zeros_like(parameters)

    def compute_losses(rows):
        batch = NetworkBatch.from_networks([replace_parameters(network, row) for row in rows])
        return compute_errors(task.cases, batch)[0] / (2 * len(task.inputs))

    layers = split_layers(parameters, sizes), split_layers(gradient, sizes)
    fill_gradient(*layers, task, np.arange(len(task.inputs)))

    offsets = 0.01 * np.eye(len(parameters))
    expected = (compute_losses(parameters + offsets) - compute_losses(parameters - offsets)) / 0.02
    assert np.abs(expected).max() > 0.05
    assert gradient == pytest.approx(expected, abs=2e-3)


def test_saved_network_predicts_from_raw_rows(preset):
    _, champion = run_to_end(create_evolution(preset), 20)
    network = from_document(to_document(champion.individual.network))

    predictions = network.predict([[400, "blue"], [600, "red"], [None, "green"]])

    if preset.task.is_regression:
        assert predictions[:2] == pytest.approx([800, 1500], rel=0.05)
    else:
        assert predictions[:2].tolist() == ["low", "high"]


def test_wine_score_and_confusion_matrix_come_from_the_test_rows():
    inputs, classes = load_wine(return_X_y=True)
    columns = {f"x{index}": values for index, values in enumerate(inputs.T)}
    preset = build_preset(columns | {"class": classes.astype(float)}, target="class")

    _, champion = run_to_end(create_evolution(preset), 30)

    data = preset.task.get_visualization_data(champion.individual.network)
    matrix = np.array(data["confusion"])
    assert data["classes"] == ("0", "1", "2")
    assert matrix.sum() == len(preset.task.splits.test.inputs)
    assert champion.assessment.score == pytest.approx(100 * matrix.trace() / matrix.sum())
    assert champion.assessment.score > 90 > 50 > champion.assessment.metrics["baseline_accuracy"]


@pytest.mark.parametrize(
    ("name", "values", "is_left_out"),
    [
        *[
            (name, np.arange(60), True)
            for name in ("id", "Id", "Student ID", "user_id", "PassengerId", "No.", "Unnamed: 0")
        ],
        *[(name, np.arange(60), False) for name in ("year", "acid", "ACID", "identity", "rows")],
        ("school id", np.arange(60) // 10, False),
        ("index", np.arange(60) / 7, False),
    ],
)
def test_identifier_of_the_rows_is_no_input(name, values, is_left_out):
    columns = {name: values.astype(float), "x": np.arange(60.0) % 7, "y": np.arange(60.0) // 30}
    preset = build_preset(columns, target="y")
    assert preset.task.signature.inputs == (("x",) if is_left_out else (name, "x"))
    assert (f"Left out identifiers: {name}." in preset.description) == is_left_out


def test_description_names_the_free_text_column(preset):
    assert "hardly repeat: name." in preset.description


@pytest.mark.parametrize(
    ("changes", "options", "cause"),
    [
        ({}, {}, "needs target=COLUMN. Its columns: name, size"),
        ({}, {"target": "Tier"}, "no column 'Tier'"),
        ({}, {"target": "tier", "ignore": "size, colour, price"}, "gives 0 inputs"),
        ({}, {"target": "tier", "objective": "regression"}, "needs numbers"),
        ({}, {"target": "tier", "split_seed": -1}, "split_seed"),
        ({"tier": np.full(200, "low", object)}, {"target": "tier"}, "only one value, 'low'"),
        ({"tier": np.full(200, np.nan)}, {"target": "tier"}, "needs 10 to 250,000 rows"),
    ],
)
def test_unusable_table_error_names_the_cause(changes, options, cause):
    with pytest.raises(InputError, match=cause):
        build_preset(make_columns() | changes, **options)
