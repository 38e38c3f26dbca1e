"""Creates the data directory, the database and the secret key. Safe for concurrent processes."""

import logging
import secrets
import stat
from contextlib import suppress
from pathlib import Path

from django.conf import settings
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder
from filelock import FileLock

from evolution.engine.errors import InputError
from evolution.engine.files import write_atomically
from neuroweb.migrating import update_schema

logger = logging.getLogger(__name__)

LOCK_FILE_NAME = "setup.lock"
SECRET_KEY_FILE_NAME = "secret-key"
FIRST_START_MARKER_NAME = "started"
PRIVATE_FILE_MODE = 0o600


def create_directory() -> None:
    """Create the data directory if it is missing, and check that it is writable."""
    try:
        settings.DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)
        get_setup_lock().acquire().lock.release()
    except OSError as error:
        raise InputError(
            f"The data directory {settings.DATA_DIR} cannot be used: {error.strerror}. "
            "Set NEUROWEB_DATA_DIR to another path."
        ) from None


def get_setup_lock() -> FileLock:
    """Return the reentrant lock that serializes setup between processes."""
    return FileLock(settings.DATA_DIR / LOCK_FILE_NAME, is_singleton=True)


def get_sqlite_paths(database: Path | None = None) -> list[Path]:
    """Return the paths of a SQLite database (default: the site's), its WAL and its WAL index."""
    name = database or connection.settings_dict["NAME"]
    return [Path(f"{name}{suffix}") for suffix in ("", "-wal", "-shm")]


def describe_database() -> str:
    """Return the database's location for a message, without credentials."""
    name = connection.settings_dict["NAME"]
    return str(name) if connection.vendor == "sqlite" else f"the PostgreSQL database {name!r}"


def require_database() -> None:
    """Raise InputError unless the site's database exists. Create nothing."""
    is_missing = False
    if connection.vendor == "sqlite":
        # Connecting would create the file.
        path = get_sqlite_paths()[0]
        is_missing = not path.is_file() or path.stat().st_size == 0
    if is_missing or not MigrationRecorder(connection).has_table():
        raise InputError(
            f"There is no Neuroweb data in {describe_database()}. "
            "Check NEUROWEB_DATA_DIR and DATABASE_URL."
        )


def create_private_database() -> None:
    """Create the directory and the SQLite file, and restrict existing files to their owner."""
    create_directory()
    paths = [settings.DATA_DIR / SECRET_KEY_FILE_NAME]
    if connection.vendor == "sqlite" and not connection.is_in_memory_db():  # type: ignore[attr-defined]
        database, *wal_paths = get_sqlite_paths()
        # SQLite creates the WAL files with the permissions of the database file.
        with suppress(FileExistsError):
            database.touch(PRIVATE_FILE_MODE, exist_ok=False)
        paths += [database, *wal_paths]
    for path in paths:
        _restrict_to_owner(path)


def _restrict_to_owner(path: Path) -> None:
    try:
        mode = stat.S_IMODE(path.stat().st_mode)
        if mode & ~stat.S_IRWXU:
            path.chmod(mode & stat.S_IRWXU)
    except FileNotFoundError:
        pass
    except OSError as error:
        logger.warning("%s cannot be made private: %s.", path, error.strerror)


def migrate_database() -> None:
    """Create whatever is missing, and apply pending migrations."""
    create_directory()
    # Even connecting needs the lock: SQLite's first switch to WAL fails under contention.
    with get_setup_lock():
        create_private_database()
        update_schema()


def get_or_create_secret_key() -> str:
    """Return the stored secret key, generating it on first use."""
    create_directory()
    path: Path = settings.DATA_DIR / SECRET_KEY_FILE_NAME
    with get_setup_lock():
        _restrict_to_owner(path)
        if not path.exists() or not path.read_text().strip():
            write_atomically(path, secrets.token_urlsafe(50), PRIVATE_FILE_MODE)
        return path.read_text().strip()
