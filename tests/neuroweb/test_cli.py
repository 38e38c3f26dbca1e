import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from neuroweb.cli import STANDALONE_PARSERS
from tests.support.site import Site, find_free_port


def get_error_line(result):
    assert result.returncode == 1
    [line] = result.stderr.splitlines()
    return line


@pytest.mark.parametrize("arguments", [["--help"], ["serve", "--help"]])
def test_help_creates_no_data_directory(tmp_path, arguments):
    site = Site(tmp_path)
    assert "usage: neuroweb" in site.run(*arguments)
    assert not site.data_directory.exists()


@pytest.mark.parametrize("command", STANDALONE_PARSERS)
def test_command_help_imports_neither_numpy_nor_models(command):
    code = f"""
import sys, neuroweb.cli
neuroweb.cli.main([{command!r}, "--help"])
print({{"numpy", "pydantic", "django.db.models"}} & set(sys.modules))
"""
    lines = subprocess.check_output([sys.executable, "-c", code], text=True).splitlines()
    assert lines[0].startswith(f"usage: neuroweb {command}")
    assert lines[-1] == "set()"


def test_django_setup_imports_neither_numba_nor_web_libraries():
    packages = {"numba", "twisted", "ninja"}
    code = f"import django, sys; django.setup(); print({packages} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_evolving_xor_imports_no_game(tmp_path):
    code = """
import sys, neuroweb.cli
neuroweb.cli.main(["evolve", "xor", "--generations", "1"])
print("games.tictactoe" in sys.modules)
"""
    environment = Site(tmp_path).environment
    output = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    assert output.splitlines()[-1] == "False"


def test_concurrent_commands_share_one_secret_key(tmp_path):
    site = Site(tmp_path)
    code = "from django.conf import settings; print(settings.SECRET_KEY, Run.objects.count())"
    commands = [site.spawn("shell", "-v", 0, "-c", code, stdout=subprocess.PIPE) for _ in range(3)]
    outputs = {command.communicate()[0] for command in commands}
    assert outputs == {f"{(site.data_directory / 'secret-key').read_text()} 0\n"}


def test_input_error_prints_one_line(tmp_path):
    assert "'chess'" in get_error_line(Site(tmp_path).run_unchecked("evolve", "chess"))


def test_corrupt_database_prints_one_line_and_is_not_modified(tmp_path):
    site = Site(tmp_path)
    site.data_directory.mkdir()
    database = site.data_directory / "neuroweb.sqlite3"
    database.write_text("not a database " * 100)
    assert "file is not a database" in get_error_line(site.run_unchecked("export", 1))
    assert database.read_text() == "not a database " * 100


def test_unusable_data_directory_is_named_in_error(tmp_path):
    site = Site(tmp_path)
    site.data_directory.touch()
    assert f"data directory {site.data_directory}" in get_error_line(site.run_unchecked("migrate"))


@pytest.mark.parametrize(
    ("environment", "cause"),
    [
        ({"DATABASE_URL": "nonsense://me:secret@host/name"}, "DATABASE_URL"),
        ({"DATABASE_URL": "postgres://me:secret@127.0.0.1:{port}/name"}, "refused"),
        ({"NEUROWEB_PUBLIC_URL": "example.org"}, "NEUROWEB_PUBLIC_URL"),
        ({"NEUROWEB_TURN_SECONDS": "3s"}, "NEUROWEB_TURN_SECONDS"),
    ],
)
def test_invalid_environment_prints_one_line_without_password(tmp_path, environment, cause):
    environment = {name: value.format(port=find_free_port()) for name, value in environment.items()}
    line = get_error_line(Site(tmp_path, **environment).run_unchecked("export", 1))
    assert cause in line
    assert "secret" not in line


@pytest.mark.parametrize(
    "arguments", [["backup", "copy"], ["export", 1], ["evolve", "--resume=1"]], ids=str
)
def test_command_on_missing_data_fails_and_creates_nothing(tmp_path, monkeypatch, arguments):
    monkeypatch.chdir(tmp_path)
    site = Site(tmp_path)
    assert f"no Neuroweb data in {site.data_directory}" in get_error_line(
        site.run_unchecked(*arguments)
    )
    assert list(tmp_path.iterdir()) == []


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX permissions")
def test_database_files_are_private_in_existing_directory(tmp_path):
    site = Site(tmp_path)
    site.data_directory.mkdir(mode=0o755)
    code = """
from django.conf import settings
str(settings.SECRET_KEY), Run.objects.count()
paths = [*settings.DATA_DIR.glob("*.sqlite3*"), settings.DATA_DIR / "secret-key"]
print(*(oct(path.stat().st_mode & 0o777) for path in paths))
"""
    assert site.run_shell(code).split() == ["0o600"] * 4

    # An open connection keeps the WAL files in place, as a running site does.
    with closing(sqlite3.connect(site.data_directory / "neuroweb.sqlite3")) as database:
        database.execute("DELETE FROM django_session").connection.commit()
        for path in site.data_directory.iterdir():
            path.chmod(0o644)
        assert site.run_shell(code).split() == ["0o600"] * 4
