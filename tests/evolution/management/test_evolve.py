import errno
import io
import json
import os
import shlex
import signal

import pytest
from django.core.management import call_command
from django.db import OperationalError

from evolution.engine.errors import DatabaseUnavailableError, InputError
from evolution.engine.network import load_network
from evolution.models import Run
from evolution.runs import lifecycle
from evolution.runs.storage import GenerationRecorder
from tests.support.runs import evolve_preset, get_stored_rows, wait_for_run
from tests.support.site import wait_until_true

pytestmark = pytest.mark.usefixtures("toy_presets")

ENDLESS_COMMAND = (
    "evolve",
    "toy",
    "--seed",
    1,
    "--generations",
    10**9,
    "--set",
    "sleep_seconds=0.0002",
)


def run_evolve(*arguments):
    output = io.StringIO()
    call_command("evolve", *map(str, arguments), "--json", stdout=output)
    return json.loads(output.getvalue())


def start_endless_run(start_command):
    command = start_command(*ENDLESS_COMMAND)
    return command, wait_until_true(Run.objects.filter(generation__gt=0).first)


def test_json_reports_stored_run():
    result = run_evolve("toy", "--seed", 3, "--generations", 5, "--set", "population=12")
    run = Run.objects.get()
    assert result == {
        "run": run.pk,
        "status": "finished",
        "solved": False,
        "generations": 5,
        "evaluations": 60,
        "moves": 0,
        "best_fitness": run.generations.get(number=5).best_fitness,
        "seconds": run.seconds,
    }


def test_saved_champion_has_command_that_reproduces_it(tmp_path):
    first, again = tmp_path / "first.json", tmp_path / "again.json"
    run_evolve("toy", "--set", "transfers=relu, tanh", "--set", "add_node=0.4", "--save", first)
    command = json.loads(first.read_text())["origin"]["command"]
    run_evolve(*shlex.split(command)[2:], "--save", again)
    assert again.read_text() == first.read_text()


def test_run_starts_from_saved_network(tmp_path):
    path = tmp_path / "xor.json"
    run_evolve("xor", "--seed", 1, "--save", path)
    assert load_network(path).hidden_count > 0
    assert run_evolve("xor", "--from", path, "--generations", 1)["solved"]
    with pytest.raises(InputError, match="for the task 'xor', not 'toy'"):
        run_evolve("toy", "--from", path)


def test_finished_run_continues_only_with_larger_budget():
    run = run_evolve("toy", "--generations", 5)["run"]
    assert run_evolve("--resume", run)["generations"] == 5
    assert run_evolve("--resume", run, "--generations", 8)["generations"] == 8
    with pytest.raises(InputError, match="already used 8 generations"):
        run_evolve("--resume", run, "--generations", 6)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("", "Name a preset"),
        ("nothing", "no preset 'nothing'"),
        ("xor --set colour=red", "no setting 'colour'"),
        ("xor --set population", "KEY=VALUE"),
        ("xor --set population=1", "population"),
        ("xor --set add_node=nan", "add_node"),
        ("xor --generations 0", "generations must be"),
        ("xor --seconds nan", "seconds must be"),
        ("xor --seed -1", "seed must be"),
        ("xor --threads 0", "threads must be"),
        ("xor --save no/such/directory.json", "no directory"),
        ("xor --save .", "it is a directory"),
        ("xor --from missing.json", "Cannot read"),
        ("--resume 99999999999999999999", "no run"),
        ("xor --evaluations 0", "evaluations must be"),
        ("xor --algorithm annealing", "algorithm must be one of"),
        ("double-pole --algorithm backprop", "cannot run"),
        ("xor --from-run 999", "no run 999"),
        ("--resume 1 --algorithm es", "keeps its preset"),
        ("xor --resume 1", "keeps its preset"),
    ],
)
def test_invalid_input_names_cause_and_stores_nothing(arguments, cause):
    with pytest.raises(InputError, match=cause):
        run_evolve(*arguments.split())
    assert not Run.objects.exists()


def test_failing_task_prints_traceback_and_exits_with_error(capsys):
    with pytest.raises(SystemExit, match="1"):
        run_evolve("toy", "--set", "raise_at=2")
    assert "a private detail" in capsys.readouterr().err


def test_ctrl_c_pauses_run_and_prints_resume_command(start_command):
    command, run = start_endless_run(start_command)
    command.send_signal(signal.SIGINT)
    assert command.wait_for_exit() == 130
    assert f"neuroweb evolve --resume {run.pk}" in command.output
    assert "Traceback" not in command.output
    longer = wait_for_run(run, status="paused").generation + 5
    run_evolve("--resume", run.pk, "--generations", longer)
    assert get_stored_rows(run) == get_stored_rows(evolve_preset(generations=longer))


def test_resume_takes_over_only_from_dead_process(start_command, settings):
    settings.NEUROWEB_LEASE_SECONDS = 2
    command, run = start_endless_run(start_command)
    with pytest.raises(InputError, match="being evolved by another process"):
        run_evolve("--resume", run.pk)
    command.kill()
    longer = Run.objects.get().generation + 5
    run_evolve("--resume", run.pk, "--generations", longer)
    assert get_stored_rows(run) == get_stored_rows(evolve_preset(generations=longer))


def test_stop_ends_command(start_command):
    command, run = start_endless_run(start_command)
    lifecycle.stop_run(run)
    assert command.wait_for_exit() == 1
    assert "Stopped by hand" in command.output


def test_algorithm_and_evaluation_budget_are_kept_on_resume():
    arguments = ("xor", "--seed", 1, "--algorithm", "es", "--set", "population=1e1")
    run_id = run_evolve(*arguments, "--evaluations", 30)["run"]
    run = Run.objects.get(pk=run_id)
    assert (run.algorithm, run.stop_reason, run.evaluations) == ("es", "evaluations", 30)
    run_evolve("--resume", run_id, "--evaluations", 60)
    uninterrupted = Run.objects.get(pk=run_evolve(*arguments, "--evaluations", 60)["run"])
    assert get_stored_rows(run) == get_stored_rows(uninterrupted)


def test_failed_save_keeps_existing_file(tmp_path, monkeypatch):
    def raise_disk_full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    path = tmp_path / "champion.json"
    path.write_text("previous")
    monkeypatch.setattr(os, "fsync", raise_disk_full)
    with pytest.raises(OSError, match="No space"):
        run_evolve("toy", "--generations", 1, "--save", path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["previous"]


def test_database_failure_pauses_run(monkeypatch):
    def raise_locked(*_, **__):
        raise OperationalError("database is locked")

    monkeypatch.setattr(GenerationRecorder, "store", raise_locked)
    with pytest.raises(DatabaseUnavailableError, match="--resume"):
        run_evolve("toy")
    assert Run.objects.get().status == "paused"


def test_task_prints_to_standard_error(write_task_file, capfd):
    write_task_file("""
        print("import banner")
        def fitness(network):
            print("episode finished")
            return 1
        PRESETS = [make_preset("printing", fitness, inputs=1, outputs=1, population=2)]
    """)
    call_command("evolve", "printing", "--threads=1", "--generations=1", "--json")
    output, errors = capfd.readouterr()
    assert json.loads(output)["best_fitness"] == 1
    assert "import banner" in errors
    assert "episode finished" in errors
