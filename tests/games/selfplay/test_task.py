import json
from dataclasses import replace

import numpy as np
import pytest

from evolution.engine.errors import InputError
from evolution.engine.network import LINK, NODE, TRANSFERS, Network, NetworkBatch
from evolution.engine.task import Assessment, GenerationContext, serial_map
from evolution.runs.executors import open_executor
from games.selfplay.archive import downsample_generations
from games.selfplay.coevolution import MATRIX_STORAGE_INTERVAL, MAX_CHAMPION_COUNT
from tests.support.cluster import Cluster, is_ready
from tests.support.experiments import create_evolution
from tests.support.selfplay import INPUTS, HigherOutputTask, build_preset
from tests.support.site import wait_until_true

PRESETS = {
    "neat": build_preset(hall_of_fame_size=4),
    "refinement": build_preset(hall_of_fame_size=4, refine_after=3, refine_for=4),
    "es": build_preset(hall_of_fame_size=4).with_algorithm("es"),
}


class RecordingTask(HigherOutputTask):
    """Records the last call's games as (first player's output, second player's output, key)."""

    def play_games(self, networks, pairings, opening_keys, *arguments):
        outputs = networks.predict(INPUTS)[:, 0, 0]
        self.games = list(zip(*outputs[pairings.T].tolist(), opening_keys.tolist(), strict=True))
        return super().play_games(networks, pairings, opening_keys, *arguments)


def make_constant_networks(*outputs):
    nodes = [np.array([(1, output, 1, TRANSFERS.index("linear"))], NODE) for output in outputs]
    return NetworkBatch.from_networks(
        [Network(HigherOutputTask.signature, each, np.array([], LINK)) for each in nodes]
    )


def finish_generations(outputs, champion_generations=None, **overrides):
    """Finish a generation per output, and return the next context and each generation's details."""
    context, all_details = GenerationContext(build_preset(**overrides).settings, 1, 1), []
    for output in outputs:
        networks = make_constant_networks(-1000, output)
        is_champion = champion_generations is None or context.generation in champion_generations
        state, details = HigherOutputTask().finish_generation(
            networks, 1, networks[1] if is_champion else None, context
        )
        context = replace(context, generation=context.generation + 1, task_state=state)
        all_details.append(details)
    return context, all_details


def advance_generations(evolution, count, map_function=serial_map):
    return [evolution.advance(map_function).stats for _ in range(count)]


def test_all_networks_play_both_sides_of_the_same_opponents_and_openings():
    context, _ = finish_generations(range(100, 110), population_opponents=2, openings=5)
    task = RecordingTask()

    evaluation = task.evaluate(make_constant_networks(*range(6)), context)

    schedules = []
    for output, games in enumerate(np.array(task.games, object).reshape(6, -1, 3)):
        as_first = {(second, key) for first, second, key in games if first == output}
        assert as_first == {(first, key) for first, second, key in games if second == output}
        schedules.append(as_first)
    assert schedules == [schedules[0]] * 6
    assert len({key for _, key in schedules[0]}) == 6 * 5
    opponents = sorted({opponent for opponent, _ in schedules[0]})
    assert [opponent >= 100 for opponent in opponents] == [False] * 2 + [True] * 4
    assert opponents[-1] == 109
    assert evaluation.moves == len(task.games) == 6 * 6 * 5 * 2


def test_openings_change_with_the_generation():
    context, task, keys = finish_generations([1])[0], RecordingTask(), []
    for generation in (2, 3):
        task.evaluate(make_constant_networks(0, 1), replace(context, generation=generation))
        keys.append({key for *_, key in task.games})
    assert keys[0].isdisjoint(keys[1])


def test_fitness_is_the_mean_of_win_value_and_loss_value():
    context, _ = finish_generations(
        [1, 3], population_opponents=0, hall_of_fame_opponents=2, win_value=0.5, loss_value=-3
    )
    fitness = HigherOutputTask().evaluate(make_constant_networks(0, 1, 2, 3, 4), context).fitness
    assert fitness.tolist() == [-3, -1.5, -1.25, 0.25, 0.5]


def test_population_replaces_an_empty_hall_of_fame():
    context, _ = finish_generations([], population_opponents=0, hall_of_fame_opponents=4)
    fitness = HigherOutputTask().evaluate(make_constant_networks(0, 1), context).fitness
    assert fitness.tolist() == [-0.5, 0.5]


def test_hall_of_fame_is_bounded_and_spans_the_run():
    context, _ = finish_generations(range(1, 201), {1}, hall_of_fame_size=10)
    genes, generations = context.task_state.hall_of_fame
    assert genes.nodes["bias"].tolist() == generations.tolist()
    assert (len(generations), generations[0], generations[-1]) == (10, 1, 200)
    assert np.diff(generations).max() <= 2 * 200 / 9


def test_downsampling_to_two_keeps_the_first_and_the_last():
    assert downsample_generations(np.array([1, 2, 50, 51]), 2).tolist() == [0, 3]


def test_matrix_and_ratings_show_a_regression():
    matrix = finish_generations([1, 3, 2, 2])[1][-1]["champion_matrix"]
    assert matrix["generations"] == [1, 2, 3, 4]
    assert matrix["scores"] == [[], [1], [1, 0], [1, 0, 0.5]]
    first, second, third, fourth = matrix["ratings"]
    assert 0 == first < third == fourth < second


def test_matrix_is_bounded_and_its_scores_follow_their_champions():
    outputs = np.random.default_rng(1).permutation(80)
    matrix = finish_generations(outputs)[1][-1]["champion_matrix"]
    kept = outputs[np.array(matrix["generations"]) - 1]
    assert len(kept) == len(matrix["ratings"]) == MAX_CHAMPION_COUNT
    assert matrix["scores"] == [(kept[row] > kept[:row]).tolist() for row in range(len(kept))]
    assert len(json.dumps(matrix, allow_nan=False)) < 3000


def test_other_generations_refer_to_the_last_stored_matrix():
    _, details = finish_generations(range(MATRIX_STORAGE_INTERVAL + 4), {1, 3})
    assert details[1] == {"champion_matrix_generation": 1}
    assert details[-3] == {"champion_matrix_generation": 3}
    assert details[-2] == details[2]
    assert details[-1] == {"champion_matrix_generation": MATRIX_STORAGE_INTERVAL + 3}


@pytest.mark.parametrize("name", PRESETS)
def test_self_play_improves_the_fixed_measure(name):
    stats = advance_generations(create_evolution(PRESETS[name]), 20)
    assert stats[-1].strength > stats[0].strength + 1


@pytest.mark.parametrize("name", PRESETS)
def test_run_resumes_exactly_from_every_generation(name):
    expected, actual = advance_generations(create_evolution(PRESETS[name]), 12), []
    checkpoint = create_evolution(PRESETS[name]).checkpoint()
    for _ in expected:
        evolution = create_evolution(PRESETS[name])
        evolution.restore(checkpoint)
        actual.append(evolution.advance().stats)
        checkpoint = evolution.checkpoint()
    assert actual == expected


@pytest.mark.parametrize("name", PRESETS)
def test_assessment_does_not_affect_selection(name):
    class InvertedTask(HigherOutputTask):
        def assess(self, network, *_):
            return Assessment(-super().assess(network).score, "")

    expected = advance_generations(create_evolution(PRESETS[name]), 15)
    actual = advance_generations(create_evolution(replace(PRESETS[name], task=InvertedTask())), 15)
    assert actual[-1].details != expected[-1].details
    assert [stats._replace(strength=0, details={}) for stats in actual] == [
        stats._replace(strength=0, details={}) for stats in expected
    ]


def assert_executor_matches_serial_map(executor, holds_gil):
    task = HigherOutputTask()
    task.holds_gil = holds_gil
    for preset in PRESETS.values():
        evolution = create_evolution(replace(preset, task=task))
        evolution.warm_up()
        actual = advance_generations(evolution, 8, executor.get_map_function(task))
        assert actual == advance_generations(create_evolution(preset), 8)


@pytest.mark.parametrize("holds_gil", [False, True], ids=["threads", "processes"])
def test_local_executor_matches_serial_map(holds_gil):
    with open_executor(2) as executor:
        assert_executor_matches_serial_map(executor, holds_gil)


@pytest.mark.slow
def test_dask_executor_matches_serial_map():
    with Cluster() as cluster, open_executor(dask_address=cluster.address) as executor:
        cluster.start_scheduler()
        cluster.start_worker()
        wait_until_true(lambda: is_ready(executor, 1))
        for holds_gil in (False, True):
            assert_executor_matches_serial_map(executor, holds_gil)


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"population_opponents": 0, "hall_of_fame_opponents": 0}, "must be >= 1, got 0"),
        ({"win_value": 0, "loss_value": 0}, "both 0"),
        ({"population": 1000, "openings": 1000}, "5,000,000 games per generation, got 16,000,000"),
    ],
)
def test_invalid_settings_are_rejected(overrides, message):
    with pytest.raises(InputError, match=message):
        build_preset().resolve(overrides)
