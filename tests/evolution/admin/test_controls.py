import pytest
from django.urls import reverse

from evolution.models import Generation, Run
from evolution.runs import access, lifecycle
from evolution.runs.export import build_reproduce_command
from tests.support.runs import evolve_preset, reload_run, resume_run

pytestmark = pytest.mark.django_db

LIST = "/admin/evolution/run/"


def post_control(client, run, action, **data):
    return client.post(reverse("admin:evolution_run_control", args=[run.pk, action]), data)


def test_buttons_pause_resume_stop_and_extend_run(admin_client):
    run = lifecycle.queue_run("xor")
    for action, status in [("pause", "paused"), ("resume", "queued"), ("stop", "stopped")]:
        assert post_control(admin_client, run, action).url == run.get_absolute_url()
        assert reload_run(run).status == status
    post_control(admin_client, run, "extend", seconds=5000)
    assert (reload_run(run).status, reload_run(run).max_seconds) == ("queued", 5000)


def test_control_rejects_get_requests(admin_client):
    run = lifecycle.queue_run("xor")
    assert admin_client.get(f"{LIST}{run.pk}/control/stop/").status_code == 405
    assert reload_run(run).status == "queued"


def test_bulk_action_updates_eligible_runs_and_reports_skipped_runs(admin_client):
    active, ended = lifecycle.queue_run("xor"), lifecycle.queue_run("xor")
    lifecycle.stop_run(ended)
    data = {"action": "pause", "_selected_action": [active.pk, ended.pk]}
    page = admin_client.post(LIST, data, follow=True).text
    assert (reload_run(active).status, reload_run(ended).status) == ("paused", "stopped")
    assert f"Run {ended.pk} is stopped, so it cannot be paused" in page


def test_changelist_shows_effective_status_and_escapes_names(admin_client):
    lifecycle.queue_run("xor", name="<b>bold</b>")
    page = admin_client.get(LIST).text
    assert "No worker is alive" in page
    assert "<b>bold" not in page


def test_failed_runs_traceback_is_in_admin_but_not_on_site(toy_presets, admin_client, client):
    run = evolve_preset(overrides={"raise_at": 2})
    assert "a private detail" in admin_client.get(f"{LIST}{run.pk}/change/").text
    assert "a private detail" not in client.get(run.get_absolute_url()).text


def test_run_can_be_renamed_and_deleted(toy_presets, admin_client):
    run = evolve_preset()
    admin_client.post(f"{LIST}{run.pk}/change/", {"name": "Best yet"})
    assert "Best yet, with its generations" in admin_client.get(f"{LIST}{run.pk}/delete/").text
    admin_client.post(f"{LIST}{run.pk}/delete/", {"post": "yes"})
    assert not Run.objects.exists()
    assert not Generation.objects.exists()


def test_admin_action_grants_experimenter_role(admin_client, django_user_model):
    user = django_user_model.objects.create_user("pupil")
    data = {"action": "make_experimenters", "_selected_action": [user.pk]}
    admin_client.post(reverse("admin:accounts_user_changelist"), data)
    user.refresh_from_db()
    assert user.is_staff
    assert user.get_all_permissions() == {
        f"evolution.{verb}_run" for verb in ("add", "view", "change", "delete")
    }


def test_experimenters_budget_is_capped(student_client, submit, settings):
    settings.NEUROWEB_EXPERIMENTER_SECONDS = 20
    assert "at most 20 seconds" in submit(student_client, seconds=21).text
    submit(student_client, generations=10**9, seconds="")
    run = Run.objects.get()
    post_control(student_client, run, "extend", seconds=21)
    assert reload_run(run).max_seconds == 20


def test_experimenter_queue_quota_is_enforced(student_client, submit):
    too_many = access.MAX_ACTIVE_RUNS_PER_EXPERIMENTER + 1
    assert "runs in the queue" in submit(student_client, seeds=too_many).text
    assert not Run.objects.exists()


def test_experimenter_changes_only_their_own_runs(student, student_client, admin_user):
    own, other = (lifecycle.queue_run("xor", owner=user) for user in (student, admin_user))
    assert post_control(student_client, other, "stop").status_code == 403
    student_client.post(f"{LIST}{other.pk}/change/", {"name": "Mine now"})
    student_client.post(f"{LIST}{other.pk}/delete/", {"post": "yes"})
    student_client.post(LIST, {"action": "pause", "_selected_action": [own.pk, other.pk]})
    assert (reload_run(own).status, reload_run(other).status, reload_run(other).name) == (
        "paused",
        "queued",
        "",
    )


def test_other_staff_may_start_nothing(client, django_user_model):
    client.force_login(django_user_model.objects.create_user("clerk", is_staff=True))
    assert client.post(f"{LIST}add/", {"preset": "xor"}).status_code == 403


@pytest.mark.parametrize("action", ["pause", "resume", "stop", "extend"])
def test_repeated_control_changes_nothing_and_reports_no_error(admin_client, action):
    run = lifecycle.queue_run("xor")
    post_control(admin_client, run, action, seconds=99)
    before = Run.objects.values().get()
    response = post_control(admin_client, run, action, seconds=99)
    assert not list(response.wsgi_request._messages)
    assert Run.objects.values().get() == before


def test_extending_a_solved_run_keeps_settings_and_command_reproduces_it(toy_presets):
    solved = evolve_preset("xor")
    assert "stop_when_solved" not in build_reproduce_command(solved)
    extended = resume_run(solved, solved.generation + 5)
    assert (extended.generation, extended.settings) == (solved.generation + 5, solved.settings)
    assert build_reproduce_command(extended).endswith("--set stop_when_solved=false")


@pytest.mark.parametrize("action", ["resume", "extend"])
def test_run_with_changed_signature_is_refused_and_offers_a_new_run(admin_client, action):
    run = lifecycle.queue_run("xor")
    Run.objects.update(status="paused", task_signature={"inputs": ["a"], "outputs": ["b"]})
    page = admin_client.get(post_control(admin_client, run, action, seconds=99).url).text
    assert "cannot continue" in page
    assert "Start a new run</a>" in page
    assert reload_run(run).status == "paused"


def test_run_page_offers_a_new_run_from_its_champion(toy_presets, admin_client):
    run = evolve_preset("xor")
    assert f"ancestor={run.champion_id}" in admin_client.get(f"{LIST}{run.pk}/change/").text


def test_rejection_distinguishes_unowned_run_from_deleted_run(student_client):
    run = lifecycle.queue_run("xor")
    assert "is not yours" in student_client.get(f"{LIST}{run.pk}/change/", follow=True).text
    assert "Perhaps it was deleted" in student_client.get(f"{LIST}999/change/", follow=True).text
