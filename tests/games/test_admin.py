import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from evolution.engine.network import MAX_FILE_BYTES
from games.arena import opponents
from games.models import Champion
from tests.support.arena import get_bundled_champion, get_bundled_path, load_bundled_document
from tests.support.records import make_document, make_link

pytestmark = pytest.mark.usefixtures("champions")

CHANGELIST_URL = "/admin/games/champion/"


def post_upload(client, content):
    fields = {
        "name": "Brought along",
        "featured": "on",
        "file": SimpleUploadedFile("n.json", content),
    }
    return client.post(f"{CHANGELIST_URL}add/", fields)


def test_upload_with_bom_and_crlf_is_evaluated_and_featured(admin_client):
    text = get_bundled_path("tictactoe", "master").read_text()
    post_upload(admin_client, text.replace("\n", "\r\n").encode("utf-8-sig"))
    champion = opponents.get_featured_champions("tictactoe").get(source="upload")
    assert (champion.name, champion.assessment["figures"]["games_lost"]) == ("Brought along", 0)
    assert "Loses 0 of" in admin_client.get(CHANGELIST_URL).text


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lambda: "{", "not valid JSON"),
        (lambda: " " * (MAX_FILE_BYTES + 1), "at most 5 MB"),
        (lambda: json.dumps(make_document([make_link(0, 0, 2)])), "not a game"),
        (
            lambda: json.dumps(load_bundled_document("tictactoe", "club") | {"task": "2048"}),
            "inputs",
        ),
    ],
)
def test_invalid_upload_is_rejected_with_its_cause(admin_client, content, cause):
    form = post_upload(admin_client, content().encode()).context["adminform"].form
    assert cause in form.errors["file"][0]
    assert not Champion.objects.filter(source="upload").exists()


def test_anonymous_user_cannot_upload(client):
    post_upload(client, get_bundled_path("2048", "novice").read_bytes())
    assert not Champion.objects.filter(source="upload").exists()


def test_staff_can_rename_and_hide_bundled_champion(admin_client):
    url = f"{CHANGELIST_URL}{get_bundled_champion('2048').pk}/"
    admin_client.post(f"{url}change/", {"name": "Pupil", "hidden": "on"})
    champion = get_bundled_champion("2048")
    assert (champion.name, champion.hidden, champion.featured) == ("Pupil", True, False)


def test_repeated_upload_creates_one_champion(admin_client):
    content = get_bundled_path("tictactoe", "club").read_bytes()
    assert [post_upload(admin_client, content).status_code for _ in range(2)] == [302, 302]
    assert Champion.objects.filter(source="upload").count() == 1


def test_deleting_bundled_champion_is_rejected_with_its_cause(admin_client):
    pk = get_bundled_champion("2048").pk
    selection = {"action": "delete_selected", "_selected_action": pk, "post": "yes"}
    for url, data in [(f"{pk}/delete/", {"post": "yes"}), ("", selection)]:
        text = admin_client.post(CHANGELIST_URL + url, data, follow=True).text
        assert "“Novice” comes with Neuroweb" in text
        assert "permission" not in text
    assert Champion.objects.filter(pk=pk).exists()


def test_uploaded_champion_can_be_deleted(admin_client):
    post_upload(admin_client, get_bundled_path("tictactoe", "club").read_bytes())
    pk = Champion.objects.get(source="upload").pk
    selection = {"action": "delete_selected", "_selected_action": pk, "post": "yes"}
    admin_client.post(CHANGELIST_URL, selection)
    assert not Champion.objects.filter(pk=pk).exists()
