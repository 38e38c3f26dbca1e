import pytest
from pytest_django.asserts import assertContains

from evolution.web.views.compare import MAX_RUNS
from tests.support.records import add_generations, make_run

pytestmark = pytest.mark.django_db


def test_url_stays_valid_with_deleted_and_queued_runs(client):
    finished, queued = add_generations(make_run(), [1, 2]), make_run(status="queued")
    page = client.get("/runs/compare/", {"run": [finished.pk, queued.pk, 10**9]})
    for text in ("Strength after 300 evaluations", "1 of these runs no longer", "has not ended"):
        assertContains(page, text)


def test_empty_selection_shows_instructions(client):
    assertContains(client.get("/runs/compare/"), "Tick some runs")


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ({"run": "first"}, "named by its number"),
        ({"run": range(MAX_RUNS + 1)}, f"at most {MAX_RUNS} runs"),
        ({"x": "traceback"}, "not one of the available choices"),
        ({"budget": "nan"}, "Enter a number"),
    ],
)
def test_invalid_query_returns_400_with_cause(client, query, cause):
    assertContains(client.get("/runs/compare/", query), cause, status_code=400)


def test_small_groups_show_required_seed_count(client):
    runs = [make_run({"population": size}, seed=seed) for size in (50, 60) for seed in range(3)]
    page = client.get("/runs/compare/", {"run": [add_generations(run, [1]).pk for run in runs]})
    assertContains(page, "too few seeds")
    assertContains(page, "Run at least 4 seeds in each group")
