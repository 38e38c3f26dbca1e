"""The minimax solver. Fitness and assessment use it; a network's move selection does not."""

from functools import cache

from games.tictactoe import rules


@cache
def compute_minimax_value(board: str) -> int:
    """Return +1 if the side to move can force a win, -1 if the other can, and 0 for a draw."""
    if rules.get_winner(board):
        return -1
    return max(
        (-compute_minimax_value(after) for after in rules.get_successors(board).values()), default=0
    )


def get_optimal_actions(board: str) -> list[int]:
    """Return the immediate wins if any exist, or else the moves that keep the minimax value."""
    successors = rules.get_successors(board).items()
    wins = [cell for cell, after in successors if rules.get_winner(after)]
    return wins or [
        cell
        for cell, after in successors
        if -compute_minimax_value(after) == compute_minimax_value(board)
    ]
