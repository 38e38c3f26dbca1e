"""Backs up a live database to one file, and restores that file into an empty database."""

import os
import secrets
import shutil
import sqlite3
import subprocess
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from django.conf import settings
from django.contrib.sessions.backends.db import SessionStore
from django.contrib.sessions.models import Session
from django.core.signing import TimestampSigner
from django.db import connection
from django.db.backends.postgresql.client import DatabaseClient
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from evolution.engine.errors import InputError
from neuroweb import data_directory

MAGIC_BYTES = {"sqlite": b"SQLite format 3\0", "postgresql": b"PGDMP"}
VENDOR_NAMES = {"sqlite": "SQLite", "postgresql": "PostgreSQL"}
REQUIRED_MIGRATIONS = {(app, "0001_initial") for app in ("accounts", "evolution", "games")}
# Entries that do not make a data directory non-empty.
IGNORED_FILE_NAMES = {
    data_directory.LOCK_FILE_NAME,
    data_directory.SECRET_KEY_FILE_NAME,
    ".DS_Store",
    "lost+found",
}


class InvalidBackupError(InputError):
    """A file is not a complete backup that this version can restore."""

    def __init__(self, path: Path, reason: str) -> None:
        super().__init__(f"{path} cannot be restored: {reason}.")


def get_default_backup_path() -> Path:
    """Return a timestamped file name in the working directory."""
    suffix = "sqlite3" if connection.vendor == "sqlite" else "dump"
    return Path(f"neuroweb-{timezone.now():%Y%m%d-%H%M%S}.{suffix}")


def create_backup(path: Path) -> None:
    """Write a consistent snapshot of the database to the new file `path`."""
    data_directory.require_database()
    with _create_atomically(path) as temporary_path:
        if connection.vendor == "sqlite":
            with connection.cursor() as cursor:
                cursor.execute("VACUUM INTO %s", [str(temporary_path)])
        else:
            options = ["--format=custom", f"--file={temporary_path}"]
            result = _run_postgresql_client("pg_dump", *options)
            if result.returncode:
                raise InputError(f"pg_dump failed: {result.stderr}")


def restore_backup(path: Path) -> None:
    """Validate the backup at `path`, load it into the empty database, and migrate it."""
    _check_vendor(path)
    _require_empty_database(path)
    is_sqlite = connection.vendor == "sqlite"
    migrations = _read_sqlite_migrations(path) if is_sqlite else _read_postgresql_migrations(path)
    _check_migrations(path, migrations)
    data_directory.create_directory()
    with data_directory.get_setup_lock():
        # Another process may have created the database since the first check.
        _require_empty_database(path)
        if is_sqlite:
            with _create_atomically(data_directory.get_sqlite_paths()[0]) as temporary_path:
                shutil.copyfile(path, temporary_path)
        else:
            _load_postgresql_dump(path)
        _sign_sessions()
        (settings.DATA_DIR / data_directory.FIRST_START_MARKER_NAME).touch()
        data_directory.migrate_database()


@contextmanager
def _create_atomically(path: Path) -> Iterator[Path]:
    """Yield a private temporary file, and rename it to `path` if the block succeeds."""
    _require_new_file(path)
    temporary_path = path.absolute().with_name(f".{secrets.token_hex(8)}.tmp")
    try:
        temporary_path.touch(data_directory.PRIVATE_FILE_MODE, exist_ok=False)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}.") from None
    try:
        yield temporary_path
        with temporary_path.open("rb+") as file:
            os.fsync(file.fileno())
        _require_new_file(path)
        temporary_path.rename(path)
    finally:
        temporary_path.unlink(missing_ok=True)


def _require_new_file(path: Path) -> None:
    if path.exists():
        raise InputError(f"{path} exists already. Name a new file.")


def _require_empty_database(backup_path: Path) -> None:
    if connection.vendor != "sqlite":
        if connection.introspection.table_names():
            raise InputError(
                f"Cannot restore into {data_directory.describe_database()}: it holds data. "
                "Set DATABASE_URL to a new, empty database."
            )
        return
    entries = [*settings.DATA_DIR.glob("*"), *data_directory.get_sqlite_paths()]
    for entry in filter(Path.exists, entries):
        if entry.name not in IGNORED_FILE_NAMES and not entry.samefile(backup_path):
            raise InputError(
                f"Cannot restore into {entry.parent}: it holds data ({entry.name}). "
                "Set NEUROWEB_DATA_DIR to a new or empty directory."
            )


def _check_vendor(path: Path) -> None:
    try:
        with path.open("rb") as file:
            header = file.read(max(map(len, MAGIC_BYTES.values())))
    except OSError as error:
        raise InvalidBackupError(path, str(error.strerror)) from None
    vendor = next((name for name, magic in MAGIC_BYTES.items() if header.startswith(magic)), None)
    if vendor is None:
        raise InvalidBackupError(path, "it is not a Neuroweb backup")
    if vendor != connection.vendor:
        raise InvalidBackupError(
            path,
            f"it is a {VENDOR_NAMES[vendor]} backup, "
            f"but DATABASE_URL selects {connection.display_name}",
        )


def _check_migrations(path: Path, applied: set[tuple[str, str]]) -> None:
    if not applied >= REQUIRED_MIGRATIONS:
        raise InvalidBackupError(path, "it is not a Neuroweb backup")
    if unknown := applied - MigrationLoader(None).disk_migrations.keys():
        name = ".".join(min(unknown))
        raise InvalidBackupError(path, f"a newer version wrote it (unknown migration {name})")


def _read_sqlite_migrations(path: Path) -> set[tuple[str, str]]:
    """Check the file's integrity without modifying it, and return its (app, migration) pairs."""
    wal_path = data_directory.get_sqlite_paths(path)[1]
    if wal_path.exists() and wal_path.stat().st_size:
        raise InvalidBackupError(
            path, f"part of its data is in {wal_path.name}; copy it with `neuroweb backup` first"
        )
    uri = f"{path.absolute().as_uri()}?immutable=1"
    try:
        with closing(sqlite3.connect(uri, uri=True)) as database:
            # integrity_check reads a truncated last page as zeros, which it may accept.
            [(expected_size,)] = database.execute(
                "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
            )
            [(integrity,)] = database.execute("PRAGMA integrity_check(1)")
            if integrity != "ok" or path.stat().st_size < expected_size:
                raise InvalidBackupError(path, "it is truncated or corrupt")
            if not database.execute("PRAGMA table_info(django_migrations)").fetchall():
                return set()
            return set(database.execute("SELECT app, name FROM django_migrations"))
    except sqlite3.DatabaseError as error:
        raise InvalidBackupError(path, f"it is truncated or corrupt ({error})") from None


def _read_postgresql_migrations(path: Path) -> set[tuple[str, str]]:
    """Read the whole dump without a connection, and return its (app, migration) pairs."""
    source = str(path.absolute())
    _check_pg_restore(path, _run_program("pg_restore", f"--file={os.devnull}", source))
    options = ["--data-only", "--table=django_migrations", "--file=-"]
    result = _run_program("pg_restore", *options, source)
    _check_pg_restore(path, result)
    # COPY rows have the tab-separated columns id, app, name and applied.
    rows = [line.split("\t") for line in result.stdout.splitlines()]
    return {(row[1], row[2]) for row in rows if len(row) == 4}


def _check_pg_restore(path: Path, result: subprocess.CompletedProcess[str]) -> None:
    if result.returncode:
        raise InvalidBackupError(path, f"it is truncated or corrupt ({result.stderr.strip()})")


def _load_postgresql_dump(path: Path) -> None:
    options = ["--single-transaction", "--no-owner", "--no-privileges", str(path.absolute())]
    # --dbname takes the database name, which is the last of the connection arguments.
    result = _run_postgresql_client("pg_restore", *options, "--dbname")
    if result.returncode:
        raise InputError(f"pg_restore failed, and changed nothing: {result.stderr}")


def _run_postgresql_client(program: str, *options: str) -> subprocess.CompletedProcess[str]:
    """Run `program` with the connection arguments that Django would pass to psql."""
    (_, *arguments), environment = DatabaseClient.settings_to_cmd_args_env(
        connection.settings_dict, ["--no-password", *options]
    )
    return _run_program(program, *arguments, **(environment or {}))


def _run_program(
    program: str, *arguments: str, **environment: str
) -> subprocess.CompletedProcess[str]:
    if not shutil.which(program):
        raise InputError(f"PostgreSQL's {program} must be on the PATH.")
    return subprocess.run(
        [program, *arguments], env=os.environ | environment, capture_output=True, text=True
    )


def _sign_sessions() -> None:
    """Replace each session's signature with one by this site's secret key.

    A guest's matches are reachable only through the token in their session, and a backup does not
    contain the key. If the key differs, signed-in sessions still fail Django's password hash check.
    """
    signer = TimestampSigner(salt=SessionStore().key_salt)
    sessions = list(Session.objects.all())
    for session in sessions:
        # The stored format is payload:timestamp:signature.
        session.session_data = signer.sign(session.session_data.rsplit(signer.sep, 2)[0])
    Session.objects.bulk_update(sessions, ["session_data"], batch_size=200)
