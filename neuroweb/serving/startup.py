"""Starts the worker first, so that it and the web process load their modules in parallel."""

from contextlib import nullcontext

from django.conf import settings
from django.core.management.base import OutputWrapper

from neuroweb import cli
from neuroweb.serving import addresses
from neuroweb.serving.supervisor import WorkerSupervisor


def run_site(
    host: str, port: int, stdout: OutputWrapper, *, with_worker: bool = True, with_demo: bool = True
) -> None:
    """Set up Django, then serve on `host` and `port` until the process is interrupted."""
    # This loads the settings, so that no worker repeats the error of an invalid one.
    settings.ALLOWED_HOSTS = addresses.get_allowed_hosts(host)
    supervisor = WorkerSupervisor()
    with supervisor if with_worker else nullcontext():
        cli.set_up_django()
        from neuroweb.serving import bootstrap

        bootstrap.prepare_data(with_demo=with_demo)
        supervisor.allow_work()
        bootstrap.serve_site(host, port, stdout)
    stdout.write("Stopped.")
