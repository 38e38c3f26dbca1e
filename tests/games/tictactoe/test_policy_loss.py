import math
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
import pytest

from evolution.engine.network import NetworkBatch, load_network
from evolution.engine.task import GenerationContext
from games.tictactoe import rules, solver
from games.tictactoe.player import create_player
from tests.support.experiments import create_evolution, run_to_end
from tests.support.tictactoe import (
    AFTERSTATE_PRESET,
    LANGHOFF_PRESET,
    NONTERMINAL_BOARDS,
    count_winners,
    evolve_networks,
    find_winning_cells,
    get_champion_path,
    get_opponent,
    make_constant_network,
)


def compute_reference_risk(player, side):
    @cache
    def compute_risk(board):
        if rules.is_terminal(board):
            return float(rules.get_winner(board) == get_opponent(side))
        risks = {cell: compute_risk(after) for cell, after in rules.get_successors(board).items()}
        if rules.get_current_player(board) != side:
            return sum(risks.values()) / len(risks)
        if wins := find_winning_cells(board, side):
            risks = {cell: float(cell not in wins) for cell in risks}
        softmax_weights = {cell: math.exp(value) for cell, value in player.values(board).items()}
        return sum(softmax_weights[cell] * risks[cell] for cell in softmax_weights) / sum(
            softmax_weights.values()
        )

    return compute_risk(rules.EMPTY_BOARD)


def compute_reference_hinge_loss(player, board):
    values = player.values(board)
    right = max(values.pop(cell) for cell in solver.get_optimal_actions(board))
    return max(1 - (right - max(values.values(), default=-math.inf)), 0)


def canonicalize_board(board):
    return min("".join(board[cell] for cell in symmetry) for symmetry in rules.SYMMETRIES)


@pytest.mark.parametrize(
    ("preset", "canonicalize"), [(AFTERSTATE_PRESET, canonicalize_board), (LANGHOFF_PRESET, str)]
)
def test_policy_losses_match_reference_implementations(preset, canonicalize):
    networks = evolve_networks(preset, 3)
    player, boards = create_player(networks[2]), set(map(canonicalize, NONTERMINAL_BOARDS))
    policy_losses = preset.task.compute_policy_losses(networks)
    risk = np.mean([compute_reference_risk(player, side) for side in "XO"])
    assert policy_losses.risk[2] == pytest.approx(risk, rel=1e-4)
    hinge_loss = np.mean([compute_reference_hinge_loss(player, board) for board in boards])
    assert policy_losses.hinge_loss[2] == pytest.approx(hinge_loss, rel=1e-4)


def test_without_ties_the_losses_are_the_games_that_the_player_loses():
    network = make_constant_network(LANGHOFF_PRESET, [5, 1, 6, 2, 9, 3, 7, 4, 8])
    move = create_player(network).move
    lost = count_winners(move, "X")["O"] + count_winners(move, "O")["X"]
    assert LANGHOFF_PRESET.task.compute_policy_losses(
        NetworkBatch.from_networks([network])
    ).lost_games == [lost]


def test_unbeatable_network_is_found_at_any_batch_index():
    master, club = (load_network(get_champion_path(level)) for level in ("master", "club"))
    context = GenerationContext(AFTERSTATE_PRESET.settings, run_seed=0, generation=1)
    evaluation = AFTERSTATE_PRESET.task.evaluate(
        NetworkBatch.from_networks([club] * 37 + [master, club]), context
    )
    assert evaluation.solution_index == evaluation.fitness.argmax() == 37
    assert len(set(evaluation.fitness)) == 2
    assert (
        AFTERSTATE_PRESET.task.evaluate(NetworkBatch.from_networks([club]), context).solution_index
        is None
    )


def test_network_without_finite_values_is_neither_fit_nor_unbeaten():
    networks = NetworkBatch.from_networks(
        [make_constant_network(AFTERSTATE_PRESET, [bias]) for bias in (np.nan, np.inf, 0)]
    )
    evaluation = AFTERSTATE_PRESET.task.evaluate(
        networks, GenerationContext(AFTERSTATE_PRESET.settings, run_seed=0, generation=1)
    )
    assert np.isfinite(evaluation.fitness).tolist() == [False, False, True]
    assert evaluation.solution_index is None


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_evolution_finds_a_network_that_loses_no_game(seed):
    step, champion = run_to_end(create_evolution(AFTERSTATE_PRESET, seed))
    move = create_player(champion.individual.network).move
    assert step.solved
    assert count_winners(move, "X")["O"] == count_winners(move, "O")["X"] == 0


@pytest.mark.parametrize(
    ("preset", "overrides"),
    [(AFTERSTATE_PRESET, {}), (LANGHOFF_PRESET, {}), (LANGHOFF_PRESET, {"fitness": "graded"})],
)
def test_threads_do_not_change_a_run(preset, overrides):
    alone, shared = create_evolution(preset, **overrides), create_evolution(preset, **overrides)
    with ThreadPoolExecutor(3) as pool:
        for _ in range(5):
            step = shared.advance(lambda function, items: list(pool.map(function, items)))
            assert step.stats == alone.advance().stats
