"""Referees for Connect Four, and matches between any two policies."""

import random
import time

import pyspiel

from games.connect4.evaluation import create_constant_table
from games.connect4.player import Connect4Player

OPENSPIEL_GAME = pyspiel.load_game("connect_four")


def create_openspiel_state(moves):
    state = OPENSPIEL_GAME.new_initial_state()
    for digit in moves:
        state.apply_action(int(digit))
    return state


def create_mcts_policy(seed, rollout_count=1000):
    """Return OpenSpiel's MCTS with its solver, as a function from the moves to a column."""
    evaluator = pyspiel.RandomRolloutEvaluator(n_rollouts=1, seed=seed)
    bot = pyspiel.MCTSBot(OPENSPIEL_GAME, evaluator, 2.0, rollout_count, 1000, True, seed, False)
    return lambda moves: bot.step(create_openspiel_state(moves))


def create_match_policy(player, seed):
    """Return `player` as it plays on the site, where it draws among near-equal moves."""
    generator = random.Random(seed)
    return lambda moves: player.draw_move(moves, generator.getrandbits(64))


def create_constant_policy(depth, seed):
    return create_match_policy(Connect4Player(create_constant_table(), depth), seed)


class TimedPolicy:
    """Records each position, the column played in it, and the thread's CPU time."""

    def __init__(self, policy):
        self.policy, self.decisions, self.milliseconds = policy, [], []

    def __call__(self, moves):
        start = time.thread_time()
        column = self.policy(moves)
        self.milliseconds.append(1000 * (time.thread_time() - start))
        self.decisions.append((moves, column))
        return column


def play_game(policies, moves=""):
    """Return the moves of a finished game, and the first player's points. OpenSpiel referees."""
    state = create_openspiel_state(moves)
    while not state.is_terminal():
        column = policies[len(moves) % 2](moves)
        state.apply_action(column)
        moves += str(column)
    return moves, (1 + state.returns()[0]) / 2


def play_match(policy, opponent, seed, game_count=200):
    """Return `policy`'s points in each game, on both sides of random two-move openings."""
    generator, points = random.Random(seed), []
    for _ in range(game_count // 2):
        opening = "".join(generator.choices("0123456", k=2))
        points.append(play_game((policy, opponent), opening)[1])
        points.append(1 - play_game((opponent, policy), opening)[1])
    return points
