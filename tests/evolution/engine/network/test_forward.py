import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evolution.engine import InputError
from evolution.engine.network import TRANSFERS
from tests.evolution.engine.support import (
    REFERENCE_TRANSFERS,
    compute_random_fitness,
    make_evolution,
    make_network,
    reference_forward,
    run_generations,
)


def grow_networks(seed, recurrent):
    evolution = make_evolution(
        compute_random_fitness,
        seed,
        population=6,
        add_node=0.7,
        add_connection=1,
        toggle_connection=0.3,
        recurrent=recurrent,
        max_weight=1.5,
        mutate_steepness=0.3,
        transfers="sigmoid,gaussian,saturated,relu,softsign,hat,tanh,sine",
    )
    return run_generations(evolution, 25)[-1]


@pytest.mark.parametrize("name", TRANSFERS)
def test_transfer_functions_follow_their_formulas(name):
    x = np.concatenate([np.linspace(-6, 6, 241), [-50, 50]])
    outputs = make_network([(0, 0, 3, 1)], transfer=name, steepness=2)(np.c_[x, x, x])
    expected = [REFERENCE_TRANSFERS[name](2 * value) for value in x]
    assert outputs[:, 0] == pytest.approx(expected, rel=1e-6, abs=1e-5)


def test_sigmoid_saturates_on_huge_sums():
    huge = [[-1e30, 0, 0], [1e30, 0, 0]]
    assert make_network([(0, 0, 3, 1)], transfer="sigmoid")(huge)[:, 0] == pytest.approx([0, 1])


@settings(max_examples=20)
@given(st.integers(0, 10**6), st.sampled_from([0, 0.4]))
def test_forward_pass_matches_reference(seed, recurrent):
    rows = np.random.default_rng(seed).normal(size=(4, 3))
    for candidate in grow_networks(seed, recurrent):
        values = {}
        for row in rows:
            values = reference_forward(candidate, row, values)
            assert candidate(row) == pytest.approx([values[3], values[4]], abs=1e-3)


def test_one_input_a_batch_and_a_population_give_the_same_bits():
    networks = grow_networks(1, recurrent=0)
    rows = np.random.default_rng(0).normal(size=(70, 3)).astype(np.float32)
    for candidate, together in zip(networks, networks.predict(rows), strict=True):
        assert np.array_equal(candidate(rows), together)
        assert np.array_equal([candidate(row) for row in rows], together)
        assert np.array_equal([candidate(row) for row in rows.tolist()], together)


def test_recurrent_state_persists_until_reset():
    counter = make_network([(0, 0, 3, 1), (1, 3, 3, 1, True)])
    assert counter([[1, 0, 0]] * 3)[:, 0].tolist() == [1, 2, 3]
    assert counter([1, 0, 0])[0] == 4
    counter.reset()
    assert counter([1, 0, 0])[0] == 1


@pytest.mark.parametrize(
    "inputs",
    [
        [1, 2],
        [[1, 2, 3, 4]],
        5,
        [[[1, 2, 3]]],
        [1, "x", 3],
        [None, 1, 2],
        [[None, 1, 2]],
        None,
        [10**400, 1, 2],
    ],
)
def test_invalid_inputs_raise_input_error(inputs):
    with pytest.raises(InputError, match="takes 3 inputs"):
        make_network([])(inputs)
