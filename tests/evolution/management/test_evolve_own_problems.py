"""`evolve` on a table and on an environment, and its exports."""

import io
import json
import runpy

import pytest
from django.core.management import call_command

import neuroweb
from evolution.formats.neat_config import read_neat_config
from evolution.models import Run
from evolution.runs.export import build_reproduce_command
from tests.support.neat_files import write_neat_config

pytestmark = pytest.mark.django_db(transaction=True)


def run_evolve(*arguments):
    output = io.StringIO()
    call_command("evolve", *map(str, arguments), "--json", stdout=output, stderr=io.StringIO())
    return json.loads(output.getvalue())


def test_table_run_resumes_and_repeats_after_its_file_is_deleted(tmp_path):
    path = tmp_path / "parity.csv"
    path.write_text("x;sign\n" + "".join(f"{x},5;{'+-'[x < 0]}ve\n" for x in range(-30, 30)))
    run_id = run_evolve(f"csv:{path}", "--set", "target=sign", "--generations", 2)["run"]
    path.unlink()

    resumed = run_evolve("--resume", run_id, "--generations", 4, "--save", tmp_path / "net.py")
    repeated = run_evolve(*build_reproduce_command(Run.objects.get(pk=run_id)).split()[2:])

    assert (repeated["generations"], repeated["best_fitness"]) == (4, resumed["best_fitness"])
    assert runpy.run_path(tmp_path / "net.py")["Network"]().predict([-20]) == "-ve"


def test_table_without_a_target_creates_no_run(tmp_path):
    (tmp_path / "table.csv").write_text("a,b\n1,2\n")

    with pytest.raises(neuroweb.InputError, match=r"needs target=COLUMN\. Its columns: a, b"):
        run_evolve(f"csv:{tmp_path / 'table.csv'}")
    assert not Run.objects.exists()


def test_environment_run_resumes_and_saves_a_policy(tmp_path):
    options = ["--threads", 1, "--save", tmp_path / "policy.txt"]
    first = run_evolve("gym:FrozenLake-v1", "--seed", 1, "--generations", 1, *options)

    resumed = run_evolve("--resume", first["run"], "--generations", 2, *options)

    assert (resumed["status"], resumed["generations"]) == ("finished", 2)
    assert neuroweb.load_policy(tmp_path / "policy.txt")(0) in range(4)


def test_neat_config_gives_the_settings_that_set_does_not(tmp_path):
    path, errors = write_neat_config(tmp_path, pop_size=20, num_outputs=1), io.StringIO()
    arguments = ["xor", "--neat-config", path, "--set", "add_node=0.25", "--generations", 2]

    call_command("evolve", *map(str, arguments), stdout=io.StringIO(), stderr=errors)

    run = Run.objects.get()
    assert run.generations.get(number=1).population == 20
    assert run.settings == run.settings | read_neat_config(path).settings | {"add_node": 0.25}
    assert "no counterpart: bias_mutate_rate, compatibility_threshold, elitism" in errors.getvalue()
