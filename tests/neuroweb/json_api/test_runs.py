"""Runs, generations, species, genomes and comparisons agree with their pages."""

import csv
import io
import math

import pytest

from evolution.models import Run
from evolution.runs.export import iterate_csv
from neuroweb.json_api.urls import api
from tests.support.records import add_champion, add_generations, add_species, make_run
from tests.support.tables import store_private_table


@pytest.fixture
def run(db):
    run = add_generations(make_run({"population": 50}, name="Ünï <b>"), range(1, 8))
    add_species(run, best=add_champion(run), best_fitness=2.5)
    return run


@pytest.mark.parametrize(
    "query", ["", "sort=oldest", "sort=strongest", "status=failed", "q=even", "preset=xor&q=odd"]
)
def test_run_list_has_the_pages_runs_in_order(client, get_all_items, query):
    for index in range(7):
        status = "failed" if index % 3 else "finished"
        make_run(name=["even", "odd"][index % 2], strength=index * 5 % 7, status=status)
    expected = [summary.run.pk for summary in client.get(f"/runs/?{query}").context["summaries"]]
    assert len(expected) > 2
    assert [item["id"] for item in get_all_items(f"/api/runs/?limit=2&{query}")] == expected


@pytest.mark.parametrize("query", ["preset=iris", "q=%00", f"q={'9' * 30}", "offset=1000000000"])
def test_query_without_matches_gives_an_empty_page(get_json, run, query):
    page = get_json(f"/api/runs/?{query}")
    assert (page["items"], page["next"]) == ([], None)


@pytest.mark.parametrize("path", ["runs/", "runs/{}/species/", "runs/{}/champions/"])
def test_query_count_is_independent_of_item_count(
    get_json, run, path, django_assert_max_num_queries
):
    for number in range(2, 12):
        add_champion(make_run())
        add_species(run, number, best=add_champion(run, number))
    with django_assert_max_num_queries(6):
        assert len(get_json(f"/api/{path.format(run.pk)}")["items"]) == 11


def test_run_has_the_pages_values(client, get_json, run):
    Run.objects.update(traceback="private traceback")
    body, page = get_json(f"/api/runs/{run.pk}/"), client.get(run.get_absolute_url()).context
    assert body.items() >= get_json("/api/runs/")["items"][0].items()
    assert (body["name"], body["page"]) == ("Ünï <b>", run.get_absolute_url())
    assert (body["generations"], body["strength"], body["algorithm"]) == (7, 7, "neat")
    assert (body["champion"], body["result"]) == (run.champion_id, page["summary"].result)
    assert body["settings"] == {row.name: row.value for row in page["settings"]}
    assert body["command"] == page["command"]
    assert "traceback" not in str(body)


def test_run_of_removed_preset_is_readable(get_json):
    body = get_json(f"/api/runs/{make_run(preset='removed', task='removed').pk}/")
    assert (body["command"], body["champion"], body["strength"]) == (None, None, None)


def test_non_finite_number_is_null(get_json):
    assert get_json(f"/api/runs/{make_run(strength=math.inf).pk}/")["strength"] is None


def test_minimized_run_has_its_functions_sign(get_json, run):
    Run.objects.update(is_minimized=True, peak_fitness=4)
    run.genomes.update(assessment={"strength": 3, "summary": "", "interval": [2, 5]})
    body, genome = get_json(f"/api/runs/{run.pk}/"), get_json(f"/api/genomes/{run.champion_id}/")
    assert (body["is_minimized"], body["strength"], body["peak_fitness"]) == (True, -7, -4)
    assert (body["best_fitness"], genome["fitness"]) == (-run.best_fitness, -2.5)
    assert genome["assessment"].items() >= {"strength": -3, "interval": [-5, -2]}.items()
    assert get_json(f"/api/runs/{run.pk}/species/1/")["best_fitness"] == -2.5


@pytest.mark.parametrize("is_minimized", [False, True])
def test_generations_equal_the_csv(get_all_items, run, is_minimized):
    run.is_minimized = is_minimized
    run.save()
    items = get_all_items(f"/api/runs/{run.pk}/generations/?limit=3")
    rows = list(csv.DictReader(io.StringIO("".join(iterate_csv(run)))))
    assert [{name: item[name] for name in rows[0]} for item in items] == [
        {name: float(value) for name, value in row.items()} for row in rows
    ]
    assert items[0]["species_sizes"] == run.generations.get(number=1).species_sizes


def test_next_page_skips_nothing_when_earlier_generations_are_deleted(get_json, run):
    page = get_json(f"/api/runs/{run.pk}/generations/?limit=4")
    run.generations.filter(number__lt=3).delete()
    add_generations(run, [8])
    page = get_json(page["next"])
    assert ([item["generation"] for item in page["items"]], page["next"]) == ([5, 6, 7, 8], None)


def test_species_have_the_pages_order_and_sizes(client, get_json, get_all_items, run):
    add_species(run, 30, best_fitness=9, extinct=5)
    add_species(run, 2)
    items = get_all_items(f"/api/runs/{run.pk}/species/?limit=2")
    rows = client.get(f"/runs/{run.pk}/species/").context["species"]
    assert [(item["number"], item["size"]) for item in items] == [(30, 0), (1, 15), (2, 15)]
    assert [item["best_genome"] for item in items] == [species.best_id for species, _ in rows]
    assert get_json(f"/api/runs/{run.pk}/species/30/") == items[0]


def test_genome_has_the_downloaded_network(client, get_json, run):
    add_champion(run, 2, is_champion=False, assessment=None)
    [item] = get_json(f"/api/runs/{run.pk}/champions/")["items"]
    body = get_json(f"/api/genomes/{item['id']}/")
    assert body == item | {"network": client.get(f"{item['page']}network.json").json()}
    assert body["assessment"]["figures"] == {"rows_right": 3}
    assert get_json(f"/api/genomes/{run.champion_id}/")["assessment"] is None


def test_comparison_has_the_pages_results(client, get_json):
    runs = [
        add_generations(make_run({"population": size}, seed=seed), [1, 2], strength=size + seed)
        for size in (50, 60)
        for seed in range(4)
    ]
    empty = make_run()
    query = "&".join(f"run={run.pk}" for run in [*runs, empty]) + "&run=0&x=number&budget=9"
    body = get_json(f"/api/comparisons/?{query}")
    page = client.get(f"/runs/compare/?{query}").context["comparison"]
    assert (body["budget"], body["is_budget_clamped"]) == (2, True)
    assert (body["omitted_runs"], body["grid"]) == ([0, empty.pk], page.chart["grid"])
    first, second = body["groups"]
    assert (first["difference"], first["runs"]) == (None, [run.pk for run in runs[:4]])
    assert second["settings"] == {"population": 60}
    assert second["strength"] == page.results[1].test_score._asdict()
    assert second["difference"] == page.results[1].difference._asdict()
    assert second["difference"]["verdict"] == "stronger"
    assert second["quartiles"] == page.chart["groups"][1]["quartiles"]


def test_private_run_is_indistinguishable_from_missing_one(
    client, get_json, run, django_user_model
):
    owner = django_user_model.objects.create_user("owner")
    Run.objects.update(dataset=store_private_table(owner))
    paths = [path for path in api.get_openapi_schema()["paths"] if "run_id" in path]
    paths += ["/api/genomes/{genome_id}/"]
    ids = {"run_id": run.pk, "genome_id": run.champion_id, "number": 1}
    for path in paths:
        missing = get_json(path.format(**dict.fromkeys(ids, 10**30)), 404)
        assert get_json(path.format(**ids), 404) == missing
    assert get_json("/api/runs/")["count"] == 0
    get_json(f"/api/comparisons/?run={run.pk}", 404)

    client.force_login(owner)
    for path in [*paths, "/api/comparisons/?run={run_id}"]:
        get_json(path.format(**ids))
    assert get_json("/api/runs/")["count"] == 1
