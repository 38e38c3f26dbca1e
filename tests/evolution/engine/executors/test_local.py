import os
import subprocess
import sys
import threading
import time
from contextlib import closing
from types import SimpleNamespace

import pytest

from evolution.engine.errors import InputError
from evolution.engine.executors import LocalExecutor

KERNEL_TASK = SimpleNamespace(holds_gil=False)
PYTHON_TASK = SimpleNamespace(holds_gil=True, name="python", fingerprint="1", warm_up=lambda: None)


@pytest.fixture(scope="module")
def executor():
    with closing(LocalExecutor(2)) as executor:
        yield executor


@pytest.mark.parametrize("task", [KERNEL_TASK, PYTHON_TASK])
def test_results_keep_item_order(executor, task):
    for count in (0, 1, 2, 37):
        assert executor.get_map_function(task)(lambda n: n * n, range(count)) == [
            n * n for n in range(count)
        ]


def test_python_task_runs_in_child_processes(executor):
    assert os.getpid() not in executor.get_map_function(PYTHON_TASK)(
        lambda _: os.getpid(), range(4)
    )


def test_single_kernel_item_runs_on_calling_thread(executor):
    assert executor.get_map_function(KERNEL_TASK)(lambda _: threading.current_thread(), [0]) == [
        threading.main_thread()
    ]


def test_threads_run_concurrently(executor):
    barrier = threading.Barrier(2, timeout=60)
    assert sorted(executor.get_map_function(KERNEL_TASK)(lambda _: barrier.wait(), range(2))) == [
        0,
        1,
    ]


def test_nested_map_does_not_deadlock(executor):
    map_function = executor.get_map_function(KERNEL_TASK)
    assert map_function(lambda n: sum(map_function(abs, [-n] * 3)), range(8)) == [
        3 * n for n in range(8)
    ]


@pytest.mark.parametrize("task", [KERNEL_TASK, PYTHON_TASK])
def test_exception_propagates_to_caller(executor, task):
    with pytest.raises(ZeroDivisionError):
        executor.get_map_function(task)(lambda n: 1 / n, [3, 2, 1, 0])


def test_cancellation_skips_remaining_items(executor):
    done = []

    def check():
        if len(done) >= 5:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        executor.get_map_function(KERNEL_TASK, check)(done.append, range(1000))
    assert len(done) <= 6


def test_cancellation_kills_processes_during_item(executor, tmp_path):
    marker = tmp_path / "started"

    def check():
        if marker.exists():
            raise InterruptedError

    with pytest.raises(InterruptedError):
        executor.get_map_function(PYTHON_TASK, check)(
            lambda seconds: (marker.touch(), time.sleep(seconds)), [3600, 3600]
        )


@pytest.mark.parametrize("threads", [0, -1, 10**6])
def test_invalid_thread_count_is_rejected(threads):
    with pytest.raises(InputError, match="threads must be"):
        LocalExecutor(threads)


def test_processes_are_reused_until_task_version_changes():
    edited_task = SimpleNamespace(**{**vars(PYTHON_TASK), "fingerprint": "2"})
    with closing(LocalExecutor(1)) as executor:
        first, edited, second = (
            executor.get_map_function(task)(lambda _: os.getpid(), [0])[0]
            for task in (PYTHON_TASK, edited_task, PYTHON_TASK)
        )
    assert first == second
    assert len({first, edited, os.getpid()}) == 3


def test_map_succeeds_after_process_crash(executor):
    map_function = executor.get_map_function(PYTHON_TASK)
    with pytest.raises(InputError, match="exit code 7"):
        map_function(os._exit, [7])
    assert map_function(abs, [-1, -2]) == [1, 2]


def test_script_without_main_guard_or_django_evolves_closure(tmp_path):
    script = tmp_path / "script.py"
    script.write_text("""
import sys
from evolution.engine.evolution import Evolution
from evolution.engine.executors import LocalExecutor
from evolution.tasks import make_preset, registry

score = 7
preset = make_preset("closure", lambda network: score, inputs=1, outputs=1)
map_function = LocalExecutor(1).get_map_function(preset.task)
result = Evolution(preset, preset.settings, 1).advance(map_function)
print(result.stats.strength, "django" in sys.modules)
""")
    assert subprocess.check_output([sys.executable, script], text=True) == "7.0 False\n"
