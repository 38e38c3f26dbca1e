"""The greedy policy over move scores, shared by training, assessment, play and visualization."""

from typing import Any, NamedTuple

import numpy as np

from evolution.engine.arrays import Float32Array, IntArray
from evolution.engine.jit import inlined, kernel
from games.tictactoe import rules, solver
from games.tictactoe.graph import GameGraph, get_full_graph, get_position_indices


class TabularPolicy(NamedTuple):
    """One network's scores and selected moves for every position of the full graph."""

    # Shape (moves,).
    scores: Float32Array
    # The selected move's index, of shape (nonterminal positions,).
    moves: IntArray

    def get_cell(self, position: int) -> int:
        """Return the cell of the move selected in `position`."""
        return int(get_full_graph().cells[self.moves[position]])

    def get_scores(self, position: int) -> dict[int, float]:
        """Return the score of each empty cell, made finite for JSON with the order preserved."""
        graph = get_full_graph()
        moves = slice(graph.starts[position], graph.starts[position + 1])
        scores = np.nan_to_num(np.fmax(self.scores[moves], -np.inf))
        return dict(zip(graph.cells[moves].tolist(), scores.tolist(), strict=True))


def build_policy(scores: Float32Array, score_indices: IntArray) -> TabularPolicy:
    """Return the greedy policy in which move m has the score `scores[score_indices[m]]`."""
    graph = get_full_graph()
    moves = np.empty(graph.nonterminal_count, np.int64)
    _select_all_moves(graph, scores, score_indices, moves)
    return TabularPolicy(scores[score_indices], moves)


@inlined
def select_move(
    graph: GameGraph, position: int, scores: Float32Array, score_indices: IntArray
) -> int:
    """Return the index of the highest-scoring legal move; ties go to the lowest cell."""
    best_move, max_score = graph.starts[position], np.float32(-np.inf)
    for move in range(graph.starts[position], graph.starts[position + 1]):
        score = scores[score_indices[move]]
        best_move = move if score > max_score else best_move
        max_score = score if score > max_score else max_score
    return int(best_move)


@kernel
def _select_all_moves(
    graph: GameGraph, scores: Float32Array, score_indices: IntArray, moves: IntArray
) -> None:
    for position in range(len(moves)):
        moves[position] = select_move(graph, position, scores, score_indices)


EXAMPLE_POSITIONS = {
    "Opening": ".........",
    "Against a corner": "X........",
    "Against the centre": "....X....",
    "Taking a win": "XX.OO....",
    "Blocking a line": "X...O.X..",
    "Avoiding a fork": "X...O...X",
}


def build_visualization_data(policy: TabularPolicy) -> dict[str, Any]:
    """Return the policy's scores and moves in `EXAMPLE_POSITIONS`, for JSON."""
    boards = []
    for title, board in EXAMPLE_POSITIONS.items():
        position = get_position_indices()[board]
        values = policy.get_scores(position)
        boards.append(
            {
                "title": title,
                "board": board,
                "side": rules.get_current_player(board),
                "values": [values.get(cell) for cell in range(rules.CELL_COUNT)],
                "move": policy.get_cell(position),
                "best": solver.get_optimal_actions(board),
            }
        )
    return {"game": "tictactoe", "boards": boards}
