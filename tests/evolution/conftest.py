import textwrap

import pytest

from tests.support.commands import CommandProcess


@pytest.fixture
def toy_presets(settings, transactional_db):
    """Register the toy presets, on a database that other threads and processes can read."""
    settings.NEUROWEB_PRESET_MODULES = [*settings.NEUROWEB_PRESET_MODULES, "tests.support.toy_task"]


@pytest.fixture
def write_task_file(settings, tmp_path):
    """Return a function that writes and registers a task file, with `make_preset` imported."""

    def write_file(source, name="task.py"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(f"from evolution.tasks import make_preset\n{textwrap.dedent(source)}")
        settings.NEUROWEB_TASK_FILES = [*dict.fromkeys([*settings.NEUROWEB_TASK_FILES, str(path)])]
        return path

    return write_file


@pytest.fixture
def start_command(toy_presets, settings, tmp_path):
    """Return a function that starts a command as a process, with short leases and time slices."""
    settings.NEUROWEB_LEASE_SECONDS = 0.5
    settings.NEUROWEB_TURN_SECONDS = 0.2
    commands = []

    def start_process(*arguments):
        commands.append(CommandProcess(tmp_path / f"command-{len(commands)}.log", *arguments))
        return commands[-1]

    yield start_process
    for command in commands:
        command.kill()
