import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.contrib.auth import get_user_model
from django.db import connection
from django.urls import reverse

from evolution.engine.errors import InputError
from evolution.models import Run
from evolution.runs.access import grant_experimenter_role
from evolution.runs.deletion import delete_run
from evolution.runs.registry import get_preset
from games.competitions import entries, lifecycle
from games.competitions.board import get_board
from games.models import Entrant, Entry
from tests.support.competitions import (
    add_scored_entry,
    create_client,
    create_competition,
    evolve_queued_runs,
    get_user,
    pass_deadline,
    reload_competition,
    start_entry,
)

pytestmark = pytest.mark.django_db


@pytest.fixture
def competition(db):
    return create_competition(allowed_settings=["population", "add_node"], max_entries=2)


def submit_entry(client, competition, token="a", **fields):
    fields = {"set-population": 150, "set-add_node": 0.2, "submission_token": token} | fields
    return client.post(reverse("competitions:enter", args=[competition.pk]), fields, follow=True)


def test_join_link_grants_only_its_competition(competition):
    other, client = create_competition(), create_client("ada")
    assert client.get(competition.get_join_url()).status_code == 200
    assert submit_entry(client, competition).status_code == 403
    for _ in range(2):
        assert client.post(competition.get_join_url()).url == competition.get_absolute_url()
    assert [str(each) for each in Entrant.objects.all()] == ["ada"]
    assert (get_user("ada").is_staff, get_user("ada").get_all_permissions()) == (False, set())
    assert submit_entry(client, other).status_code == 403
    assert competition.join_token not in client.get(competition.get_absolute_url()).text
    assert submit_entry(client, competition).status_code == 200


def test_guest_and_revoked_or_expired_link_cannot_join(competition):
    assert "Sign up to join" in create_client("").post(competition.get_join_url()).text
    create_client("teacher").post(
        reverse("competitions:control", args=[competition.pk]), {"action": "replace_link"}
    )
    assert create_client("ada").post(competition.get_join_url()).status_code == 404
    url = pass_deadline(competition).get_join_url()
    assert "deadline has passed" in create_client("ada").post(url).text
    assert not Entrant.objects.exists()


def test_teacher_at_the_server_gets_a_link_for_the_network(competition, settings):
    def get_page(host):
        return create_client("teacher").get(competition.get_absolute_url(), HTTP_HOST=host).text

    settings.ALLOWED_HOSTS = ["*"]
    assert "opens only on this computer" in get_page("localhost:8000")
    settings.NEUROWEB_NETWORK_URLS = ["http://teacher.test:8000/"]
    assert f"http://teacher.test:8000{competition.get_join_url()}" in get_page("localhost:8000")
    assert f"http://other.test{competition.get_join_url()}" in get_page("other.test")


def test_entry_takes_only_the_allowed_fields(competition, settings):
    settings.NEUROWEB_EXPERIMENTER_SECONDS = 1
    entries.join_competition(competition, get_user("ada"))
    extra_fields = {"seed": 10**9, "evaluations": 10**9, "set-trial_every": 1, "ancestor": "{}"}
    response = submit_entry(create_client("ada"), competition, **extra_fields)
    run = Run.objects.get()
    assert response.redirect_chain == [(run.get_absolute_url(), 302)]
    assert "only its owner and the teacher" in response.text
    assert run.settings == competition.settings | {"add_node": 0.2}
    assert (run.max_evaluations, run.max_seconds, run.ancestor) == (3000, None, None)
    assert run.seed != 10**9
    with pytest.raises(InputError, match="may not change trial_every"):
        start_entry(competition, "ada", trial_every=1)


@pytest.mark.django_db(transaction=True)
def test_entry_evolves_with_the_competitions_algorithm():
    preset = get_preset("xor").with_algorithm("es")
    competition = create_competition(preset, allowed_settings=["sigma"], max_evaluations=500)
    start_entry(competition, "ada", sigma=0.5)
    evolve_queued_runs()
    run = Run.objects.get()
    assert (run.algorithm, run.status, run.settings["sigma"]) == ("es", "finished", 0.5)
    assert 500 - run.settings["population"] < run.evaluations <= 500


def test_invalid_settings_use_no_entry(competition):
    entries.join_competition(competition, get_user("ada"))
    client = create_client("ada")
    assert "at most 1,500" in submit_entry(client, competition, **{"set-population": 5000}).text
    assert "equal to 1" in submit_entry(client, competition, **{"set-add_node": 2}).text
    assert not Entry.objects.exists()


def test_repeated_submission_uses_one_entry_and_deletion_frees_none(competition):
    entries.join_competition(competition, get_user("ada"))
    client = create_client("ada")
    for token in "aabb":
        assert submit_entry(client, competition, token).redirect_chain
    assert list(Entry.objects.order_by("pk").values_list("number", flat=True)) == [1, 2]
    delete_run(Run.objects.first())
    assert "used all your entries" in submit_entry(client, competition, "c").text
    assert Run.objects.count() == 1


@pytest.mark.django_db(transaction=True)
def test_concurrent_submissions_respect_the_limit(competition):
    entrant = entries.join_competition(competition, get_user("ada"))

    def submit(key):
        try:
            return entries.start_entry(entrant, {}, key).submission_key == key
        except InputError:
            return False
        finally:
            connection.close()

    with ThreadPoolExecutor(6) as pool:
        assert sum(pool.map(submit, "aabbcc")) == 4
    assert (Entry.objects.count(), Run.objects.count()) == (2, 2)


def test_final_entry_is_the_best_unless_another_is_chosen(competition):
    def post_action(**fields):
        url = reverse("competitions:change_entry", args=[competition.pk])
        text = create_client("ada").post(url, fields, follow=True).text
        errors = re.findall(r'notice error" role="status">(.*?)<', text)
        return errors or get_board(competition, get_user("ada"))[0].entry_number

    first, _ = (add_scored_entry(competition, "ada", score) for score in (1, 2))
    assert post_action(choose=1) == 1
    assert post_action(choose="") == 2
    assert post_action(choose=3) == ["You have no entry 3."]
    assert post_action(choose=1) == post_action(stop=1) == post_action(stop=1) == 1
    assert Run.objects.get(pk=first.run_id).status == "stopped"
    delete_run(first.run)
    assert get_board(competition, get_user("ada"))[0].entry_number == 2
    pass_deadline(competition)
    assert post_action(choose=2) == ["The deadline has passed."]


def test_excluded_entrant_leaves_the_board_until_restored(competition):
    entry, teacher = add_scored_entry(competition, "ada"), create_client("teacher")
    url = reverse("competitions:entrants", args=[competition.pk])
    fields = {"entrant": entry.entrant_id}
    assert create_client("ada").post(url, fields).status_code == 403
    other_url = reverse("competitions:entrants", args=[create_competition().pk])
    assert teacher.post(other_url, fields).status_code == 404

    teacher.post(url, fields | {"is_excluded": "true"})
    assert (get_board(competition, get_user("ada")), Run.objects.get().status) == ([], "paused")
    with pytest.raises(InputError, match="excluded"):
        start_entry(competition, "ada")

    teacher.post(url, fields)
    assert (len(get_board(competition, get_user("ada"))), Run.objects.get().status) == (1, "queued")


def test_excluded_experimenter_cannot_resume_their_entry_in_the_admin(competition):
    entry = add_scored_entry(competition, "ada")
    grant_experimenter_role(get_user_model().objects.filter(username="ada"))
    lifecycle.set_entrant_excluded(entry.entrant, True)

    url = reverse("admin:evolution_run_control", args=[entry.run_id, "resume"])
    response = create_client("ada").post(url)

    assert (response.status_code, Run.objects.get().status) == (403, "paused")


def test_nothing_starts_after_closing(competition):
    entrant = entries.join_competition(competition, get_user("ada"))
    lifecycle.close_competition(competition)
    deadline = reload_competition(competition).deadline
    lifecycle.close_competition(competition)
    assert reload_competition(competition).deadline == deadline
    with pytest.raises(InputError, match="deadline has passed"):
        entries.start_entry(entrant, {}, "a")
