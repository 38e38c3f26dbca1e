"""A run on an uploaded table is visible only to the table's owner and to those who manage runs."""

from urllib.parse import quote

import pytest
from channels.routing import URLRouter
from channels.testing import WebsocketCommunicator
from django.contrib.auth.models import AnonymousUser
from django.test import Client
from django.urls import reverse

from evolution.models import Run
from evolution.runs.access import grant_experimenter_role
from evolution.runs.datasets import store_table
from evolution.runs.lifecycle import queue_run
from evolution.web import urls
from tests.support.records import add_species
from tests.support.runs import evolve_preset
from tests.support.tables import build_table, store_private_table

pytestmark = pytest.mark.django_db(transaction=True)
TIMEOUT_SECONDS = 30
ADMIN = "/admin/evolution/run/"
# The values of the URL parameters other than `pk`.
PARAMETERS = {"generation": 2, "number": 1}


@pytest.fixture
def users(django_user_model, admin_user):
    accounts = django_user_model.objects
    for name in ("owner", "other"):
        grant_experimenter_role(accounts.filter(pk=accounts.create_user(name).pk))
    named = {name: accounts.get(username=name) for name in ("owner", "other")}
    return named | {"manager": admin_user, "anonymous": AnonymousUser()}


@pytest.fixture
def run(users):
    run = evolve_preset(store_private_table(users["owner"]).name, generations=2)
    add_species(run)
    # With these, every URL has something to return.
    Run.objects.update(ancestor=run.champion.document, visualization="episode")
    Run.objects.update(owner=users["owner"])
    return run


def create_client(user):
    client = Client()
    if user.is_authenticated:
        client.force_login(user)
    return client


def list_record_urls(run):
    """Return each of the lab's URLs that has a primary key, for this run and its champion."""
    primary_keys = {"runs": run.pk, "genomes": run.champion_id}
    for pattern in urls.urlpatterns:
        if names := pattern.pattern.converters:
            values = PARAMETERS | {"pk": primary_keys[str(pattern.pattern).split("/")[0]]}
            arguments = {name: values[name] for name in names}
            yield reverse(f"evolution:{pattern.name}", kwargs=arguments) + "?first=1&last=2"


def list_overview_urls(run):
    for pattern in urls.urlpatterns:
        if not pattern.pattern.converters:
            yield reverse(f"evolution:{pattern.name}", query={"run": run.pk})
    yield "/"


def check_hidden(client, run):
    for url in list_record_urls(run):
        assert client.get(url).status_code == client.head(url).status_code == 404, url
    for url in list_overview_urls(run):
        response = client.get(url)
        assert (response.status_code, "secret" in response.text) == (200, False), url
    response = client.get(reverse("games:watch", args=["genome", run.champion_id]))
    assert (response.status_code, "secret" in response.text) == (404, False)


def test_pages_are_hidden_from_others_even_after_they_were_cached(run, users):
    for name in ("owner", "manager"):
        client = create_client(users[name])
        for url in list_record_urls(run):
            assert client.get(url).status_code < 400, url
        for url in list_overview_urls(run):
            assert "secret.csv" in client.get(url).text, url
    for name in ("other", "anonymous"):
        check_hidden(create_client(users[name]), run)


def test_run_stays_private_after_its_owner_is_deleted(run, users):
    users["owner"].delete()
    for name in ("other", "anonymous"):
        check_hidden(create_client(users[name]), run)
    assert create_client(users["manager"]).get(run.get_absolute_url()).status_code == 200


def test_admin_hides_the_table_from_other_experimenters(run, users):
    client = create_client(users["other"])
    assert "secret" in create_client(users["owner"]).get(f"{ADMIN}add/").text
    for url in ("", "add/", f"{run.pk}/change/", f"{run.pk}/delete/", f"{run.pk}/history/"):
        assert "secret" not in client.get(ADMIN + url, follow=True).text, url
    for query in (f"like={run.pk}", f"preset=xor&ancestor={run.champion_id}"):
        assert client.get(f"{ADMIN}add/?{query}").status_code == 404
    assert client.post(f"{ADMIN}{run.pk}/control/stop/").status_code == 404
    for response in (
        client.get(f"{ADMIN}add/?preset={quote(run.preset)}"),
        client.post(f"{ADMIN}add/", {"preset": run.preset}),
    ):
        assert "There is no stored table" in response.text
    assert Run.objects.count() == 1


def test_table_from_the_command_line_is_public(client):
    run = queue_run(store_table("open.csv", build_table()).name)
    assert "Predicting size" in client.get(run.get_absolute_url()).text


async def test_sockets_are_closed_to_others(run, users):
    expected = {"owner": "history", "manager": "history", "other": "error", "anonymous": "error"}
    for pattern in urls.websocket_urlpatterns:
        url = str(pattern.pattern).replace("<int:pk>", str(run.pk))
        for name, message_type in expected.items():
            socket = WebsocketCommunicator(URLRouter(urls.websocket_urlpatterns), url)
            socket.scope["user"] = users[name]
            await socket.connect(TIMEOUT_SECONDS)
            assert (await socket.receive_json_from(TIMEOUT_SECONDS))["type"] == message_type
            await socket.disconnect(timeout=TIMEOUT_SECONDS)
