"""Start-up time of commands on a warm cache, alternating with release 0.1.0 from Git's history."""

import os
import subprocess
import sys
from pathlib import Path
from statistics import median

import pytest

from tests.support.timing import measure_seconds

RELEASE_COMMIT = "e1f07b9"
REPEAT_COUNT = 7
ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def release_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("release")
    archive = subprocess.check_output(["git", "archive", RELEASE_COMMIT], cwd=ROOT)
    subprocess.run(["tar", "-x"], input=archive, cwd=directory, check=True)
    return directory


@pytest.fixture
def compare_versions(release_directory, tmp_path):
    """A function that returns a Python command line's median seconds, as (release, current)."""

    def time_command(source_directory, arguments):
        environment = os.environ | {"NEUROWEB_DATA_DIR": str(tmp_path / source_directory.name)}
        # An installed package has bytecode.
        environment.pop("PYTHONDONTWRITEBYTECODE", None)
        options = {"cwd": source_directory, "env": environment, "capture_output": True}
        command = [sys.executable, *arguments]
        return measure_seconds(lambda: subprocess.run(command, check=True, **options))

    def compare_versions(*arguments):
        # The first round compiles the kernels and creates the databases.
        _, *rounds = (
            [time_command(directory, arguments) for directory in (release_directory, ROOT)]
            for _ in range(1 + REPEAT_COUNT)
        )
        release, current = map(median, zip(*rounds, strict=True))
        print(f"\npython {' '.join(arguments)}: {release:.2f} s, now {current:.2f} s")
        return release, current

    return compare_versions


def test_import_time(compare_versions):
    assert compare_versions("-c", "import neuroweb")[1] < 0.1


def test_help_time(compare_versions):
    assert compare_versions("-m", "neuroweb", "evolve", "--help")[1] < 0.4


def test_evolve_xor_takes_a_third_less_than_the_release(compare_versions):
    release, current = compare_versions("-m", "neuroweb", "evolve", "xor", "--seed", "1")
    assert current <= release * 2 / 3
