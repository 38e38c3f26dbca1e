import json
import os
import random
import signal
import subprocess
import sys
import threading

import gymnasium
import numpy as np
import pandas
import pytest
from jupyter_client.manager import run_kernel

import neuroweb
from evolution.models import Run
from evolution.runs.export import COLUMNS
from neuroweb.api.problems import build_problem
from tests.support.neat_files import write_neat_config

SMALL = {"inputs": 1, "outputs": 1, "population": 10, "seed": 1, "threads": 1}

SCRIPT = """
import json, os, signal, sys
import neuroweb

# A shell starts background jobs with SIGINT ignored.
signal.signal(signal.SIGINT, signal.default_int_handler)

def make_fitness(target):
    return lambda network: -abs(network([1.0])[0] - target) - (os.getpid() == main_pid)

def report_progress(result):
    if result.generations == 3:
        print("ready", flush=True)

main_pid = os.getpid()
result = neuroweb.evolve(
    make_fitness(0.3), inputs=1, outputs=1, seconds=60, threads=2, callback=report_progress
)
print(json.dumps([result.stop_reason, result.score, "django" in sys.modules]))
"""


def get_output(network):
    return network([1.0])[0]


def drop_seconds(history):
    return [record | {"seconds": 0} for record in history]


def test_preset_result_has_a_champion_and_the_export_columns(tmp_path):
    result = neuroweb.evolve("xor", seed=1)
    result.champion.save(tmp_path / "xor.json")

    outputs = neuroweb.load_network(tmp_path / "xor.json")([[0, 0], [0, 1], [1, 0], [1, 1]])
    frame = pandas.DataFrame(result.history)
    assert (result.solved, result.score, result.run_id) == (True, 4, None)
    assert outputs.round()[:, 0].tolist() == [0, 1, 1, 0]
    assert list(frame.columns) == list(COLUMNS)
    assert frame["evaluations"].iloc[-1] == result.evaluations == 150 * len(frame)


@pytest.mark.skipif(sys.platform == "win32", reason="Sends SIGINT.")
def test_script_runs_closures_in_child_processes_and_returns_on_ctrl_c(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    environment = os.environ | {"NEUROWEB_DATA_DIR": str(tmp_path / "data")}
    command = [sys.executable, tmp_path / "script.py"]

    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as script:
        assert script.stdout.readline() == "ready\n"
        script.send_signal(signal.SIGINT)
        stop_reason, score, has_django = json.loads(script.stdout.read())

    assert (stop_reason, has_django) == ("interrupted", False)
    assert score > -0.1
    assert not (tmp_path / "data").exists()


def test_notebook_shows_progress_and_the_diagram_of_a_stored_run(tmp_path, monkeypatch):
    monkeypatch.setenv("NEUROWEB_DATA_DIR", str(tmp_path))
    monkeypatch.delenv("DJANGO_SETTINGS_MODULE", raising=False)
    code = (
        "import neuroweb\n"
        "result = neuroweb.evolve(lambda network: network([1])[0], inputs=1, outputs=1,"
        " generations=3, store=True)\n"
        "print(result.run_id)\n"
        "result.champion"
    )
    messages = []

    with run_kernel() as client:
        reply = client.execute_interactive(code, output_hook=messages.append, timeout=300)

    contents = [message["content"] for message in messages]
    streams = {
        name: "".join(each["text"] for each in contents if each.get("name") == name)
        for name in ("stdout", "stderr")
    }
    assert reply["content"]["status"] == "ok", reply["content"]
    assert (streams["stdout"], "%|" in streams["stderr"]) == ("1\n", True)
    assert any("<svg" in each.get("data", {}).get("image/svg+xml", "") for each in contents)


def test_threads_do_not_change_the_run_or_the_callers_random_state():
    random.seed(5)
    state = random.getstate()

    results = [
        neuroweb.evolve(
            lambda network: network([1.0])[0] + random.random(),
            **SMALL | {"threads": threads, "generations": 3, "test_draws": 20},
        )
        for threads in (1, 2)
    ]

    assert drop_seconds(results[0].history) == drop_seconds(results[1].history)
    assert random.getstate() == state


def test_unpicklable_closure_runs_in_this_process():
    lock = threading.Lock()

    with pytest.warns(UserWarning, match="one core.*cannot pickle"):
        result = neuroweb.evolve(lambda _: lock.locked(), **SMALL | {"threads": 2}, generations=1)

    assert result.score == 0


@pytest.mark.parametrize("noisy", [False, True])
def test_evaluations_equal_the_number_of_calls(noisy):
    calls = []

    def count_call(network, *rng):
        calls.append(network)
        return get_output(network) + sum(each.random() for each in rng)

    draws = {"validation_draws": 7, "test_draws": 9}
    result = neuroweb.evolve(count_call, noisy=noisy, generations=3, **draws, **SMALL)

    assert result.evaluations == len(calls) > 30
    assert ("over 9 fresh draws" in result.summary) == noisy


def test_minimize_reports_the_functions_own_values():
    result = neuroweb.evolve(
        lambda network: 1 + get_output(network), minimize=True, goal=1.001, **SMALL
    )

    best_values = [record["best_fitness"] for record in result.history]
    assert result.solved
    assert result.score == pytest.approx(1 + get_output(result.champion)) == best_values[-1]
    assert best_values == sorted(best_values, reverse=True)
    assert best_values[0] > 1.001 >= result.score


def test_validation_function_picks_the_champion():
    result = neuroweb.evolve(
        get_output, validation=lambda network: -get_output(network), generations=20, **SMALL
    )

    assert result.score == pytest.approx(-get_output(result.champion))
    assert get_output(result.champion) < result.history[-1]["best_fitness"]


def test_population_fitness_gets_all_networks_at_once():
    def rank_outputs(networks):
        assert len(networks) == 10
        return np.argsort(np.argsort([get_output(network) for network in networks]))

    with pytest.raises(neuroweb.InputError, match="needs a validation function"):
        neuroweb.evolve(rank_outputs, population_fitness=True, **SMALL)
    result = neuroweb.evolve(
        rank_outputs, population_fitness=True, validation=get_output, goal=0.999, **SMALL
    )

    assert result.solved
    assert {record["best_fitness"] for record in result.history} == {9}


def test_function_runs_under_another_algorithm_until_the_callback_stops_it():
    result = neuroweb.evolve(
        get_output, algorithm="es", sigma=1, callback=lambda r: r.generations == 4, **SMALL
    )

    assert (result.generations, result.stop_reason) == (4, "interrupted")
    assert result.champion.hidden_count == 8


def test_environment_factory_gives_a_policy(tmp_path):
    def create_environment():
        return gymnasium.make("CartPole-v1", max_episode_steps=20)

    result = neuroweb.evolve(environment=create_environment, generations=2, seed=1, threads=1)
    result.champion.save(tmp_path / "policy.json")

    assert result.score == pytest.approx(20, abs=1)
    assert neuroweb.load_policy(tmp_path / "policy.json")(np.zeros(4)) in (0, 1)


def test_arrays_a_data_frame_and_a_file_give_the_same_run(tmp_path):
    inputs = np.random.default_rng(0).integers(100, size=(200, 3)) * [1, 1, 0]
    classes = (inputs[:, 0] > inputs[:, 1]).astype(int)
    frame = pandas.DataFrame(inputs, columns=["x0", "x1", "x2"]).assign(target=classes)
    frame.to_csv(tmp_path / "table.csv", sep=";")

    results = [
        neuroweb.evolve(problem, target="target", seed=1, generations=5)
        for problem in ((inputs, classes), frame, f"csv:{tmp_path / 'table.csv'}")
    ]

    assert all(drop_seconds(each.history) == drop_seconds(results[0].history) for each in results)
    assert (results[0].champion.predict(inputs) == classes).mean() > 0.9
    assert (
        results[1].champion.predict(frame[["target", "x2", "x1", "x0"]]) == classes
    ).mean() > 0.9


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize(("problem", "status"), [(get_output, "stopped"), ("xor", "paused")])
def test_stored_run_has_the_same_rows_and_opens_on_the_site(problem, status, client):
    options = SMALL if callable(problem) else {"seed": 1}

    result = neuroweb.evolve(problem, store=True, callback=lambda r: r.generations == 3, **options)

    run = Run.objects.get(pk=result.run_id)
    stored_rows = run.generations.order_by("number").values_list(*COLUMNS.values())
    assert run.status == status
    assert list(stored_rows) == [tuple(record.values()) for record in result.history]
    assert client.get(run.get_absolute_url()).status_code == 200
    assert client.get(run.champion.get_absolute_url()).status_code == 200


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("store", [False, True])
def test_exception_of_the_fitness_function_reaches_the_caller(store):
    with pytest.raises(ZeroDivisionError):
        neuroweb.evolve(lambda network: 1 / 0, store=store, **SMALL)


@pytest.mark.parametrize(
    ("problem", "keywords", "cause"),
    [
        ("xro", {}, "no preset 'xro'"),
        ("xor", {"populaton": 5}, "no setting 'populaton'"),
        ("xor", {"seed": 1.5}, "seed must be"),
        ("xor", {"seconds": "soon"}, "seconds must be"),
        (get_output, {}, "needs inputs= and outputs="),
        (get_output, SMALL | {"algorithm": "backprop"}, "gives only a fitness"),
        ("csv:missing.csv", {"target": "y"}, "No such file"),
        ((np.zeros((5, 2)), np.zeros(4)), {}, r"y must have the shape \(5,\)"),
        (None, {}, "The problem must be"),
    ],
)
def test_invalid_argument_error_names_the_cause(problem, keywords, cause):
    with pytest.raises(neuroweb.InputError, match=cause):
        neuroweb.evolve(problem, **keywords)


def test_neat_config_gives_the_signature_goal_and_settings(tmp_path):
    path = write_neat_config(tmp_path, pop_size=20, fitness_threshold=1.9)
    options = {"neat_config": path, "seed": 1, "threads": 1}

    with pytest.warns(UserWarning, match="no counterpart: bias_mutate_rate, .*elitism"):
        configured, overridden = (
            neuroweb.evolve(lambda network: network([1, 1]).sum(), **options, **keywords)
            for keywords in ({}, {"population": 7, "goal": 3, "generations": 2})
        )

    assert configured.solved
    assert configured.champion([1, 1]).sum() >= 1.9
    assert set(configured.champion.nodes["steepness"]) == {5}
    assert [each.history[0]["population"] for each in (configured, overridden)] == [20, 7]
    assert not overridden.solved


@pytest.fixture
def environment_class():
    """A class that no other process can import, like one in a notebook. It is registered too."""

    class Sign(gymnasium.Env):
        observation_space = gymnasium.spaces.Box(-1, 1, (1,), float)
        action_space = gymnasium.spaces.Discrete(2)

        def reset(self, seed=None, options=None):
            super().reset(seed=seed)
            self.observation = self.np_random.uniform(-1, 1, 1)
            return self.observation, {}

        def step(self, action):
            return self.observation, float(action == (self.observation[0] > 0)), True, False, {}

    gymnasium.register("Sign-v0", Sign)
    yield Sign
    del gymnasium.registry["Sign-v0"]


def test_environment_class_is_solved_at_its_goal(environment_class):
    result = neuroweb.evolve(environment_class, goal=0.6, seed=1, generations=50, threads=1)
    assert result.stop_reason == "solved"
    assert neuroweb.load_policy(result.champion)(np.array([0.9])) == 1


@pytest.mark.django_db(transaction=True)
@pytest.mark.filterwarnings("error:Evolving on one core")
def test_id_registered_by_the_caller_runs_in_child_processes(environment_class):
    result = neuroweb.evolve("gym:Sign-v0", generations=1, threads=2, store=True)
    run = Run.objects.get(pk=result.run_id)
    assert (run.preset, run.is_local) == ("python:Sign-v0", True)


def test_built_in_id_keeps_its_preset_name_unless_the_goal_changes():
    for keywords, name, goal in [({}, "gym", 475), ({"goal": 50}, "python", 50)]:
        preset = build_problem(None, "", {"environment": "CartPole-v1", **keywords}).preset
        assert (preset.name, preset.task.goal) == (f"{name}:CartPole-v1", goal)


def test_misplaced_environment_error_shows_the_call(environment_class):
    for problem, keywords, cause in [
        (environment_class(), {}, "environment=lambda"),
        (None, {"environment": environment_class()}, "environment=lambda"),
        (lambda: environment_class(), {}, "as environment="),
        (environment_class, {"goal": "high"}, "goal must be a finite number"),
    ]:
        with pytest.raises(neuroweb.InputError, match=cause):
            neuroweb.evolve(problem, **keywords)
