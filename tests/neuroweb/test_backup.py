import gzip
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from django.core.management import call_command
from django.db import connection

from evolution.engine.errors import InputError
from evolution.runs.lifecycle import queue_run
from tests.support.arena import get_bundled_champion
from tests.support.http_client import HttpClient
from tests.support.site import ADMIN_NAME, ADMIN_PASSWORD, Site, wait_until_true

RELEASED_DATABASE = Path(__file__).parents[1] / "fixtures" / "data-0.1.0" / "neuroweb.sqlite3.gz"


@pytest.fixture(scope="module")
def released_backup(tmp_path_factory):
    path = tmp_path_factory.mktemp("released") / "neuroweb.sqlite3"
    path.write_bytes(gzip.decompress(RELEASED_DATABASE.read_bytes()))
    return path


@pytest.fixture
def empty_site(tmp_path, database_url):
    """A site that has not started, with an empty database of the test database's vendor."""
    site = Site(tmp_path / "new", "--no-demo", DJANGO_SUPERUSER_PASSWORD="not-used")
    if connection.vendor == "sqlite":
        yield site
        return
    name = f"{connection.settings_dict['NAME']}_restored"
    site.environment["DATABASE_URL"] = f"{database_url}_restored"
    connection.cursor().execute(f"CREATE DATABASE {name}")
    yield site
    connection.cursor().execute(f"DROP DATABASE {name} WITH (FORCE)")


def get_restore_error(site, path):
    result = site.run_unchecked("restore", path)
    assert result.returncode == 1
    [line] = result.stderr.splitlines()
    return line


@pytest.mark.slow
def test_restored_site_resumes_run_and_keeps_guest_match(tmp_path, database_url, empty_site):
    run = queue_run("xor", overrides={"stop_when_solved": False, "population": 2000}, seconds=600)
    backup = tmp_path / "backup"
    with Site(tmp_path / "old", "--no-demo", DATABASE_URL=database_url) as site:
        guest = HttpClient(site)
        match_path = guest.post("/play/start/", champion=get_bundled_champion("2048").pk)
        rows_before = wait_until_true(lambda: guest.generations(run.pk))
        site.run("backup", backup)
    assert backup.stat().st_mode & 0o077 == 0

    empty_site.run("restore", backup)
    with empty_site:
        guest.site = empty_site
        with guest.socket(f"/ws{match_path}") as socket:
            assert '"position"' in socket.recv()
        admin = HttpClient(empty_site)
        assert admin.sign_in(ADMIN_NAME, ADMIN_PASSWORD)
        restored_count = len(admin.generations(run.pk))
        wait_until_true(lambda: len(admin.generations(run.pk)) > restored_count)
        rows = admin.generations(run.pk)
    assert rows[: len(rows_before)] == rows_before
    assert [int(row.split(",")[0]) for row in rows] == list(range(1, len(rows) + 1))
    assert "holds data" in get_restore_error(empty_site, backup)


def test_restore_rejects_truncated_backup_and_creates_nothing(tmp_path, empty_site):
    backup = tmp_path / "backup"
    call_command("backup", backup)
    content = backup.read_bytes()
    for size in (len(content) // 2, len(content) - 1):
        backup.write_bytes(content[:size])
        assert "truncated or corrupt" in get_restore_error(empty_site, backup)
    assert not empty_site.data_directory.exists()


def test_restore_migrates_released_backup(tmp_path, released_backup):
    site = Site(tmp_path)
    site.run("restore", released_backup)
    assert (site.data_directory / "neuroweb.sqlite3").stat().st_mode & 0o077 == 0
    assert site.run_shell("print(User.objects.get_by_natural_key('PLAYER'))") == "player"


@pytest.mark.parametrize(
    ("content", "statement", "reason"),
    [
        (b"some text", None, "not a Neuroweb backup"),
        (b"PGDMP", None, "is a PostgreSQL backup"),
        (b"", "CREATE TABLE notes (text)", "not a Neuroweb backup"),
        (None, "INSERT INTO django_migrations VALUES (999, 'games', '9999', '')", "newer version"),
    ],
)
def test_restore_rejects_foreign_file_and_creates_nothing(
    tmp_path, released_backup, content, statement, reason
):
    site, path = Site(tmp_path), tmp_path / "backup"
    path.write_bytes(released_backup.read_bytes() if content is None else content)
    if statement:
        with closing(sqlite3.connect(path, isolation_level=None)) as database:
            database.execute(statement)
    assert reason in get_restore_error(site, path)
    assert list(tmp_path.iterdir()) == [path]


def test_restore_rejects_directory_with_leftover_wal(tmp_path, released_backup):
    site = Site(tmp_path)
    site.data_directory.mkdir()
    (site.data_directory / "neuroweb.sqlite3-wal").write_text("keep me")
    assert "holds data" in get_restore_error(site, released_backup)
    assert [path.read_text() for path in site.data_directory.iterdir()] == ["keep me"]


@pytest.mark.django_db
def test_backup_does_not_replace_existing_file(tmp_path):
    (tmp_path / "existing").write_text("keep me")
    with pytest.raises(InputError, match="exists already"):
        call_command("backup", tmp_path / "existing")
    assert (tmp_path / "existing").read_text() == "keep me"


@pytest.mark.django_db
def test_backup_into_missing_directory_names_cause(tmp_path):
    with pytest.raises(InputError, match="cannot be written: No such file"):
        call_command("backup", tmp_path / "missing" / "backup")
