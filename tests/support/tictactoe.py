"""Reference implementations of the tic-tac-toe metrics, and network fixtures."""

from collections import Counter
from functools import cache
from pathlib import Path

import numpy as np

import games
from evolution.engine.network import LINK, NODE, TRANSFERS, Network, NetworkBatch
from games.tictactoe import rules
from games.tictactoe.graph import get_position_indices
from games.tictactoe.presets import PRESETS
from tests.support.experiments import create_evolution

AFTERSTATE_PRESET, SELFPLAY_PRESET, LANGHOFF_PRESET = PRESETS
CHAMPION_DIRECTORY = Path(games.__file__).parent / "champions"
NONTERMINAL_BOARDS = [board for board in get_position_indices() if not rules.is_terminal(board)]


def get_champion_path(level):
    return CHAMPION_DIRECTORY / f"tictactoe-{level}.json"


def evolve_networks(preset, count):
    """Different networks from the first generations of a run, most with hidden neurons."""
    evolution = create_evolution(preset, population=40, add_node=0.6)
    found = [best.network for _ in range(count + 8) for best in evolution.advance().species_bests]
    return NetworkBatch.from_networks(found[-count:])


def make_constant_network(preset, biases):
    """A network without links, whose outputs are its biases."""
    nodes = [(9 + i, bias, 1, TRANSFERS.index("linear")) for i, bias in enumerate(biases)]
    return Network(preset.task.signature, np.array(nodes, NODE), np.array([], LINK))


def encode_board(board, side):
    return [0 if mark == "." else 1 if mark == side else -1 for mark in board]


def enumerate_games(move, side):
    """Each game that an opponent can play against `move`, as its list of boards."""

    def iterate_continuations(boards):
        board = boards[-1]
        if rules.is_terminal(board):
            yield boards
            return
        for cell in (
            [move(board)] if rules.get_current_player(board) == side else rules.legal_actions(board)
        ):
            yield from iterate_continuations([*boards, rules.apply_action(board, cell)])

    return list(iterate_continuations([rules.EMPTY_BOARD]))


def count_winners(move, side):
    return Counter(rules.get_winner(game[-1]) for game in enumerate_games(move, side))


def compute_win_probability(options, side):
    @cache
    def compute_probability(board):
        if rules.is_terminal(board):
            return float(rules.get_winner(board) == side)
        cells = (
            options(board)
            if rules.get_current_player(board) == side
            else rules.legal_actions(board)
        )
        return sum(compute_probability(rules.apply_action(board, cell)) for cell in cells) / len(
            cells
        )

    return compute_probability(rules.EMPTY_BOARD)


def find_winning_cells(board, side):
    """The cells on which `side` would make a line."""
    free = rules.legal_actions(board)
    return [cell for cell in free if rules.get_winner(board[:cell] + side + board[cell + 1 :])]


def get_opponent(side):
    return "O" if side == "X" else "X"
