import csv
import io
import json

import pytest
from asgiref.sync import async_to_sync
from limits import parse
from pytest_django.asserts import assertContains, assertNotContains

from evolution.runs.registry import get_preset
from evolution.web import rate_limits
from evolution.web.series import MAX_POINTS
from evolution.web.views import runs
from tests.support.records import (
    add_champion,
    add_generations,
    add_species,
    make_document,
    make_run,
)

pytestmark = pytest.mark.django_db


@async_to_sync
async def read_chunks(response, max_count=None):
    chunks = []
    async for chunk in response:
        chunks.append(chunk.decode())
        if len(chunks) == max_count:
            break
    return chunks


def test_page_marks_changed_settings_and_gives_command(client):
    run = add_generations(make_run({"population": 77}, seed=5, message="Out of budget."), [9])
    page = client.get(run.get_absolute_url())
    assertContains(page, 'class="marked"', count=1)
    assertContains(page, "neuroweb evolve xor --seed 5 --generations 9 --set population=77")
    assertContains(page, "Out of budget.")


def test_remaining_time_uses_earliest_budget_limit(client):
    run = add_generations(make_run(status="running", max_generations=3100, max_seconds=900), [100])
    assertContains(client.get(run.get_absolute_url()), "<small>about</small> 30 s")


def test_controls_and_traceback_require_control_permission(client, admin_client):
    url = make_run(status="failed", traceback="File secret.py").get_absolute_url()
    for private in ("secret.py", "Stop run"):
        assertNotContains(client.get(url), private)
        assertContains(admin_client.get(url), private)


def test_pages_render_without_preset_and_escape_names(client):
    run = add_generations(make_run(preset="gone", task="gone", name="<b>bold</b>"), [1, 2])
    genome = add_champion(run)
    species = add_species(run, best=genome)
    others = ["/runs/", f"/runs/compare/?run={run.pk}", f"/runs/{run.pk}/species/"]
    for url in [*(record.get_absolute_url() for record in (run, genome, species)), *others]:
        page = client.get(url)
        assertContains(page, "&lt;b&gt;bold")
        assertNotContains(page, "<b>bold")
    assert client.get(f"/genomes/{genome.pk}/picture.json").status_code == 404


def test_points_of_a_short_range_are_not_downsampled(client):
    run = add_generations(make_run(), range(1, MAX_POINTS + 100))
    url = f"/runs/{run.pk}/points.json"
    assert len(client.get(url, {"first": 1, "last": 10**30}).json()["points"]) <= MAX_POINTS
    points = client.get(url, {"first": 50, "last": 90}).json()["points"]
    assert [point[0] for point in points] == list(range(50, 91))


def test_points_require_generation_numbers(client):
    response = client.get(f"/runs/{make_run().pk}/points.json?first=x")
    assertContains(response, "must be generation numbers", status_code=400)


def test_csv_contains_no_formula_cells(client):
    run = add_generations(make_run(name="=1+1"), [1, 2], best_fitness=-1.5, threshold=None)
    _, *rows = csv.reader(
        io.StringIO("".join(read_chunks(client.get(f"/runs/{run.pk}/generations.csv"))))
    )
    assert [min(float(cell) for cell in row if cell) for row in rows] == [-1.5, -1.5]


def test_generations_download_as_csv(client):
    run = add_generations(make_run(), [1, 2], best_fitness=-1.5)
    response = client.get(f"/runs/{run.pk}/generations.csv")
    rows = list(csv.DictReader(io.StringIO("".join(read_chunks(response)))))
    assert [(row["generation"], row["best_fitness"]) for row in rows] == [
        ("1", "-1.5"),
        ("2", "-1.5"),
    ]
    assert response["Content-Disposition"] == f'attachment; filename="run-{run.pk}.csv"'


def test_ancestor_that_command_names_can_be_downloaded(client):
    run = make_run(ancestor=make_document([]))
    assertContains(client.get(run.get_absolute_url()), f"/runs/{run.pk}/ancestor.json")
    assert json.loads(client.get(f"/runs/{run.pk}/ancestor.json").text) == run.ancestor


def test_extinct_species_page_leads_to_its_best_genome(client):
    run = add_generations(make_run(), [9])
    best = add_champion(run, is_champion=False, assessment=None)
    page = client.get(add_species(run, extinct=7, best=best).get_absolute_url())
    assertContains(page, best.get_absolute_url())
    assertContains(page, "Extinct in")


@pytest.mark.parametrize("number", [99, 10**30])
@pytest.mark.parametrize(
    "url",
    [
        "/runs/{n}/",
        "/genomes/{n}/",
        "/runs/{run}/species/{n}/",
        "/runs/{n}/species/1/",
        "/runs/{run}/champion/{n}/",
    ],
)
def test_unknown_id_answers_404(client, url, number):
    assert client.get(url.format(run=make_run(pk=1).pk, n=number)).status_code == 404


def test_csv_is_read_from_the_database_while_it_is_sent(client, django_assert_max_num_queries):
    run = add_generations(make_run(), range(1, 4100))
    response = client.get(f"/runs/{run.pk}/generations.csv")
    assert response.is_async
    with django_assert_max_num_queries(1):
        start = "".join(read_chunks(response, max_count=1))
    assert start.startswith("generation,")
    assert start.count("\n") < 4000


@pytest.mark.parametrize(
    ("limit", "path"),
    [(runs.CSV_LIMIT, "generations.csv"), (runs.POINTS_LIMIT, "points.json?first=1&last=9")],
)
def test_generation_rows_count_against_rate_limit(client, monkeypatch, limit, path):
    rate_limits.storage.reset()
    monkeypatch.setattr(limit, "rate", parse("7 per hour"))
    url = f"/runs/{add_generations(make_run(), [1, 2, 3]).pk}/{path}"
    assert [client.get(url).status_code for _ in range(3)] == [200, 200, 429]


def test_points_keep_the_requested_species_unmerged(client):
    run = add_generations(make_run(), [1], species_sizes=[[n, n] for n in range(1, 101)])
    data = client.get(f"/runs/{run.pk}/points.json?first=1&last=1&species=2").json()
    point = dict(zip(data["fields"], data["points"][0], strict=True))
    assert [2, 2] in point["species_sizes"]
    assert 2 not in point["other_species"]


@pytest.mark.parametrize(
    ("fields", "is_promised"),
    [({}, True), ({"is_reproducible": False}, False), ({"task_fingerprint": "edited"}, False)],
)
def test_same_run_is_promised_only_if_reproducible(client, fields, is_promised):
    page = client.get(add_generations(make_run(**fields), [1]).get_absolute_url())
    assert ("gives the same run again" in page.text) == is_promised


def test_page_uses_the_runs_algorithm_and_evaluation_budget(client):
    preset = get_preset("xor").with_algorithm("backprop")
    run = make_run(algorithm="backprop", settings=preset.settings.model_dump(), max_evaluations=900)
    page = client.get(run.get_absolute_url())
    for text in (preset.algorithm.title, "Error by epoch", "all as in the preset", "of 900"):
        assertContains(page, text)


def test_run_that_ended_without_a_generation_has_pages(client):
    run = make_run(max_seconds=1, seconds=3)
    assertContains(client.get(run.get_absolute_url()), '">This run ended before it had a champion')
    assert client.get(f"/runs/{run.pk}/points.json?first=1&last=1").json()["points"] == []
    assert "".join(read_chunks(client.get(f"/runs/{run.pk}/generations.csv"))).count("\n") == 1
