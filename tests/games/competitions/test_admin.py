import re
from datetime import UTC, datetime

import pytest
from django.contrib.auth.models import Permission
from django.core.files.uploadedfile import SimpleUploadedFile

from evolution.models import Dataset, Run, RunGroup
from games.models import Competition
from tests.support.competitions import (
    add_scored_entry,
    create_client,
    create_competition,
    finish_competition,
    get_user,
    reload_competition,
)
from tests.support.tables import build_csv, store_private_table

pytestmark = pytest.mark.django_db
URL = "/admin/games/competition/"
FIELDS = {
    "title": "Cup",
    "deadline": "2999-01-01T12:00+02:00",
    "max_evaluations": 1000,
    "max_entries": 3,
    "submission_token": "a",
}


def create_teacher_client(name):
    """Return a client for staff who have the competitions' permissions, and no others."""
    user = get_user(name)
    user.is_staff = True
    user.save()
    user.user_permissions.set(Permission.objects.filter(codename__endswith="_competition"))
    return create_client(name)


def test_repeated_form_creates_one_competition(admin_client):
    fields = FIELDS | {"allowed_settings": ["sigma"]}
    urls = {admin_client.post(f"{URL}add/?preset=2048&algorithm=es", fields).url for _ in range(2)}
    competition = Competition.objects.get()
    assert urls == {competition.get_absolute_url()}
    assert (competition.algorithm, competition.allowed_settings) == ("es", ["sigma"])
    assert competition.deadline == datetime(2999, 1, 1, 10, tzinfo=UTC)
    assert competition.join_token in admin_client.get(urls.pop()).text


@pytest.mark.parametrize(
    ("preset", "fields", "message"),
    [
        ("2048", {"allowed_settings": ["games"]}, "games is not one of"),
        ("xor", {"max_evaluations": 299}, "at least 300 evaluations"),
        ("xor", {"deadline": "2020-01-01T00:00"}, "must be in the future"),
        ("xor", {"deadline": "9999-12-31T23:59-10:00"}, "at most 2999"),
        ("xor", {"max_entries": 0}, "greater than or equal to 1"),
        ("2048&algorithm=backprop", {}, "cannot run 2048"),
        ("gym:module:Name", {}, "only Gymnasium"),
    ],
)
def test_invalid_competition_is_refused(admin_client, preset, fields, message):
    assert message in admin_client.post(f"{URL}add/?preset={preset}", FIELDS | fields).text
    assert not RunGroup.objects.exists()


def test_upload_leads_to_the_form_and_deletion_removes_the_table(admin_client):
    options = {"file": SimpleUploadedFile("a.csv", build_csv())}
    form = admin_client.get(f"{URL}add/table/").context["form"]
    options |= {name: value for name, value in form.initial.items() if value is not None}
    admin_client.post(admin_client.post(f"{URL}add/table/", options).url, FIELDS)
    competition = Competition.objects.get(dataset=Dataset.objects.get())
    add_scored_entry(competition, "ada")
    admin_client.post(f"{URL}{competition.pk}/delete/", {"post": "yes"})
    assert [model.objects.count() for model in (RunGroup, Run, Dataset)] == [0, 0, 0]


def test_teacher_without_run_permissions_can_use_every_url_of_the_upload_page():
    client = create_teacher_client("teacher")
    page = client.get(f"{URL}add/table/").text
    (columns_url,) = re.findall(r'data-columns-url="(.+?)"', page)
    response = client.post(columns_url, {"file": SimpleUploadedFile("a.csv", build_csv())})
    assert response.status_code == 200
    assert "size" in response.json()["columns"]
    breadcrumbs = page.partition('class="breadcrumbs"')[2].partition("</div>")[0]
    urls = re.findall(r'href="(.+?)"', breadcrumbs)
    assert [client.get(url).status_code for url in urls] == [200] * 3


def test_preset_list_explains_a_task_file_that_is_left_out(admin_client, settings, tmp_path):
    settings.NEUROWEB_TASK_FILES = [str(tmp_path / "missing.py")]
    assert "missing.py is left out: there is no such file" in admin_client.get(f"{URL}add/").text


def test_teacher_reaches_only_their_own_competitions_and_tables():
    competition, client = create_competition(), create_teacher_client("other")
    assert "Cup" not in client.get(URL).text
    for pk in (competition.pk, 10**30):
        assert client.get(f"{URL}{pk}/change/").status_code == 302
    name = store_private_table(get_user("teacher")).name
    assert "no stored table" in client.get(f"{URL}add/", {"preset": name}).text
    assert "Cup" in create_teacher_client("teacher").get(URL).text


def test_rules_are_fixed_by_the_first_entry_and_the_deadline_by_passing(admin_client):
    def post_changes(**fields):
        response = admin_client.post(f"{URL}{competition.pk}/change/", FIELDS | fields, follow=True)
        return reload_competition(competition), response.text

    competition = create_competition()
    assert post_changes(max_evaluations=500)[0].max_evaluations == 500
    add_scored_entry(competition, "ada")
    changed, _ = post_changes(max_evaluations=900, max_entries=4)
    assert (changed.max_evaluations, changed.max_entries) == (500, 4)
    assert "can only rise" in post_changes(max_entries=1)[1]
    finish_competition(competition)
    changed, _ = post_changes(title="Final")
    assert (changed.title, changed.status, changed.is_open) == ("Final", "finished", False)


def test_index_offers_a_competition_to_a_teacher_who_cannot_start_runs():
    text = create_teacher_client("teacher").get("/admin/").text
    assert (text.count("Create a competition"), text.count("Start a run")) == (1, 0)


@pytest.mark.parametrize("url", [f"{URL}add/", "/admin/evolution/run/add/"])
def test_preset_list_links_to_environments_and_tables(admin_client, url):
    text = admin_client.get(url).text
    assert text.index('href="#own-problems"') < text.index('id="own-problems"')
