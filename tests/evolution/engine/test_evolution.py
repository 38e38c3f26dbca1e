from typing import NamedTuple

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evolution.engine import InputError
from evolution.engine.checkpoint import stored_as
from evolution.engine.errors import CorruptCheckpointError
from evolution.engine.network import Network, NetworkSignature
from evolution.engine.task import Assessment
from tests.evolution.engine.support import (
    compute_random_fitness,
    get_genes,
    make_evolution,
    make_network,
    run_generations,
)

ALTERNATING_PHASES = {
    "population": 20,
    "refine_after": 4,
    "refine_for": 3,
    "trial_every": 2,
    "add_node": 0.5,
}


def get_comparable(step):
    validated = step.champion and (
        get_genes(step.champion.individual.network),
        step.champion.assessment,
    )
    return step.stats, [get_genes(best.network) for best in step.species_bests], validated


def test_restoring_after_every_generation_matches_uninterrupted_run():
    uninterrupted, saved = (
        make_evolution(**ALTERNATING_PHASES),
        make_evolution(**ALTERNATING_PHASES).checkpoint(),
    )
    for _ in range(16):
        resumed = make_evolution(**ALTERNATING_PHASES)
        resumed.restore(saved)
        assert get_comparable(resumed.advance()) == get_comparable(uninterrupted.advance())
        saved = resumed.checkpoint()


def test_advance_preserves_state_when_map_raises():
    def interrupt(function, items):
        raise InterruptedError

    uninterrupted, interrupted = (
        make_evolution(**ALTERNATING_PHASES),
        make_evolution(**ALTERNATING_PHASES),
    )
    for _ in range(16):
        with pytest.raises(InterruptedError):
            interrupted.advance(interrupt)
        assert get_comparable(interrupted.advance()) == get_comparable(uninterrupted.advance())


def test_another_seed_gives_another_run():
    assert make_evolution(seed=1).advance().stats != make_evolution(seed=2).advance().stats


@settings(max_examples=60)
@given(st.floats(0, 1, exclude_max=True), st.booleans())
def test_corrupt_checkpoint_is_rejected_unless_its_arrays_are_intact(fraction, is_truncated):
    evolution, restored = make_evolution(population=20), make_evolution(population=20)
    evolution.advance()
    data = bytearray(evolution.checkpoint())
    index = int(fraction * len(data))
    data[index:] = b"" if is_truncated else bytes([data[index] ^ 0xFF]) + data[index + 1 :]
    try:
        restored.restore(bytes(data))
    except CorruptCheckpointError:
        assert restored.generation == 0
    else:
        assert get_comparable(restored.advance()) == get_comparable(evolution.advance())


def test_champion_changes_only_on_schedule_and_on_improvement():
    evolution = make_evolution(compute_random_fitness, trial_every=10)
    steps = [evolution.advance() for _ in range(60)]
    validated = [step.stats for step in steps if step.champion]
    assert {stats.number for stats in validated} <= {1, 2, 4, 8, 10, 20, 30, 40, 50, 60}
    strengths = [stats.strength for stats in validated]
    assert len(strengths) > 1
    assert strengths == sorted(set(strengths))
    assert {step.stats.strength for step in steps} == set(strengths)


def test_champion_parents_come_from_previous_generation():
    evolution = make_evolution(compute_random_fitness, trial_every=1)
    champions = {n: step.champion for n in range(20) if (step := evolution.advance()).champion}
    assert champions.pop(0).parents == ()
    assert champions
    for index, champion in champions.items():
        previous = list(map(get_genes, evolution.preset.task.generations[index - 1]))
        assert champion.parents
        assert all(get_genes(parent) in previous for parent in champion.parents)


def test_ancestor_with_large_ids_is_renumbered():
    big = 2**53 - 1
    ancestor = make_network([(5, 0, big, 2), (big, big, 3, 3)], hidden=[big])
    (first,) = run_generations(make_evolution(ancestor=ancestor, add_node=1), 1)
    assert first[0]([1, 0, 0])[0] == 6
    assert first.genes.nodes["id"].max() < 10


def test_ancestor_for_another_task_is_refused():
    ours = make_network([])
    foreign = Network(NetworkSignature("other", *ours.signature[1:]), ours.nodes, ours.links)
    with pytest.raises(InputError, match="for the task 'other', not 'probe'"):
        make_evolution(ancestor=foreign)


def test_stored_as_requires_a_key_for_every_field():
    class State(NamedTuple):
        mean: float
        sigma: float

    with pytest.raises(TypeError, match="sigma"):
        stored_as(mean="mean")(State)


def test_tie_replaces_only_a_champion_that_failed_its_test():
    evolution = make_evolution(population=4, trial_every=1)
    task, test_results = evolution.preset.task, iter([False, True])
    task.has_validation_set = True
    task.assess = lambda network, config, _: Assessment(
        500, "", solved=config.is_validation or next(test_results)
    )

    results = [evolution.advance() for _ in range(3)]

    assert [result.champion is not None for result in results] == [True, True, False]
    assert [result.solved for result in results] == [False, True, True]


def test_only_the_warm_up_assesses_on_few_games():
    evolution, game_counts = make_evolution(population=4), []
    task = evolution.preset.task
    task.has_validation_set = True
    task.assess = lambda network, config, _: game_counts.append(config.games) or Assessment(0, "")

    evolution.warm_up()
    evolution.advance()

    assert set(game_counts[:-2]) == {8}
    assert game_counts[-2:] == [1000, 1000]
