import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from pytest_django.asserts import assertContains, assertNotContains

from evolution.models import Run
from evolution.web.views.run_list import PAGE_SIZE
from tests.support.records import add_champion, build_run, make_run

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize(
    ("query", "names"),
    [
        ("", ["third", "big herd", "small herd"]),
        ("q=HERD+big", ["big herd"]),
        ("q=%2312", ["big herd"]),
        ("q=%25", []),
        ("q=" + "9" * 40, []),
        ("preset=gone", ["third"]),
        ("status=paused", ["small herd"]),
        ("sort=strongest", ["small herd", "big herd", "third"]),
        ("q=herd&sort=oldest&page=99", ["small herd", "big herd"]),
    ],
)
def test_query_string_filters_searches_and_sorts(client, query, names):
    make_run(pk=11, name="small herd", status="paused", strength=9)
    make_run(pk=12, name="big herd", strength=2)
    make_run(pk=13, name="third", preset="gone")
    assert [s.run.name for s in client.get(f"/runs/?{query}").context["summaries"]] == names


def test_paging_keeps_the_filter(client):
    Run.objects.bulk_create(build_run() for _ in range(PAGE_SIZE + 1))
    assertContains(client.get("/runs/?preset=xor"), 'href="?preset=xor&amp;page=2"')


def test_invalid_filter_shows_error(client):
    assertContains(client.get("/runs/?status=asleep"), "asleep is not one of the available choices")


def test_row_shows_assessment_sparkline_and_queue_message(client):
    add_champion(make_run(status="queued", curve=[1.0, None, 3.0]))
    page = client.get("/runs/")
    for text in ("Champion of generation 1", "No worker is alive", 'points="0.0,24.0 100.0,0.0"'):
        assertContains(page, text)


def test_best_fitness_is_shown_and_sorted_by_peak_over_all_generations(client):
    make_run(name="declined", variation="population=50", peak_fitness=987.5, best_fitness=123.5)
    make_run(name="steady", peak_fitness=500, best_fitness=500)
    page = client.get("/runs/?sort=fittest")
    assert [summary.run.name for summary in page.context["summaries"]] == ["declined", "steady"]
    assertContains(page, "987.5")
    assertContains(page, "declined (population=50)")
    assertNotContains(page, "123.5")


def test_query_count_is_independent_of_run_count(client):
    counts = []
    for run_count in (1, 10):
        for _ in range(run_count):
            add_champion(make_run(status="queued"))
        with CaptureQueriesContext(connection) as queries:
            client.get("/runs/")
        counts.append(len(queries))
    assert counts[0] == counts[1]


def test_empty_list_shows_instructions(client):
    assertContains(client.get("/runs/"), "No runs yet")


def test_rows_view_returns_only_requested_runs(client):
    requested, _ = make_run(name="requested"), make_run(name="other")
    rows = client.get("/runs/rows/", {"run": requested.pk})
    assertContains(rows, "requested")
    assertNotContains(rows, "other")
