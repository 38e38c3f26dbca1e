import re
import threading
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlencode

import pytest
from django.db import connection
from limits import parse
from pytest_django.asserts import assertContains

from evolution.models import Run
from evolution.runs.examples import MAX_SECONDS
from neuroweb.learn import views, warmup
from neuroweb.learn.figures.base import Figure
from neuroweb.learn.glossary import TERMS
from neuroweb.learn.steps import STEPS, STEPS_BY_SLUG
from tests.support.records import make_run

each_step = pytest.mark.parametrize("step", STEPS, ids=lambda step: step.slug)
PERCEPTRON = STEPS_BY_SLUG["perceptron"]


@pytest.fixture(autouse=True)
def wait_for_every_warmup(monkeypatch):
    monkeypatch.setattr(warmup, "WAIT_SECONDS", None)


def get_figure(client, step, **overrides):
    query = urlencode(step.figure.get_initial_values() | overrides, doseq=True)
    return client.get(f"/learn/{step.slug}/figure.json?{query}")


@each_step
def test_figure_has_data_for_each_part_of_its_page(client, step):
    page, data = client.get(f"/learn/{step.slug}/").text, client.get(step.initial_figure_url).json()
    assert set(re.findall(r'data-panel="(.+?)"', page)) <= data["panels"].keys()
    assert ("data-plane" in page, "data-chart" in page) == ("plane" in data, "chart" in data)
    assert not data.get("is_solved")


@each_step
def test_figure_accepts_its_limits_and_rejects_values_beyond(client, step):
    for name, field in step.figure.form_type.base_fields.items():
        invalid_values = ["nan", "<b>", "n" * 31]
        if hasattr(field, "max_value"):
            invalid_values += [field.min_value - 1, field.max_value + 1, ""]
            for value in (field.min_value, field.max_value):
                assert get_figure(client, step, **{name: value}).status_code == 200
        for value in invalid_values:
            response = get_figure(client, step, **{name: value})
            assert response.status_code == 400
            assert response.json()["error"].startswith(f"{name}: ")


def test_figure_requests_are_rate_limited(client, monkeypatch):
    monkeypatch.setattr(views.FIGURE_LIMIT, "rate", parse("2 per hour"))
    assert [get_figure(client, PERCEPTRON).status_code for _ in range(3)] == [200, 200, 429]


def test_requests_during_a_warmup_get_status_202_and_share_it(client, monkeypatch):
    is_compiled, calls = threading.Event(), []

    def compute_when_compiled(**values):
        calls.append(values)
        is_compiled.wait()
        return {"summary": "Ready."}

    step = PERCEPTRON._replace(figure=Figure(PERCEPTRON.figure.form_type, compute_when_compiled))
    monkeypatch.setitem(STEPS_BY_SLUG, step.slug, step)
    monkeypatch.setattr(warmup, "WAIT_SECONDS", 0)
    assert [get_figure(client, step).status_code for _ in range(3)] == [202] * 3

    is_compiled.set()
    monkeypatch.setattr(warmup, "WAIT_SECONDS", None)
    assert get_figure(client, step).json() == {"summary": "Ready."}
    assert len(calls) == 2


def test_failed_warmup_raises_and_is_retried():
    divisors = [1, 0]
    figure = Figure(PERCEPTRON.figure.form_type, lambda **values: 1 / divisors.pop())
    with pytest.raises(ZeroDivisionError):
        warmup.wait_for_warmup(figure)
    assert warmup.wait_for_warmup(figure)


@pytest.mark.parametrize("suffix", ["", "figure.json", "run/"])
def test_unknown_step_is_not_found(client, suffix):
    assert client.get(f"/learn/unknown/{suffix}").status_code == 404


@pytest.mark.django_db
def test_each_example_is_queued_once_for_anonymous_visitors(client):
    urls = [client.get(f"/learn/{step.slug}/run/").url for step in STEPS]
    assert [client.get(f"/learn/{step.slug}/run/?seed=5").url for step in STEPS] == urls
    assert Run.objects.count() == len({step.example.key for step in STEPS})
    assert set(Run.objects.values_list("status", "max_seconds")) == {("queued", MAX_SECONDS)}
    for step, url in zip(STEPS, urls, strict=True):
        assertContains(client.get(url), f"Example: {step.example.name}")


@pytest.mark.django_db
def test_example_survives_a_rename_and_returns_after_deletion(client):
    url = client.get("/learn/genes/run/").url
    Run.objects.update(name="Renamed")
    make_run(name="Example: XOR")
    assert client.get("/learn/genes/run/").url == url
    Run.objects.all().delete()
    assert client.get("/learn/genes/run/").url == Run.objects.get().get_absolute_url()


@pytest.mark.django_db(transaction=True)
def test_simultaneous_visitors_share_one_example_run(client):
    def open_example(_):
        try:
            return type(client)().get("/learn/genes/run/").url
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as executor:
        urls = set(executor.map(open_example, range(4)))
    assert urls == {Run.objects.get().get_absolute_url()}


@pytest.mark.django_db
def test_run_page_terms_link_to_glossary_entries(client):
    glossary = client.get("/learn/glossary/").text
    page = client.get(make_run().get_absolute_url()).text
    anchors = set(re.findall(r'href="/learn/glossary/#(.+?)"', page))
    assert anchors >= {"fitness", "species", "champion", "threshold", "evolution-strategy"}
    assert anchors <= set(re.findall(r' id="(.+?)"', glossary))


def test_glossary_is_sorted_and_names_only_existing_steps():
    assert list(TERMS) == sorted(TERMS)
    assert {term.step_slug for term in TERMS.values()} == {"", *STEPS_BY_SLUG}
