import pytest

from evolution.engine.executors import LocalExecutor
from evolution.models import Run
from evolution.runs import lifecycle
from evolution.runs.registry import get_task
from evolution.runs.signals import run_ended
from tests.support.runs import evolve_preset, get_stored_rows, resume_run

pytestmark = pytest.mark.usefixtures("toy_presets")


def test_run_stops_at_generation_budget():
    run = evolve_preset(generations=7)
    assert (run.status, run.generation, run.evaluations) == ("finished", 7, 140)
    assert run.message == "Reached its budget of 7 generations."
    assert run.stop_reason == "generations"
    assert run.ended_at is not None


def test_run_stops_at_time_budget():
    run = evolve_preset(seconds=0.05)
    assert (run.status, run.max_generations) == ("finished", None)
    assert run.generations.filter(seconds__gte=0.05).count() == 1


def test_run_stops_when_solved_and_continues_when_extended():
    run = evolve_preset("xor")
    assert (run.solved, run.message) == (True, "Solved.")
    longer = run.generation + 5
    uninterrupted = evolve_preset("xor", generations=longer, overrides={"stop_when_solved": False})
    assert get_stored_rows(resume_run(run, longer)) == get_stored_rows(uninterrupted)


def test_rows_are_independent_of_executor_and_resuming():
    expected = get_stored_rows(evolve_preset(generations=20))
    assert (
        get_stored_rows(resume_run(resume_run(evolve_preset(generations=1, threads=2), 9), 20))
        == expected
    )
    assert (
        get_stored_rows(evolve_preset("python-toy", generations=20, threads=2))["run"]
        == expected["run"]
    )


@pytest.mark.parametrize("corrupt_count", [1, 2])
def test_corrupt_checkpoint_loses_no_generation(corrupt_count, caplog):
    run = resume_run(evolve_preset(generations=5), 10)
    stored = list(run.generations.order_by("number").values())
    for checkpoint in run.checkpoints.order_by("-pk")[:corrupt_count]:
        checkpoint.data = bytes(checkpoint.data)[:-100]
        checkpoint.save()
    assert get_stored_rows(resume_run(run, 20)) == get_stored_rows(evolve_preset(generations=20))
    assert list(run.generations.order_by("number").values())[:10] == stored
    assert caplog.text.count("The checkpoint cannot be read") == corrupt_count


@pytest.mark.parametrize("preset", ["toy", "python-toy"])
def test_exception_fails_run_and_keeps_generations(preset):
    run = evolve_preset(preset, threads=2, overrides={"raise_at": 4})
    assert (run.status, run.generations.count()) == ("failed", 3)
    assert run.message == "Its code raised ZeroDivisionError."
    assert "toy_task.py" in run.traceback
    assert "a private detail" in run.traceback


def test_run_ended_is_sent_for_each_final_status():
    endings = []

    def record_ending(run, **_):
        endings.append((run.status, run.champion is not None))

    run_ended.connect(record_ending, Run)
    evolve_preset(generations=2)
    evolve_preset(overrides={"raise_at": 2})
    lifecycle.stop_run(lifecycle.queue_run("toy"))
    run_ended.disconnect(record_ending, Run)
    assert endings == [("finished", True), ("failed", True), ("stopped", False)]


@pytest.mark.parametrize(("preset", "sleep_seconds"), [("toy", 0.05), ("python-toy", 3600)])
def test_time_budget_cancels_generation(preset, sleep_seconds, monkeypatch):
    monkeypatch.setattr("evolution.engine.evolution.GRACE_SECONDS", 0)
    overrides = {"sleep_seconds": sleep_seconds, "population": 10_000}
    run = evolve_preset(preset, seconds=0.2, overrides=overrides)
    assert (run.status, run.stop_reason, run.generation) == ("finished", "seconds", 0)


def test_task_startup_does_not_count_against_time_budget(write_task_file):
    write_task_file("""
        import time
        time.sleep(1)
        PRESETS = [make_preset("timed", lambda network: network([1.0])[0], inputs=1, outputs=1)]
    """)
    run = evolve_preset("timed", seconds=1, generations=2, overrides={"population": 4})
    assert (run.stop_reason, run.generation) == ("generations", 2)


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("os._exit(3)", "The task's process ended with exit code 3."),
        ("sys.exit(3)", "Its code raised SystemExit."),
        ("raise GameError", "Its code raised GameError."),
    ],
)
def test_exit_or_exception_in_fitness_function_fails_run(write_task_file, expression, message):
    write_task_file(f"""
        import os, sys
        class GameError(Exception): pass
        def fitness(network): {expression}
        PRESETS = [make_preset("failing", fitness, inputs=1, outputs=1)]
    """)
    run = evolve_preset("failing")
    assert (run.status, run.message) == ("failed", message)


def test_file_edited_while_processes_start_is_reloaded(write_task_file, monkeypatch):
    source = "PRESETS = [make_preset('edited', lambda network: {}, inputs=1, outputs=1)]"
    write_task_file(source.format(1))
    start_processes = LocalExecutor.start_processes

    def edit_and_start_processes(*arguments):
        write_task_file(source.format(2))
        return start_processes(*arguments)

    monkeypatch.setattr(LocalExecutor, "start_processes", edit_and_start_processes)
    run = evolve_preset("edited", generations=1)
    assert (run.strength, run.task_fingerprint) == (2, get_task("edited").fingerprint)
