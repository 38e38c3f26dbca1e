"""A minimized function's stored run shows the function's own values everywhere."""

import io

import pandas
import pytest

import neuroweb
from evolution.engine.formatting import format_number
from evolution.models import Run
from evolution.runs.export import iterate_csv
from evolution.web.comparison import compare_runs

pytestmark = pytest.mark.django_db(transaction=True)


def compute_cost(network, rng):
    return 700 + 50 * float(network([1.0])[0]) + rng.random()


def evolve_minimized_run():
    options = {"inputs": 1, "outputs": 1, "population": 10, "validation_draws": 4, "test_draws": 4}
    result = neuroweb.evolve(
        compute_cost,
        minimize=True,
        noisy=True,
        generations=4,
        threads=1,
        seed=1,
        store=True,
        **options,
    )
    return result, Run.objects.get(pk=result.run_id)


def test_export_and_charts_equal_the_python_history(client):
    result, run = evolve_minimized_run()

    exported = pandas.read_csv(io.StringIO("".join(iterate_csv(run))))
    message = client.get(f"/runs/{run.pk}/points.json?first=1&last=4").json()
    points = pandas.DataFrame(message["points"], columns=message["fields"])
    comparison = compare_runs([run], "number", "best_fitness")

    for name in ("best_fitness", "mean_fitness", "strength"):
        expected = [record[name] for record in result.history]
        assert min(expected) > 700
        assert list(exported[name]) == pytest.approx(expected) == list(points[name])
    assert comparison.results[0].test_score.value == result.score
    assert comparison.chart["groups"][0]["quartiles"][1][-1] == result.history[-1]["best_fitness"]


def test_pages_show_no_negated_value(admin_client):
    result, run = evolve_minimized_run()
    species = run.species.exclude(best=None).first()
    upper, lower = (format_number(-bound) for bound in run.champion.assessment["interval"])
    expected_texts = {
        run.get_absolute_url(): [f"<dd>{format_number(result.score)}<", "Lower is better"],
        run.champion.get_absolute_url(): [
            f"<dd>{format_number(result.score)}<",
            f"<dd>{format_number(-run.champion.fitness)}<",
            f">{lower} to {upper}<",
        ],
        "/runs/": [f">{format_number(-run.peak_fitness)}<"],
        f"/runs/{run.pk}/species/": [f">{format_number(-species.best_fitness)}<"],
        species.get_absolute_url(): [f"<dd>{format_number(-species.best_fitness)}<"],
        "/admin/evolution/run/": [f">{result.score:.6g}<"],
    }

    for url, texts in expected_texts.items():
        page = admin_client.get(url).text
        assert [text for text in texts if text not in page] == [], url
