import sys
from xml.etree import ElementTree

import onnxruntime
import pytest
from limits import parse
from pytest_django.asserts import assertContains, assertNotContains

from evolution.engine.network import parse_network, to_document
from evolution.runs.registry import get_task
from evolution.web import genome_cache, rate_limits
from tests.support.records import add_champion, make_document, make_link, make_run

pytestmark = pytest.mark.django_db


def test_champion_is_shown_beside_its_parents_with_its_assessment(client):
    parents = [make_document([make_link(0, 0, 2)]), make_document([make_link(0, 0, 2, 0.25)])]
    page = client.get(add_champion(make_run(), parents=parents).get_absolute_url())
    for text in ("Fitter parent", "Other parent", "matching", "1 added", "Rows right"):
        assertContains(page, text)


def test_champion_links_to_adjacent_champions(client):
    run = make_run()
    first, second, third = (add_champion(run, generation) for generation in (1, 10, 20))
    page = client.get(first.get_absolute_url())
    assertContains(page, f'rel="next" href="{second.get_absolute_url()}"')
    assertNotContains(page, third.get_absolute_url())
    assertNotContains(page, "Earlier champion")


def test_card_shows_last_champion_up_to_generation(client):
    run = make_run()
    for generation in (1, 10, 20):
        add_champion(run, generation)
    assertContains(client.get(f"/runs/{run.pk}/champion/19/"), "Champion of generation 10")


def test_download_contains_same_network_and_origin(client):
    genome = add_champion(make_run(seed=8), generation=12)
    response = client.get(f"/genomes/{genome.pk}/network.json")
    assert to_document(parse_network(response.content)) == genome.document
    assertContains(response, "evolve xor --seed 8 --generations 12")


def test_python_and_onnx_downloads_compute_the_genomes_outputs(client):
    genome = add_champion(make_run(seed=8), generation=12)
    expected = pytest.approx(genome.load_network()([0.25, 0.5]).tolist(), abs=1e-5)
    source, model = (client.get(f"/genomes/{genome.pk}/network.{each}") for each in ("py", "onnx"))
    for response in (source, model):
        assert b"evolve xor --seed 8 --generations 12" in response.content
        assertContains(client.get(genome.get_absolute_url()), response.wsgi_request.path)
    assert source["Content-Disposition"] == f'attachment; filename="genome_{genome.pk}.py"'

    exec(source.content, namespace := {})
    assert list(namespace["Network"]()([0.25, 0.5])) == expected
    session = onnxruntime.InferenceSession(model.content)
    outputs = session.run(None, {session.get_inputs()[0].name: [[0.25, 0.5]]})
    assert outputs[0][0].tolist() == expected


def test_onnx_download_without_the_extra_gives_its_install_command(client, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx", None)
    response = client.get(f"/genomes/{add_champion(make_run()).pk}/network.onnx")
    assertContains(response, "uv sync --inexact --extra onnx", status_code=409)


def test_diagram_downloads_as_svg(client):
    response = client.get(f"/genomes/{add_champion(make_run()).pk}/diagram.svg")
    assert ElementTree.fromstring(response.content).tag == "{http://www.w3.org/2000/svg}svg"
    assert response["Content-Disposition"].startswith("attachment")


def test_network_incompatible_with_task_is_not_evaluated(client):
    genome = add_champion(make_run(), document=make_document([], inputs=["only"]))
    assert client.get(f"/genomes/{genome.pk}/picture.json").status_code == 404


@pytest.mark.parametrize("path", ["", "diagram.svg", "picture.json"])
def test_cached_genome_is_served_while_new_ones_are_rate_limited(client, monkeypatch, path):
    run = make_run()
    cached, uncached = (f"/genomes/{add_champion(run, n).pk}/{path}" for n in (1, 2))
    expected = client.get(cached).content
    rate_limits.storage.reset()
    monkeypatch.setattr(genome_cache.RENDER_LIMIT, "rate", parse("1 per hour"))
    assert client.get(f"/genomes/{run.champion_id}/network.json").status_code == 200

    assert client.get(cached).content == expected
    response = client.get(uncached)
    assert response.status_code == 429
    assert int(response["Retry-After"]) > 0


@pytest.mark.parametrize("suffix", ["json", "onnx", "py"])
def test_network_downloads_are_rate_limited(client, monkeypatch, suffix):
    url = f"/genomes/{add_champion(make_run()).pk}/network.{suffix}"
    rate_limits.storage.reset()
    monkeypatch.setattr(genome_cache.RENDER_LIMIT, "rate", parse("1 per hour"))
    assert [client.get(url).status_code for _ in range(2)] == [200, 429]


@pytest.mark.parametrize("path", ["", "diagram.svg", "picture.json"])
def test_deleted_genome_is_not_served_from_cache(client, path):
    genome = add_champion(make_run())
    url = f"/genomes/{genome.pk}/{path}"
    assert client.get(url).status_code == 200
    genome.delete()
    assert client.get(url).status_code == 404


def test_page_and_card_render_when_diagram_fails(client, monkeypatch):
    monkeypatch.setattr(genome_cache, "render_svg", lambda document: 1 / 0)
    genome = add_champion(make_run(preset="tictactoe", task="tictactoe"))
    page = client.get(genome.get_absolute_url())
    assertContains(page, "Play against it")
    for response in (page, client.get(f"/runs/{genome.run_id}/champion/1/")):
        assertContains(response, "could not be drawn")
        assertContains(response, f'data-genome="{genome.pk}"')


def test_visualization_of_a_users_task_is_not_computed(client, monkeypatch):
    monkeypatch.setattr(type(get_task("xor")), "fingerprint", "from a task file")
    genome = add_champion(make_run())
    assert client.get(f"/genomes/{genome.pk}/picture.json").status_code == 404
    assertNotContains(client.get(genome.get_absolute_url()), "data-boundary")
