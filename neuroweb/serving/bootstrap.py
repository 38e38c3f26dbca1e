"""Starts the site once Django is set up: the demo runs, the first admin and the web server."""

import os
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.management.base import OutputWrapper
from django.utils.crypto import get_random_string

from evolution.engine.errors import InputError
from evolution.models import Run
from evolution.runs.lifecycle import queue_run
from games.arena import maintenance
from neuroweb import data_directory
from neuroweb.accounts.models import User
from neuroweb.serving import addresses


class DemoRun(NamedTuple):
    """A run that the first start queues."""

    preset: str
    name: str
    overrides: dict[str, Any]


# By the time that a first generation takes, so that a new site soon has something to show.
DEMO_RUNS = (
    # Tic-tac-toe is solved within seconds, and its fitness improves long after that.
    DemoRun("tictactoe", "Demo: tic-tac-toe", {"stop_when_solved": False}),
    DemoRun("2048", "Demo: 2048", {}),
    # NEAT throughout, because refinement has a single species. Shallow games give more generations.
    DemoRun("connect4", "Demo: Connect Four", {"refine_after": 0, "fitness_depth": 2}),
)
DEMO_SECONDS = 60
# More generations would make the species chart unreadable.
DEMO_GENERATIONS = 1500

# Omits characters that are easily confused.
PASSWORD_CHARACTERS = "abcdefghjkmnpqrstuvwxyz23456789"
PASSWORD_LENGTH = 16


class AdminCredentials(NamedTuple):
    """The first admin. generated_password is None if the environment supplied the password."""

    username: str
    generated_password: str | None


def prepare_data(*, with_demo: bool) -> None:
    """Migrate the database, and on the first start queue the demo runs if `with_demo`."""
    data_directory.migrate_database()
    with data_directory.get_setup_lock():
        record_first_start(with_demo=with_demo)


def serve_site(host: str, port: int, stdout: OutputWrapper) -> None:
    """Serve on `host` and `port` until the process is interrupted."""
    # Hashing the password releases the GIL, so it overlaps the import of the server.
    with ThreadPoolExecutor(1) as executor:
        pending_admin = None if has_superuser() else executor.submit(build_admin)
        from neuroweb.serving.server import WebServer

    # Deferred until the port is bound, so that a generated password is always printed.
    def on_listening(bound_port: int) -> None:
        urls = addresses.get_site_urls(host, bound_port)
        settings.NEUROWEB_NETWORK_URLS = urls[1:]
        with data_directory.get_setup_lock():
            maintenance.start_maintenance()
            credentials = save_admin_if_missing(*pending_admin.result()) if pending_admin else None
        stdout.write(format_banner(urls, credentials))
        stdout.flush()

    WebServer(host, port, on_listening).run()


def format_banner(urls: list[str], credentials: AdminCredentials | None) -> str:
    """Return the startup message, with the credentials of an admin that was just created."""
    lines = [
        f"Neuroweb is running, with its data in {settings.DATA_DIR}. Ctrl-C stops it.",
        "",
        f"  Site:      {urls[0]}",
        *(f"  Network:   {url}" for url in urls[1:]),
        f"  Admin:     {urls[0]}admin/",
    ]
    if credentials:
        username, password = credentials
        lines += [
            f"  Name:      {username}",
            f"  Password:  {password or '(from DJANGO_SUPERUSER_PASSWORD)'}",
            "",
            f"Shown only this once. To reset the password: neuroweb changepassword {username}",
        ]
    return "\n".join(lines)


def has_superuser() -> bool:
    """Return whether any account is a superuser."""
    return User.objects.filter(is_superuser=True).exists()


def build_admin() -> tuple[User, AdminCredentials]:
    """Build an unsaved superuser from the DJANGO_SUPERUSER_* variables."""
    admin = User(
        username=os.environ.get("DJANGO_SUPERUSER_USERNAME") or "admin",
        email=os.environ.get("DJANGO_SUPERUSER_EMAIL", ""),
        is_staff=True,
        is_superuser=True,
    )
    configured_password = os.environ.get("DJANGO_SUPERUSER_PASSWORD")
    password = configured_password or get_random_string(PASSWORD_LENGTH, PASSWORD_CHARACTERS)
    admin.set_password(password)
    return admin, AdminCredentials(admin.username, None if configured_password else password)


def save_admin_if_missing(admin: User, credentials: AdminCredentials) -> AdminCredentials | None:
    """Save `admin` and return `credentials`, unless a superuser exists."""
    if has_superuser():
        return None
    try:
        admin.full_clean()
    except ValidationError as error:
        raise InputError(
            f"The admin {admin.username!r} cannot be created: {error.messages[0]} "
            "Change DJANGO_SUPERUSER_USERNAME or DJANGO_SUPERUSER_EMAIL."
        ) from None
    admin.save()
    return credentials._replace(username=admin.username)


def record_first_start(*, with_demo: bool) -> None:
    """Mark the data directory as started. The first time, queue the demo runs if `with_demo`."""
    # A marker file and not the absence of runs, so that deleted demo runs are not recreated.
    marker = settings.DATA_DIR / data_directory.FIRST_START_MARKER_NAME
    if with_demo and not marker.exists():
        for preset, name, overrides in DEMO_RUNS:
            if not Run.objects.filter(name=name).exists():
                queue_run(
                    preset,
                    overrides=overrides,
                    generations=DEMO_GENERATIONS,
                    seconds=DEMO_SECONDS,
                    name=name,
                )
    marker.touch()
