"""The agreement of several players with the strong champions, from which the thresholds are set.

BENCHMARK_GAMES sets the games of each player in Connect Four. In 2048 it plays a fifth as many.
"""

import os
import random
from types import SimpleNamespace

import bitbully
import pytest

import neuroweb
from games.agreement import (
    compare_moves,
    find_highest_agreement,
    find_implausible_pool,
    sum_agreements,
)
from games.base import MatchContext
from games.players import create_player, load_player
from games.registry import GAMES
from games.twenty48 import rules
from tests.support.arena import get_bundled_path
from tests.support.connect4 import create_constant_policy, create_match_policy, create_mcts_policy

GAME_COUNT = int(os.environ.get("BENCHMARK_GAMES", "60"))
# Ends a strong player's game of 2048 early.
MAX_MOVE_COUNT = 1000
# The thresholds were not chosen on the games of this seed.
SEED = 3001


def load_bundled_player(game, level, depth):
    return load_player(get_bundled_path(game.name, level), depth)


def play_moves(game, context, choose_action):
    *_, position = game.start_match(context)
    moves = []
    while not game.is_terminal(position) and len(moves) < MAX_MOVE_COUNT:
        moves.append((position, choose_action(position)))
        *_, position = game.play_turn(context, *moves[-1])
    return moves


def measure_player(game, name, choose_action, opponents, game_count):
    """Print a row of the table, and return the fraction of the games that the rule excludes."""
    rule, rng, excluded = game.agreement_rule, random.Random(SEED), set()
    levels = game.bundled_levels[game.bundled_levels.index(rule.min_level) :]
    champions = [load_bundled_player(game, level, d) for level in levels for d in rule.depths]
    histories, marks = [[] for _ in champions], [[] for _ in champions]
    for index in range(game_count):
        side, opponent = (game.sides or ["", ""])[index % 2], opponents[index % len(opponents)]
        context = MatchContext(rng.randbytes(16).hex(), side, SimpleNamespace(move=opponent))
        moves = play_moves(game, context, choose_action)
        for champion, history, all_marks in zip(champions, histories, marks, strict=True):
            all_marks += (is_agreed := compare_moves(game, context, moves, champion))
            history.insert(0, find_highest_agreement(is_agreed, rule))
            pool = find_implausible_pool(history, rule)
            excluded |= {
                index - i for i, each in enumerate(pool) if each.fraction >= rule.threshold
            }
    mean = max(sum(each) / len(each) for each in marks)
    judged = [a for each in histories for a in each if a.decision_count >= rule.min_decision_count]
    highest = f"{max(each.fraction for each in judged):.0%}" if judged else "–"
    decision_count = sum_agreements(histories[0]).decision_count / game_count
    print(f"\n| {name} | {mean:.0%} | {highest} | {len(excluded)} of {game_count} |", end="")
    print(f" ({decision_count:.0f} decisions a window)", end="")
    return len(excluded) / game_count


def test_agreement_in_2048():
    game, rng = GAMES["2048"], random.Random(SEED)
    unrelated = neuroweb.evolve("2048", seed=SEED, generations=80, progress=False).champion
    corner_order = ["left", "down", "right", "up"]
    plausible = {
        "random moves": lambda board: rng.choice(rules.legal_actions(board)),
        "most points now": lambda board: max(
            rules.legal_actions(board), key=lambda move: rules.slide_board(board, move).gained
        ),
        "left, else down, right, up": lambda board: min(
            rules.legal_actions(board), key=corner_order.index
        ),
        "Novice": load_bundled_player(game, "novice", 1).move,
        "Club": load_bundled_player(game, "club", 1).move,
        "another seed's champion": create_player(unrelated).move,
        "the same at depth 2": create_player(unrelated, 2).move,
    }
    scripts = {f"Master at depth {d}": load_bundled_player(game, "master", d).move for d in (1, 3)}
    for name, policy in (plausible | scripts).items():
        fraction = measure_player(
            game,
            name,
            lambda position: policy(position["player"]["board"]),  # noqa: B023
            [plausible["random moves"]],
            GAME_COUNT // (20 if name in scripts else 5),
        )
        assert fraction == (name in scripts)


def create_connect4_policy(level, depth):
    return create_match_policy(load_bundled_player(GAMES["connect4"], level, depth), SEED)


def create_perfect_policy():
    solver = bitbully.BitBully(opening_book="default")
    return lambda moves: solver.best_move(bitbully.Board(moves))


@pytest.mark.parametrize(
    ("name", "create_policy", "min_fraction", "max_fraction"),
    [
        ("Novice", lambda: create_connect4_policy("novice", 1), 0, 0.02),
        ("depth 6 without a network", lambda: create_constant_policy(6, SEED), 0, 0.02),
        ("OpenSpiel's MCTS", lambda: create_mcts_policy(SEED), 0, 0.02),
        ("Club", lambda: create_connect4_policy("club", 4), 0, 0.02),
        ("Master at depth 4", lambda: create_connect4_policy("master", 4), 0, 1),
        ("BitBully's perfect solver", create_perfect_policy, 0, 1),
        ("Master at depth 10", lambda: create_connect4_policy("master", 10), 1, 1),
    ],
)
def test_agreement_in_connect4(name, create_policy, min_fraction, max_fraction):
    game, policy = GAMES["connect4"], create_policy()
    opponents = [
        create_connect4_policy(level, game.get_match_depth(level)) for level in game.bundled_levels
    ]
    fraction = measure_player(
        game, name, lambda position: policy(position["history"]), opponents, GAME_COUNT
    )
    assert min_fraction <= fraction <= max_fraction
