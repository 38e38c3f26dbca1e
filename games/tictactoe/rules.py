"""The rules. A board is nine characters in row-major order, such as "X.O......"; X moves first."""

from evolution.engine.errors import InputError

CELL_COUNT = 9
EMPTY = "."
EMPTY_BOARD = EMPTY * CELL_COUNT
LINES = ((0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6))
# Four rotations, then four reflections. Each lists the source cell of every target cell.
SYMMETRIES = (
    (0, 1, 2, 3, 4, 5, 6, 7, 8),
    (6, 3, 0, 7, 4, 1, 8, 5, 2),
    (8, 7, 6, 5, 4, 3, 2, 1, 0),
    (2, 5, 8, 1, 4, 7, 0, 3, 6),
    (2, 1, 0, 5, 4, 3, 8, 7, 6),
    (0, 3, 6, 1, 4, 7, 2, 5, 8),
    (6, 7, 8, 3, 4, 5, 0, 1, 2),
    (8, 5, 2, 7, 4, 1, 6, 3, 0),
)


def get_current_player(board: str) -> str:
    """Return the side to move, "X" or "O"."""
    return "X" if board.count(EMPTY) % 2 else "O"


def find_winning_line(board: str) -> tuple[int, int, int] | None:
    """Return the cells of a completed line, or None."""
    for a, b, c in LINES:
        if EMPTY != board[a] == board[b] == board[c]:
            return a, b, c
    return None


def get_winner(board: str) -> str | None:
    """Return the side that has completed a line, or None."""
    line = find_winning_line(board)
    return board[line[0]] if line else None


def is_terminal(board: str) -> bool:
    """Return whether the game is won or drawn."""
    return EMPTY not in board or find_winning_line(board) is not None


def legal_actions(board: str) -> list[int]:
    """Return the empty cells, or no cells if `board` is terminal."""
    return list(get_successors(board))


def get_successors(board: str) -> dict[int, str]:
    """Return the successor board of each legal move, by cell."""
    if is_terminal(board):
        return {}
    mark = get_current_player(board)
    return {
        cell: board[:cell] + mark + board[cell + 1 :]
        for cell, content in enumerate(board)
        if content == EMPTY
    }


def apply_action(board: str, cell: int) -> str:
    """Return the board after marking `cell`; raise InputError if the move is illegal."""
    if is_terminal(board):
        raise InputError(f"board {board!r} is terminal: the game is over.")
    if type(cell) is not int or not 0 <= cell < CELL_COUNT:
        raise InputError(f"cell must be an integer from 0 to {CELL_COUNT - 1}, got {cell!r}.")
    if board[cell] != EMPTY:
        raise InputError(f"Cell {cell} is taken.")
    return get_successors(board)[cell]
