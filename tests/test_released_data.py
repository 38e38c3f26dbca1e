"""Data written by a release still opens and resumes, and a seed still gives the released rows.

tests/fixtures/write_release_fixture.py writes one fixture directory for each release.

All comparisons are exact on the numeric platform that wrote the fixture. Elsewhere BLAS rounds the
evolution strategy's matrix products differently, so generations computed from the first refinement
onwards are compared within a tolerance. In 2048 one rounding difference can change a move and with
it the whole game, so there only the columns that do not depend on scores are compared.
"""

import math
from pathlib import Path

import pytest

from tests.fixtures import release_probe as probe

FIXTURE_DIRECTORIES = sorted(Path(__file__).parent.glob("fixtures/data-*"))
TOLERANCE = {"rel": 1e-4, "abs": 1e-5}
ROUNDING_SENSITIVE_PRESETS = {"2048"}
FUNCTION_PRESETS = {"product", "noisy-product"}
SCORE_INDEPENDENT_COLUMNS = ("generation", "population", "evaluations", "neurons", "links")

for_each_release = pytest.mark.parametrize(
    "fixture_directory", FIXTURE_DIRECTORIES, ids=lambda directory: directory.name
)


def assert_run_matches(name, actual, expected, first_inexact_generation):
    """Compare two results of `describe_run`, exactly before `first_inexact_generation`."""
    assert len(actual["rows"]) == len(expected["rows"]), f"{name}: row count"
    for row, expected_row in zip(actual["rows"], expected["rows"], strict=True):
        generation = expected_row["generation"]
        # A later release may add columns.
        row = {column: row[column] for column in expected_row}
        if generation >= first_inexact_generation:
            expected_row = {
                column: None if value is None else pytest.approx(value, **TOLERANCE)
                for column, value in expected_row.items()
            }
        assert row == expected_row, f"{name}: generation {generation:g}"
    assert actual["species_sizes"] == expected["species_sizes"], f"{name}: species sizes"

    assert len(actual["champions"]) == len(expected["champions"]), f"{name}: champion count"
    for champion, expected_champion in zip(actual["champions"], expected["champions"], strict=True):
        generation = expected_champion["generation"]
        if generation >= first_inexact_generation:
            expected_champion = expected_champion | {
                "digest": champion["digest"],
                "parameters": pytest.approx(expected_champion["parameters"], **TOLERANCE),
                "strength": pytest.approx(expected_champion["strength"], **TOLERANCE),
            }
        assert champion == expected_champion, f"{name}: champion of generation {generation}"


def remove_scores(result, first_generation):
    """Return `result` without the values that depend on game scores from `first_generation` on."""
    return result | {
        "rows": [
            row
            if row["generation"] < first_generation
            else {column: row[column] for column in SCORE_INDEPENDENT_COLUMNS}
            for row in result["rows"]
        ],
        "champions": [
            champion
            for champion in result["champions"]
            if champion["generation"] < first_generation
        ],
    }


def remove_validation_calls(result, expected):
    """Return `result` with the evaluation counts of 0.1.0, which left out validation calls."""
    rows = []
    for row, expected_row in zip(result["rows"], expected["rows"], strict=True):
        assert row["evaluations"] >= expected_row["evaluations"]
        rows.append(row | {"evaluations": expected_row["evaluations"]})
    return result | {"rows": rows}


def assert_runs_match(results, manifest, *, resumed):
    is_same_platform = probe.get_numeric_platform() == manifest["numeric_platform"]
    for name, specification in manifest["run_specifications"].items():
        first_inexact_generation = specification["first_refinement_generation"]
        if is_same_platform or first_inexact_generation is None:
            first_inexact_generation = math.inf
        elif resumed:
            first_computed_generation = specification["stored_generation"] + 1
            first_inexact_generation = max(first_inexact_generation, first_computed_generation)
        actual, expected = results[name], manifest["run_results"][name]
        if specification["preset"] in ROUNDING_SENSITIVE_PRESETS:
            actual = remove_scores(actual, first_inexact_generation)
            expected = remove_scores(expected, first_inexact_generation)
        if specification["preset"] in FUNCTION_PRESETS:
            actual = remove_validation_calls(actual, expected)
        assert_run_matches(name, actual, expected, first_inexact_generation)


@for_each_release
def test_released_data_opens_and_runs_resume_from_checkpoints(fixture_directory, tmp_path):
    manifest, data_directory = probe.load_manifest(fixture_directory), tmp_path / "data"
    probe.copy_fixture(fixture_directory, data_directory, with_database=True)

    site, runs = probe.call_in_subprocess(
        probe.describe_and_resume,
        data_directory,
        manifest["site_inputs"],
        manifest["run_specifications"],
    )

    for section, expected in manifest["site_results"].items():
        assert site[section] == expected, section
    assert_runs_match(runs, manifest, resumed=True)
    for file_name, expected in manifest["network_outputs"].items():
        outputs = probe.compute_network_outputs(data_directory / "networks" / file_name)
        assert outputs == expected, file_name


@for_each_release
def test_each_preset_reproduces_released_rows_from_its_seed(fixture_directory, tmp_path):
    manifest, data_directory = probe.load_manifest(fixture_directory), tmp_path / "data"
    probe.copy_fixture(fixture_directory, data_directory, with_database=False)

    runs = probe.call_in_subprocess(
        probe.evolve_all_from_seed, data_directory, manifest["run_specifications"]
    )

    assert_runs_match(runs, manifest, resumed=False)
