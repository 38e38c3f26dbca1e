from collections import defaultdict
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from evolution.engine.jit.primitives import LANES
from evolution.engine.task import Assessment, GenerationContext
from games.arena import matches
from games.arena.opponents import Opponent
from games.models import Champion
from games.players import create_player
from games.tictactoe import rules
from games.tictactoe.graph import get_canonical_graph, get_canonical_indices
from games.tictactoe.selfplay import (
    SELFPLAY_TASK,
    TicTacToeSelfPlayTask,
    compute_move_probabilities,
)
from games.tictactoe.task import TicTacToeAfterstateTask
from tests.support.arena import GUEST, choose_optimal_cell, play_until_closed
from tests.support.experiments import create_evolution, run_to_end
from tests.support.runs import evolve_preset, get_stored_rows, resume_run
from tests.support.tictactoe import (
    AFTERSTATE_PRESET,
    NONTERMINAL_BOARDS,
    SELFPLAY_PRESET,
    count_winners,
    evolve_networks,
)


def compute_reference_rates(network, opponent, boards, temperature):
    """Return the network's (win rate, loss rate) on both sides, by recursion over the rules."""
    players = create_player(network), create_player(opponent)

    @cache
    def compute_rates(board, side):
        if rules.is_terminal(board):
            winner = rules.get_winner(board)
            return winner == side, winner not in (side, None)
        values = players[rules.get_current_player(board) != side].values(board)
        gaps = np.array(list(values.values())) - max(values.values())
        weights = np.exp(gaps / temperature) if temperature else gaps == 0
        rates = [compute_rates(rules.apply_action(board, cell), side) for cell in values]
        return weights @ np.array(rates, float) / weights.sum()

    rates_by_empty_count = defaultdict(list)
    for board in boards:
        rates_by_empty_count[board.count(".")] += [compute_rates(board, side) for side in "XO"]
    return np.mean([np.mean(rates, axis=0) for rates in rates_by_empty_count.values()], axis=0)


@pytest.mark.parametrize(("temperature", "start_positions"), [(0, "all"), (2, "all"), (1, "empty")])
def test_outcomes_match_recursion_over_the_rules(temperature, start_positions):
    networks = evolve_networks(AFTERSTATE_PRESET, 3)
    settings = SELFPLAY_PRESET.resolve(
        {"temperature": temperature, "start_positions": start_positions}
    )
    boards = list(dict(zip(get_canonical_indices(), NONTERMINAL_BOARDS, strict=False)).values())
    boards = boards if start_positions == "all" else [rules.EMPTY_BOARD]
    # The last player and the last opponent are each in a second batch of lanes.
    player_indices, opponent_indices = np.array([1] * LANES + [0]), np.array([1] * LANES + [2])

    outcomes = SELFPLAY_TASK.play_opponents(
        networks,
        player_indices,
        opponent_indices,
        GenerationContext(settings, 1, 1),
        np.random.default_rng(1),
        is_fitness=True,
    )

    expected = compute_reference_rates(networks[0], networks[2], boards, temperature)
    actual = outcomes.win_rates[-1, -1], outcomes.loss_rates[-1, -1]
    assert actual == pytest.approx(expected, abs=1e-5)
    assert outcomes.games_per_pair == 2 * len(boards)


@pytest.mark.parametrize("temperature", [0, 1e-300, 1e-20, 1, 1000])
def test_move_probabilities_sum_to_one_for_non_finite_scores(temperature):
    graph = get_canonical_graph()
    scores = np.random.default_rng(1).choice([np.nan, np.inf, -np.inf, 0], (2, len(graph.is_won)))
    probabilities = compute_move_probabilities(
        graph, scores.astype(np.float32), graph.targets, temperature
    )
    np.testing.assert_allclose(
        np.add.reduceat(
            probabilities,
            graph.starts[:-1],
        ),
        1,
        1e-5,
    )


def test_selection_uses_neither_solver_nor_assessment():
    class UninformedTask(TicTacToeAfterstateTask):
        def get_scored_graph(self):
            graph, score_indices = super().get_scored_graph()
            return graph._replace(is_optimal=np.zeros_like(graph.is_optimal)), score_indices

        def assess(self, *_):
            return Assessment(0, "")

    runs = []
    for task in (SELFPLAY_TASK, TicTacToeSelfPlayTask(UninformedTask())):
        evolution = create_evolution(replace(SELFPLAY_PRESET, task=task), population=24)
        runs.append([evolution.advance().stats for _ in range(20)])
    informed, uninformed = runs
    assert len({stats.strength for stats in informed}) > 2
    assert [stats._replace(strength=0, details={}) for stats in informed] == [
        stats._replace(details={}) for stats in uninformed
    ]


def test_preset_evolves_a_network_that_loses_no_game():
    result, champion = run_to_end(create_evolution(SELFPLAY_PRESET, seed=2), 1500)
    player = create_player(champion.individual.network)
    assert result.solved
    assert count_winners(player.move, "X")["O"] == count_winners(player.move, "O")["X"] == 0


def test_stored_run_resumes_exactly_and_its_champion_can_be_played(transactional_db, champions):
    options = {"overrides": {"population": 16}}
    expected = evolve_preset("tictactoe-selfplay", generations=12, threads=2, **options)
    run = resume_run(evolve_preset("tictactoe-selfplay", generations=5, **options), 12)
    assert get_stored_rows(run) == get_stored_rows(expected)

    champion = Champion.objects.get(run=run, superseded=False)
    assert (champion.game, champion.strength) == ("tictactoe", run.champion.assessment["strength"])
    match = matches.start_match(GUEST, Opponent.from_champion(champion), "X")
    assert play_until_closed(match, choose_optimal_cell).outcome in ("win", "draw")
