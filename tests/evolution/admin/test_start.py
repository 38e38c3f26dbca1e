from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import Barrier

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection

from evolution.engine.network import format_document
from evolution.models import Run
from evolution.runs import lifecycle, sweeps
from evolution.runs.export import build_reproduce_command
from evolution.runs.registry import get_presets
from tests.support.runs import evolve_preset

pytestmark = pytest.mark.django_db

ADD = "/admin/evolution/run/add/"


def test_start_redirects_to_run_page(admin_client, admin_user):
    page = admin_client.get(ADD).text
    assert all(f'name="preset" value="{name}"' in page for name in get_presets())
    response = admin_client.post(ADD, {"preset": "xor"})
    run = Run.objects.get()
    assert response.url == run.get_absolute_url()
    assert (run.status, run.owner) == ("queued", admin_user)


def test_form_is_prefilled_with_preset_settings(admin_client, submit):
    for preset in get_presets().values():
        assert submit(admin_client, f"?preset={preset.name}").status_code == 302
        run = Run.objects.get(preset=preset.name)
        assert run.settings == preset.settings.model_dump(mode="json")
        assert (run.max_generations, run.max_seconds) == (preset.generations, preset.seconds)


def test_setting_shows_its_help_and_range(admin_client):
    page = admin_client.get(f"{ADD}?preset=xor").text
    assert "Networks in a generation." in page
    assert "2 to 50,000" in page


@pytest.mark.parametrize(
    ("overrides", "cause"),
    [
        ({"set-population": 1}, "greater than or equal to 2"),
        ({"set-population": "many"}, "Enter a whole number"),
        ({"set-transfers": "magic"}, "choose one or more"),
        ({"set-initial_hidden": 200}, "above max_neurons"),
        ({"set-recurrent": 0.5}, "no time steps"),
        ({"generations": ""}, "Give the run a budget"),
        ({"seed": 2**63}, "seed must be"),
        ({"varied": "population"}, "list its values"),
        ({"varied": "population", "values": "50 1"}, "greater than or equal to 2"),
        ({"varied": "population", "values": "50 60", "seeds": 51}, "at most 100"),
        ({"ancestor": SimpleUploadedFile("a.json", b"{]")}, "not valid JSON"),
    ],
)
def test_invalid_form_shows_error_and_preserves_input(admin_client, submit, overrides, cause):
    page = submit(admin_client, name="my words", **overrides).text
    assert cause in page
    assert 'value="my words"' in page
    assert not Run.objects.exists()


def test_sweep_gives_each_value_the_same_seeds(admin_client, submit):
    response = submit(admin_client, seed=7, seeds=2, varied="population", values="50,100")
    runs = Run.objects.order_by("pk")
    assert [(run.seed, run.settings["population"]) for run in runs] == [
        (7, 50),
        (7, 100),
        (8, 50),
        (8, 100),
    ]
    assert str(runs[0]) == f"xor #{runs[0].pk} (population=50)"
    assert response.url == "/runs/compare/?" + "&".join(f"run={run.pk}" for run in runs)


def test_rerun_copies_all_options_except_seed(admin_client, submit):
    overrides = {"add_node": 0.25, "stop_when_solved": False}
    first = lifecycle.queue_run("xor", seed=10**9, generations=44, overrides=overrides)
    submit(admin_client, f"?like={first.pk}")
    runs = Run.objects.all()
    assert len({run.seed for run in runs}) == 6
    assert all((run.settings, run.max_generations) == (first.settings, 44) for run in runs)


def test_ancestor_can_be_stored_genome_or_file(toy_presets, admin_client, submit):
    genome = evolve_preset("xor").champion
    submit(admin_client, f"?preset=xor&ancestor={genome.pk}")
    upload = SimpleUploadedFile("a.json", format_document(genome.document).encode())
    submit(admin_client, ancestor=upload)
    assert [run.ancestor for run in Run.objects.filter(status="queued")] == [genome.document] * 2
    from_genome, from_file = Run.objects.filter(status="queued").order_by("pk")
    assert (from_genome.ancestor_lineage["run_count"], from_file.ancestor_lineage) == (1, None)
    submit(admin_client, f"?like={from_genome.pk}")
    assert Run.objects.latest("pk").ancestor_lineage == from_genome.ancestor_lineage
    assert "not &#x27;toy&#x27;" in admin_client.get(f"{ADD}?preset=toy&ancestor={genome.pk}").text


def test_invalid_query_is_rejected(admin_client):
    assert "There is no preset" in admin_client.get(f"{ADD}?preset=nothing").text
    assert admin_client.get(f"{ADD}?like=many").status_code == 404


def test_repeated_preset_card_submission_queues_once(admin_client):
    first, second = (admin_client.get(ADD).context["submission_token"] for _ in range(2))
    urls = [
        admin_client.post(ADD, {"preset": "xor", "submission_token": token}).url
        for token in (first, first, second)
    ]
    assert urls[0] == urls[1] != urls[2]
    assert Run.objects.count() == 2


def test_repeated_settings_form_queues_once_unless_values_differ(admin_client, submit):
    urls = [submit(admin_client, submission_token="a", seeds=seeds).url for seeds in (2, 2, 3)]
    assert urls[0] == urls[1] != urls[2]
    assert Run.objects.count() == 5


def test_concurrent_duplicate_submissions_queue_once(transactional_db):
    barrier = Barrier(4)

    def queue(_):
        barrier.wait()
        with closing(connection):
            return sweeps.queue_sweep("xor", seeds=3, submission_key="key")

    with ThreadPoolExecutor(4) as executor:
        assert list(executor.map(queue, range(4))) == [list(Run.objects.order_by("pk"))] * 4
    assert Run.objects.count() == 3


def test_form_queues_another_algorithm_with_an_evaluations_budget(admin_client, submit):
    submit(admin_client, "?preset=xor&algorithm=es", seed=1, generations="", evaluations=500)
    run = Run.objects.get()
    assert "add_node" not in run.settings
    assert (
        build_reproduce_command(run)
        == "neuroweb evolve xor --seed 1 --algorithm es --evaluations 500"
    )
    assert "cannot run 2048" in admin_client.get(f"{ADD}?preset=2048&algorithm=backprop").text


def test_ancestor_above_max_links_is_refused_before_queueing(toy_presets, admin_client, submit):
    genome = evolve_preset("xor").champion
    page = submit(admin_client, f"?preset=xor&ancestor={genome.pk}", **{"set-max_links": 3})
    assert "max_links=3" in page.text
    assert Run.objects.count() == 1
