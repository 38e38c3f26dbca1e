import os
import py_compile
from contextlib import closing

import pytest

from evolution.engine.errors import InputError
from evolution.engine.executors import LocalExecutor
from evolution.runs.registry import get_preset, get_presets, get_registry, get_task, load_registry
from evolution.tasks import task_file
from evolution.tasks.registry import PresetRegistry
from evolution.tasks.task_sources import TaskSources


def format_presets(name="mine", fitness="lambda network: 0"):
    return f"PRESETS = [make_preset({name!r}, {fitness}, inputs=1, outputs=1)]"


@pytest.fixture
def call_fitness():
    """Return a function that calls a task's fitness function in a child process."""
    with closing(LocalExecutor(1)) as executor:

        def call_function(name="mine"):
            task = get_task(name)
            return executor.get_map_function(task)(task.functions["fitness"], [None])[0]

        yield call_function


def test_task_file_is_imported_once_in_child_process(write_task_file, tmp_path):
    write_task_file(
        "import os\nwith open(__file__ + '.pids', 'a') as file: print(os.getpid(), file=file)\n"
        + format_presets()
    )
    assert list(get_presets())[-1] == "mine"
    assert get_task("mine") is get_preset("mine").task
    (pid,) = (tmp_path / "task.py.pids").read_text().split()
    assert int(pid) != os.getpid()
    with pytest.raises(RuntimeError, match="needs an executor"):
        get_task("mine").functions["fitness"](None)


def test_each_task_file_imports_its_own_siblings(write_task_file, call_fitness):
    # "games" is also a package of this project, and "random" a module of the standard library.
    for name, score in (("first", 1), ("second", 2)):
        source = "import games, random\n" + format_presets(name, "lambda network: games.SCORE")
        path = write_task_file(source, f"{name}/random.py")
        path.with_name("games.py").write_text(f"SCORE = {score}")
    assert (call_fitness("first"), call_fitness("second")) == (1, 2)


def test_fitness_function_need_not_be_picklable(write_task_file, call_fitness):
    write_task_file(
        "import threading\nlock = threading.Lock()\n"
        + format_presets(fitness="lambda _: lock and 5")
    )
    assert call_fitness() == 5


def test_edited_sibling_is_reloaded_despite_cached_bytecode(write_task_file, call_fitness):
    source = "def fitness(network):\n    import game\n    return game.SCORE\n"
    sibling = write_task_file(source + format_presets(fitness="fitness")).with_name("game.py")
    sibling.write_text("SCORE = 1")
    py_compile.compile(sibling)
    assert call_fitness() == 1
    status = sibling.stat()
    sibling.write_text("SCORE = 2")
    os.utime(sibling, ns=(status.st_atime_ns, status.st_mtime_ns + 1))
    assert call_fitness() == 2


def test_fingerprint_covers_only_imported_siblings(tmp_path):
    path = tmp_path / "task.py"
    path.write_text("from game import rules")
    (tmp_path / "game").mkdir()
    fingerprints = []
    for name in ("game/rules.py", "unrelated.py", "game/board.py"):
        (tmp_path / name).write_text("SIZE = 3")
        fingerprints.append(TaskSources(path).fingerprint)
    assert fingerprints[0] == fingerprints[1] != fingerprints[2]


def test_broken_file_is_loaded_once_its_missing_sibling_exists(write_task_file):
    path = write_task_file("import game\n" + format_presets())
    assert "No module named 'game'" in load_registry().errors[0]
    path.with_name("game.py").touch()
    assert "mine" in get_presets()
    assert not load_registry().errors


def test_broken_task_files_are_reported_and_left_out(write_task_file, tmp_path):
    causes_by_source = {
        "": "no such file",
        "def broken(:": "SyntaxError",
        "1 / 0": "ZeroDivisionError: division by zero (line 2)",
        "raise SystemExit(3)": "SystemExit",
        "import os; os._exit(4)": "exit code 4",
        "import queue": "sibling queue.py has the name of the module 'queue'",
        "PRESETS = 'xor'": "list of presets named PRESETS",
        "from evolution.tasks.xor import PRESETS": "does not come from make_preset",
        format_presets() + " * 2": "'mine' is used twice",
        format_presets("xor"): "'xor' is taken",
    }
    paths = [write_task_file(source, f"{n}.py") for n, source in enumerate(causes_by_source)]
    paths[0].unlink()
    (tmp_path / "queue.py").touch()
    write_task_file(format_presets())

    for error, cause in zip(load_registry().errors, causes_by_source.values(), strict=True):
        assert cause in error
    assert {"xor", "mine"} <= get_presets().keys()


def test_hanging_import_times_out(write_task_file, monkeypatch):
    monkeypatch.setattr(task_file, "IMPORT_TIMEOUT_SECONDS", 0.2)
    write_task_file("import time; time.sleep(3600)")
    assert "did not load within 0.2 s" in load_registry().errors[0]


def test_unknown_name_error_lists_known_names():
    with pytest.raises(InputError, match=r"no preset 'nor'.*xor"):
        get_preset("nor")


def test_slow_import_delays_no_other_file(write_task_file, tmp_path):
    write_task_file(format_presets("quick"), "quick.py")
    write_task_file(format_presets("slow"), "slow.py")
    previous = get_preset("slow")
    source = "import os, time\nwhile not os.path.exists(__file__ + '.go'): time.sleep(0.01)\n"
    write_task_file(source + format_presets("slow"), "slow.py")

    assert get_preset("quick").name == "quick"
    assert get_registry().load(timeout=0).presets["slow"] is previous
    assert get_registry().find_file_preset("slow", timeout=0) is previous
    assert get_registry().find_file_preset("unknown", timeout=0) is None
    (tmp_path / "slow.py.go").touch()
    assert get_preset("slow").task.fingerprint != previous.task.fingerprint


@pytest.mark.parametrize(
    ("name", "hint"),
    [
        ("game.py", "set NEUROWEB_TASKS=game.py"),
        ("marks.csv", "write csv:marks.csv"),
        ("CartPole-v1", "write gym:CartPole-v1"),
        ("other", "NEUROWEB_TASKS names files"),
    ],
)
def test_unknown_preset_error_shows_how_to_name_a_file_or_an_environment(name, hint):
    with pytest.raises(InputError, match=hint):
        PresetRegistry([], []).get_preset(name)
