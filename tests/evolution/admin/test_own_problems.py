"""Starting runs on an uploaded table or a Gymnasium environment."""

import sys

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from evolution.engine.errors import InputError
from evolution.models import Run
from evolution.models.dataset import Dataset
from evolution.runs import environments
from evolution.runs.registry import get_preset
from tests.support.records import add_champion, make_run
from tests.support.tables import build_csv

pytestmark = pytest.mark.django_db
ADD = "/admin/evolution/run/add/"


def upload_table(client, content=None, url="table/", **options):
    file = SimpleUploadedFile("boxes & co.csv", build_csv() if content is None else content)
    return client.post(ADD + url, {"file": file, "objective": "auto", "split_seed": 0} | options)


def test_upload_leads_to_a_sweep_of_private_runs(student, student_client, submit):
    first, second = (upload_table(student_client, target="area", ignore="size") for _ in range(2))
    assert first.url == second.url
    dataset = Dataset.objects.get()
    assert (dataset.owner, dataset.is_private) == (student, True)
    assert get_preset(dataset.name).task.signature.inputs == ("width", "height")
    submit(student_client, first.url.removeprefix(ADD) + "&algorithm=neat", seeds=2)
    runs = Run.objects.values_list("dataset", "algorithm", "metric_name")
    assert list(runs) == [(dataset.pk, "neat", "Test R²")] * 2


def test_default_target_is_the_last_column(student_client):
    assert "Predicting size" in student_client.get(upload_table(student_client).url).text


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (None, {"target": "<i>"}, "no column &#x27;&lt;i&gt;&#x27;. Its columns: width, height"),
        (None, {"objective": "regression"}, "needs numbers in"),
        (None, {"split_seed": -1}, "split_seed"),
        (b"a,b\n" + b"1,x\n2,x\n" * 20, {}, "has only one value"),
        (b"a,b\n\xff\xfe,1\n", {}, "not UTF-8"),
        (b"", {}, "is empty"),
    ],
    ids=["target", "objective", "seed", "one class", "encoding", "empty"],
)
def test_invalid_upload_names_the_cause(student_client, content, options, message):
    assert message in upload_table(student_client, content, **options).text
    assert not Dataset.objects.exists()


@pytest.mark.parametrize(
    ("constant", "limit", "message"),
    [
        ("MAX_UPLOAD_BYTES", 100, "at most 100 bytes, got "),
        ("MAX_UPLOAD_CELLS", 359, "90 rows × 4 columns"),
        ("MAX_UPLOAD_VALUES", 449, "90 rows × 5 inputs"),
    ],
)
def test_upload_past_a_limit_is_refused(student_client, monkeypatch, constant, limit, message):
    monkeypatch.setattr(f"evolution.admin.tables.{constant}", limit)
    assert message in upload_table(student_client, target="area").text
    assert not Dataset.objects.exists()


def test_columns_are_listed_without_storing_the_table(student_client):
    response = upload_table(student_client, url="table/columns/")
    assert response.json() == {"columns": ["width", "height", "area", "size"], "error": ""}
    assert "UTF-8" in upload_table(student_client, b"\xff", "table/columns/").json()["error"]
    assert not Dataset.objects.exists()


@pytest.mark.parametrize("url", ["table/", "table/columns/"])
def test_upload_needs_permission_to_start_runs(client, django_user_model, url):
    assert upload_table(client, url=url).status_code == 302
    client.force_login(django_user_model.objects.create_user("clerk", is_staff=True))
    assert upload_table(client, url=url).status_code == 403
    assert not Dataset.objects.exists()


def test_registered_environment_starts(student_client):
    pytest.importorskip("gymnasium")
    assert '<option value="gym:CartPole-v1" selected>' in student_client.get(ADD).text
    response = student_client.post(ADD, {"preset": "gym:CartPole-v1", "show_settings": ""})
    assert "set-episodes" in student_client.get(response.url).text
    student_client.post(ADD, {"preset": "gym:CartPole-v1"})
    assert Run.objects.values_list("metric_name", "visualization").get() == (
        "Mean return",
        "episode",
    )


@pytest.mark.parametrize("name", ["gym:json:CartPole-v1", "gym:Unknown-v0", "gym:"])
def test_unregistered_environment_is_never_loaded(admin_client, monkeypatch, name):
    pytest.importorskip("gymnasium")
    monkeypatch.setattr(environments, "load_environment_preset", pytest.fail)
    run = make_run(preset=name, task=name)
    for response in (
        admin_client.post(ADD, {"preset": name}),
        admin_client.get(ADD, {"preset": name}),
        admin_client.get(ADD, {"like": run.pk}),
    ):
        assert "only Gymnasium&#x27;s registered environments" in response.text
    assert Run.objects.count() == 1


def test_missing_extra_shows_the_install_command_and_keeps_pages(admin_client, monkeypatch):
    monkeypatch.setitem(sys.modules, "gymnasium", None)
    assert "--extra gym" in admin_client.get(ADD).text
    run = make_run(preset="gym:CartPole-v1", task="gym:CartPole-v1", metric_name="Mean return")
    for record in (run, add_champion(run)):
        assert "Mean return" in admin_client.get(record.get_absolute_url()).text


def test_failed_inspection_is_not_repeated_at_once(monkeypatch):
    pytest.importorskip("gymnasium")
    names = []

    def raise_error(name):
        names.append(name)
        raise RuntimeError("no display")

    monkeypatch.setattr(environments, "load_environment_preset", raise_error)
    monkeypatch.setattr(environments, "_failures", {})
    for _ in range(2):
        with pytest.raises(InputError, match="Cannot load gym:Broken-v0: no display"):
            get_preset("gym:Broken-v0")
    assert names == ["gym:Broken-v0"]
