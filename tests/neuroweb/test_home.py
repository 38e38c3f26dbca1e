import pytest
from pytest_django.asserts import assertContains

from tests.support.records import make_run

pytestmark = pytest.mark.django_db


def test_empty_site_explains_how_to_start_a_run(client):
    assertContains(client.get("/"), "Nothing has evolved here yet")


def test_featured_run_prefers_running_then_replayable_then_queued(client):
    for fields in ({"status": "queued"}, {"generation": 30}, {"status": "running"}):
        run = make_run(**fields)
        make_run(status="failed", generation=50)
        assert client.get("/").context["summary"].run == run


def test_example_run_is_featured_only_without_another_replayable_run(client):
    example = make_run(pk=2, generation=30, submission_key="example:xor")
    assert client.get("/").context["summary"].run == example
    older = make_run(pk=1, generation=30)
    assert client.get("/").context["summary"].run == older
