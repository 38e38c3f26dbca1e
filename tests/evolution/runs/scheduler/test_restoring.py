import re
import shlex

import pytest
from django.core.management import call_command

from evolution.engine.errors import TaskChangedError
from evolution.models import Run
from evolution.runs.registry import get_task
from evolution.runs.scheduler.restoring import build_task_version_fields, check_task_signature
from tests.support.runs import evolve_preset, get_stored_rows, reload_run, resume_run

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def write_task(write_task_file):
    def write_source(score="network([1.0])[0]", inputs=1):
        write_task_file(f"""
            import os, random, secrets
            def fitness(network): return {score}
            PRESETS = [
                make_preset("own", fitness, inputs={inputs}, outputs=1, population=8)
            ]
        """)

    return write_source


def get_run_state(run):
    return Run.objects.values().get(pk=run.pk), get_stored_rows(run)


def test_resume_is_refused_after_input_count_changes(write_task):
    write_task("0", inputs=6)
    run = evolve_preset("own", generations=2)
    state = get_run_state(run)
    write_task("0", inputs=2)
    with pytest.raises(TaskChangedError, match="had 6 inputs and now has 2"):
        resume_run(run, 10)
    assert get_run_state(run) == state

    run.task_signature = None
    with pytest.raises(TaskChangedError, match="had 6 inputs and now has 2"):
        check_task_signature(run)


def test_resume_is_refused_after_fitness_changes_without_source_edit(write_task, monkeypatch):
    write_task("float(os.environ['SCORE'])")
    monkeypatch.setenv("SCORE", "0.9")
    run = evolve_preset("own", generations=2)
    state = get_run_state(run)
    monkeypatch.setenv("SCORE", "0.1")
    with pytest.raises(TaskChangedError, match=r"scored 0\.9, and now 0\.1") as raised:
        resume_run(run, 10)
    assert get_run_state(run) == state

    (command,) = re.findall("“neuroweb (.*)”", str(raised.value))
    call_command(*shlex.split(command), generations=1, threads=1)
    new_run = Run.objects.latest("pk")
    assert (new_run.ancestor, new_run.strength) == (run.champion.document, 0.1)


def test_run_continues_with_mixed_fingerprint_if_champion_scores_same(write_task):
    write_task()
    run = evolve_preset("own", generations=2)
    write_task("network([1.0])[0] + 0")
    resumed, task = resume_run(run, 4), get_task("own")

    assert (resumed.status, resumed.generation) == ("finished", 4)
    assert resumed.task_fingerprint not in (run.task_fingerprint, task.fingerprint)
    assert build_task_version_fields(resumed, task) == {}


def test_run_with_global_randomness_resumes_identically(write_task):
    write_task("random.random()")
    run = resume_run(evolve_preset("own", generations=2), 4)
    assert run.is_reproducible
    assert get_stored_rows(run) == get_stored_rows(evolve_preset("own", generations=4, threads=2))


def test_irreproducible_run_is_flagged_and_resumes(write_task):
    write_task("secrets.randbits(32)")
    run = evolve_preset("own", generations=2)
    assert not reload_run(run).is_reproducible
    assert resume_run(run, 4).generation == 4
