from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from evolution.engine.errors import InputError
from evolution.models.dataset import Dataset
from evolution.runs import datasets
from evolution.runs.datasets import delete_expired_datasets, store_table
from evolution.runs.deletion import delete_run
from evolution.runs.lifecycle import queue_run
from evolution.runs.registry import get_preset, get_task
from tests.support.runs import evolve_preset, get_stored_rows, resume_run
from tests.support.tables import build_table, store_private_table

pytestmark = pytest.mark.django_db


def test_same_table_is_one_row_per_owner(admin_user):
    first, second = (store_table("a.csv", build_table()) for _ in range(2))
    assert first == second
    assert store_table("a.csv", build_table(), admin_user) != first
    assert store_table("a.csv", build_table(split_seed=1)) != first
    assert Dataset.objects.count() == 3


def test_long_file_name_gives_a_valid_preset_name():
    name = store_table("a\0\n" + "é" * 300, build_table()).name
    assert len(name) <= 100
    assert name.isprintable()
    assert get_preset(name).name == get_task(name).name == name


def test_name_collision_never_returns_another_table(monkeypatch, admin_user):
    monkeypatch.setattr(datasets, "DIGEST_LENGTH", 0)
    store_private_table(admin_user, "a.csv")
    with pytest.raises(InputError, match="Rename the file"):
        store_table("a.csv", build_table())


def test_oversized_table_is_refused(monkeypatch):
    monkeypatch.setattr(datasets, "MAX_STORED_BYTES", 2159)
    with pytest.raises(InputError, match=r"has 2,160 bytes .* at most 2,159"):
        store_table("a.csv", build_table())


def test_pages_and_deletion_do_not_read_the_rows(admin_client):
    run = queue_run(store_table("unread.csv", build_table()).name)
    datasets._build_preset.cache_clear()
    with CaptureQueriesContext(connection) as queries:
        for url in ("/runs/", run.get_absolute_url(), "/admin/evolution/run/add/"):
            assert "unread.csv" in admin_client.get(url).text
        delete_run(run)
    assert [query for query in queries if '"splits"' in query["sql"]] == []


@pytest.mark.django_db(transaction=True)
def test_run_resumes_from_the_stored_rows():
    name = store_table("a.csv", build_table()).name
    uninterrupted, run = (evolve_preset(name, generations=count) for count in (6, 3))
    datasets._build_preset.cache_clear()
    assert get_stored_rows(resume_run(run, 6)) == get_stored_rows(uninterrupted)
    assert (run.metric_name, run.visualization) == ("Test accuracy, %", "table")


def test_dataset_is_deleted_with_its_last_run():
    name = store_table("a.csv", build_table()).name
    first, second = queue_run(name), queue_run(name)
    delete_run(first)
    assert get_preset(name)
    delete_run(second)
    assert not Dataset.objects.exists()
    with pytest.raises(InputError, match="There is no stored table"):
        get_preset(name)


def test_only_datasets_without_a_run_expire():
    used, _, stored_again = (store_table(name, build_table()) for name in "abc")
    queue_run(used.name)
    Dataset.objects.update(stored_at=timezone.now() - timedelta(hours=25))
    store_table("c", build_table())
    delete_expired_datasets()
    assert set(Dataset.objects.all()) == {used, stored_again}
