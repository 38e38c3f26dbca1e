import math

import pytest

from evolution.engine import InputError
from evolution.engine import evolution as evolution_module
from evolution.engine.budget import Budget, StopReason
from tests.evolution.engine.support import make_evolution
from tests.support.experiments import create_evolution


@pytest.fixture
def get_slow_map(monkeypatch):
    """Makes each evaluation take ten seconds on a fake clock."""
    clock = [0.0]
    monkeypatch.setattr(evolution_module, "perf_counter", lambda: clock[0])

    def get_map_function(check):
        def map_slowly(function, items):
            clock[0] += 10
            check()
            return [function(item) for item in items]

        return map_slowly

    return get_map_function


@pytest.mark.parametrize(
    ("budget", "generation_count", "reason"),
    [
        (Budget(generations=3, evaluations=1000), 3, StopReason.GENERATIONS),
        (Budget(generations=30, evaluations=41), 5, StopReason.EVALUATIONS),
        (Budget(seconds=19), 2, StopReason.SECONDS),
    ],
)
def test_run_stops_at_the_first_limit(budget, generation_count, reason, get_slow_map):
    evolution = make_evolution(population=10)

    reasons = [result.stop_reason for result in evolution.run(budget, get_slow_map)]

    assert reasons == [None] * (generation_count - 1) + [reason]


@pytest.mark.parametrize(("seconds", "generation_count"), [(1, 0), (15, 1)])
def test_generation_past_the_grace_period_is_cancelled(seconds, generation_count, get_slow_map):
    evolution = make_evolution()

    results = list(evolution.run(Budget(seconds=seconds), get_slow_map))

    assert len(results) == evolution.generation == generation_count
    assert evolution.stop_reason is StopReason.SECONDS


def test_replayed_generations_are_off_the_clock(get_slow_map):
    results = make_evolution().run(Budget(seconds=15), get_slow_map, 5, stored_generation=3)

    assert [(each.is_replay, each.seconds) for each in results] == [(True, 5)] * 3 + [(False, 15)]


def test_solved_run_continues_to_a_larger_budget():
    evolution = create_evolution("xor")
    *_, solved = evolution.run(Budget(300))

    *_, last = evolution.run(Budget(solved.stats.number + 5))

    assert (solved.stop_reason, last.stop_reason) == (StopReason.SOLVED, StopReason.GENERATIONS)
    assert last.stats.number == solved.stats.number + 5


@pytest.mark.parametrize("name", ["generations", "seconds", "evaluations"])
@pytest.mark.parametrize("value", [0, -5, 10**16, math.nan])
def test_invalid_limit_error_names_parameter_and_value(name, value):
    with pytest.raises(InputError, match=f"{name} must be > 0 and <= .*, got {value}"):
        Budget(**{name: value})
