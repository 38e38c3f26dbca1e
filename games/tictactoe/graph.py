"""The game graph: all positions and moves, indexed and stored in arrays for the kernels."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from evolution.engine.arrays import BoolArray, Float32Array, IntArray
from evolution.engine.errors import InputError
from games.tictactoe import rules, solver

# The position index of the empty board.
ROOT = 0


class GameGraph(NamedTuple):
    """An adjacency list in topological order, with the nonterminal positions first."""

    # The moves of nonterminal position p are `starts[p]:starts[p + 1]`, in cell order.
    starts: IntArray
    # Per move: the marked cell, the successor's index, and whether minimax rates it optimal.
    cells: IntArray
    targets: IntArray
    is_optimal: BoolArray
    # By position: its number of marks, and whether the last of them won the game.
    mark_counts: IntArray
    is_won: BoolArray
    # By position and cell: 1 for a mark of the side to move, -1 for the other's, 0 if empty.
    inputs: Float32Array

    @property
    def nonterminal_count(self) -> int:
        return len(self.starts) - 1

    @property
    def sources(self) -> IntArray:
        """The index of each move's source position, of shape (moves,)."""
        return np.repeat(np.arange(self.nonterminal_count), np.diff(self.starts))


@cache
def get_position_indices() -> dict[str, int]:
    """Return the index of each reachable board, in index order."""
    boards, layer = [], [rules.EMPTY_BOARD]
    while layer:
        boards += layer
        layer = sorted(
            {successor for board in layer for successor in rules.get_successors(board).values()}
        )
    return {board: index for index, board in enumerate(sorted(boards, key=rules.is_terminal))}


def get_nonterminal_index(board: str) -> int:
    """Return the index of `board`; raise InputError unless it is reachable and nonterminal."""
    if not isinstance(board, str) or len(board) != rules.CELL_COUNT or set(board) - set("XO."):
        raise InputError(f"board must be nine characters, each X, O or '.', got {board!r}.")
    if board not in get_position_indices():
        raise InputError(f"board {board!r} is unreachable by legal moves with X moving first.")
    if rules.is_terminal(board):
        raise InputError(f"board {board!r} is terminal: the game is over.")
    return get_position_indices()[board]


@cache
def get_full_graph() -> GameGraph:
    """Return the graph of all reachable positions."""
    return _build_graph(list(get_position_indices()), get_position_indices())


@cache
def get_canonical_graph() -> GameGraph:
    """Return the graph with one canonical position per class of rotations and reflections."""
    boards = list(get_position_indices())
    representatives = np.unique(get_canonical_indices(), return_index=True)[1]
    canonical_index_by_board = dict(zip(boards, get_canonical_indices().tolist(), strict=True))
    return _build_graph([boards[index] for index in representatives], canonical_index_by_board)


@cache
def get_canonical_indices() -> IntArray:
    """Return the canonical graph's index for each position of the full graph."""
    symmetric_inputs = get_full_graph().inputs[:, rules.SYMMETRIES].astype(np.int64)
    min_codes = (symmetric_inputs @ 3 ** np.arange(rules.CELL_COUNT)).min(axis=1).tolist()
    index_by_code = {code: index for index, code in enumerate(dict.fromkeys(min_codes))}
    return np.array([index_by_code[code] for code in min_codes])


def _build_graph(boards: Sequence[str], index_by_board: Mapping[str, int]) -> GameGraph:
    starts, cells, targets, is_optimal = [0], [], [], []
    for board in boards:
        if successors := rules.get_successors(board):
            optimal_cells = solver.get_optimal_actions(board)
            cells += list(successors)
            targets += [index_by_board[successor] for successor in successors.values()]
            is_optimal += [cell in optimal_cells for cell in successors]
            starts.append(len(cells))
    grid = np.array([list(board) for board in boards])
    is_marked = grid != rules.EMPTY
    is_own = grid == np.array([[rules.get_current_player(board)] for board in boards])
    return GameGraph(
        np.array(starts),
        np.array(cells),
        np.array(targets),
        np.array(is_optimal),
        mark_counts=is_marked.sum(axis=1),
        is_won=np.array([rules.get_winner(board) is not None for board in boards]),
        inputs=(2 * is_own - is_marked).astype(np.float32),
    )
