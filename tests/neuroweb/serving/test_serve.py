"""`serve` and `runserver` as processes: setup, output and shutdown."""

import re
import signal
import socket
from urllib.error import HTTPError

import psutil
import pytest
from django.core.management import call_command

from evolution.engine.errors import InputError
from tests.support.http_client import HttpClient
from tests.support.site import Site, wait_until_true

QUEUE_LONG_RUN = """
from evolution.runs.lifecycle import queue_run
queue_run("xor", overrides={"stop_when_solved": False, "population": 2000}, seconds=600)
"""


def has_exited(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_first_start_creates_admin_and_demo_runs_only_once(tmp_path):
    unset = {"DJANGO_SUPERUSER_USERNAME": "", "DJANGO_SUPERUSER_PASSWORD": ""}
    site = Site(tmp_path, "--no-worker", **unset)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        result = site.run_unchecked("serve", "--port", port)
    assert result.returncode == 1
    assert re.fullmatch(f"Error: Cannot listen on .* port {port}: .*in use.*\n", result.stderr)

    with site:
        password = re.search(r"Password: +(\w+)", site.output)[1]
        assert site.url in site.output
        assert site.output.endswith("neuroweb changepassword admin\n")
        admin = HttpClient(site)
        assert admin.sign_in("admin", password)
        assert (site.data_directory / "secret-key").stat().st_mode & 0o777 == 0o600
        assert site.children() == []
        assert "Demo: 2048" in admin.get("/runs/")
        admin.post("/admin/evolution/run/2/delete/", post="yes")

        site.restart()
        assert "Password" not in site.output
        runs = admin.get("/admin/evolution/run/")
        assert "Demo: tic-tac-toe" in runs
        assert "Demo: Connect Four" in runs
        assert "Demo: 2048" not in runs


def test_killed_worker_is_replaced_and_sigint_stops_all_processes(tmp_path):
    with Site(tmp_path, "--no-demo") as site:
        [first] = wait_until_true(site.children)
        first.kill()
        site.run_shell(QUEUE_LONG_RUN)
        wait_until_true(lambda: HttpClient(site).generations(1))
        children = site.children()
        with site.socket("/ws/runs/1/") as run_socket:
            run_socket.recv()
            site.process.send_signal(signal.SIGINT)
            assert site.process.wait() == 0
    assert first not in children
    assert all(map(has_exited, children))
    assert "The worker exited with code -9" in site.output
    assert "Traceback" not in site.output
    assert site.output.endswith("Stopped.\n")
    assert site.run_shell("print(Run.objects.get().status)") == "queued"


def test_worker_exits_when_serve_is_killed(tmp_path):
    with Site(tmp_path, "--no-demo") as site:
        site.run_shell(QUEUE_LONG_RUN)
        wait_until_true(lambda: HttpClient(site).generations(1))
        children = wait_until_true(site.children)
        site.process.kill()
        wait_until_true(lambda: all(map(has_exited, children)), seconds=60)


class DevelopmentSite(Site):
    command = "runserver"
    port_options = ()


@pytest.mark.slow
def test_runserver_has_debug_static_files_sockets_worker_and_autoreload(tmp_path):
    # Python imports sitecustomize at startup, so the autoreloader watches it.
    module = tmp_path / "sitecustomize.py"
    module.touch()
    site = DevelopmentSite(tmp_path, PYTHONPATH=str(tmp_path))
    site.run_shell(QUEUE_LONG_RUN)
    (site.data_directory / "started").touch()
    with site:
        try:
            client = HttpClient(site)
            assert "--accent" in client.get("/static/site/tokens.css")
            with pytest.raises(HTTPError) as error:
                client.get("/missing/")
            assert "DEBUG = True" in error.value.read().decode()
            wait_until_true(lambda: client.generations(1))
            with site.socket("/ws/runs/1/") as run_socket:
                assert "history" in run_socket.recv()

            old_processes = site.children()
            module.write_text("# edited")
            wait_until_true(lambda: site.output.count("Admin: ") == 2)
            wait_until_true(lambda: all(map(has_exited, old_processes)))
            assert "Runs" in client.get("/runs/")
            assert "Traceback" not in site.output
        finally:
            # Ctrl-C reaches both processes. Django's autoreloader does not forward signals.
            for server in psutil.Process(site.process.pid).children():
                server.terminate()


@pytest.mark.parametrize("address", ["0.0.0.0:8000", "0:8000", "[::]:8000"])
def test_runserver_rejects_non_loopback_address(address, monkeypatch):
    monkeypatch.setattr("django.core.management.commands.runserver.Command.run", pytest.fail)
    with pytest.raises(InputError, match="must be loopback"):
        call_command("runserver", address)
