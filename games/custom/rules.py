"""What a game's author provides, and the guard under which it is called."""

import inspect
import math
import numbers
import signal
import sys
import traceback
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Protocol

from evolution.engine.executors.child import is_child_process
from games.base import Action, RulesError

EMPTY_CELL = "."
MAX_GAME_LENGTH = 500

# The boards that have equal value: none, mirror images, or all reflections and rotations.
Symmetry = Literal["none", "mirror", "all"]


class Rules(Protocol):
    """A deterministic game for players 0 and 1. A state is any value, and is never modified."""

    def new_initial_state(self) -> Any:
        """Return the state before the first action."""

    def current_player(self, state: Any, /) -> int:
        """Return the player to move in a non-terminal state."""

    def legal_actions(self, state: Any, /) -> Iterable[Action]:
        """Return the playable cell indices and button labels of a non-terminal state."""

    def apply_action(self, state: Any, action: Any, /) -> Any:
        """Return the state after a legal action."""

    def is_terminal(self, state: Any, /) -> bool:
        """Return whether the game has ended."""

    def returns(self, state: Any, /) -> Sequence[float]:
        """Return both players' rewards in a terminal state. The greater one wins."""

    def get_board(self, state: Any, /) -> Iterable[str]:
        """Return one character for each cell, row by row: a piece's key, or "." if it is empty."""


RULES_METHODS = tuple(name for name in vars(Rules) if not name.startswith("_"))


class Piece(NamedTuple):
    """A disc in `color` ("#rrggbb") with an optional `symbol`. Screen readers say `name`."""

    name: str
    color: str
    symbol: str = ""


@dataclass(frozen=True)
class GameSpec:
    """The validated description of a game. It holds none of the author's objects."""

    name: str
    title: str
    description: str
    rows: int
    columns: int
    # By the character that stands for it in `Rules.get_board`.
    pieces: dict[str, Piece]
    sides: tuple[str, ...]
    buttons: tuple[str, ...]
    symmetry: Symmetry
    # The search depth of the opponents in matches.
    depth: int
    # The seconds that the rules may take for one move, including its search.
    timeout: float

    @property
    def cell_count(self) -> int:
        return self.rows * self.columns

    @property
    def actions(self) -> tuple[Action, ...]:
        return (*range(self.cell_count), *self.buttons)

    def create_error(self, cause: str) -> RulesError:
        """Return an error that names the game and `cause`."""
        return RulesError(f"The rules of {self.title} failed: {cause}.")


class StateView(NamedTuple):
    """What the rules say about one state, in built-in types."""

    board: str
    # None, and no actions, in a terminal state.
    player: int | None
    legal_actions: list[Action]
    # None in a non-terminal state.
    returns: list[float] | None


class _RulesTimeout(BaseException):
    """Interrupts the rules. Their own `except Exception` does not catch it."""


@dataclass(frozen=True)
class CheckedRules:
    """Calls an author's rules, and raises `RulesError` for a result that breaks their contract."""

    rules: Rules
    spec: GameSpec

    def get_board(self, state: Any) -> str:
        """Return a string of `spec.cell_count` known characters."""
        cells, spec = self.rules.get_board(state), self.spec
        try:
            board = "".join(cells)
        except TypeError:
            raise self.spec.create_error(f"get_board must return text, got {cells!r:.60}") from None
        if len(board) != spec.cell_count:
            raise self.spec.create_error(
                f"get_board must return rows * columns = {spec.cell_count} characters, "
                f"got {len(board)}"
            )
        if unknown := board.strip(EMPTY_CELL + "".join(spec.pieces)):
            raise self.spec.create_error(
                f"get_board returned {unknown[0]!r}, which is neither {EMPTY_CELL!r} nor a key of "
                f"pieces ({', '.join(map(repr, spec.pieces))})"
            )
        return board

    def get_player(self, state: Any) -> int:
        """Return 0 or 1."""
        player = self.rules.current_player(state)
        if player not in (0, 1):
            raise self.spec.create_error(f"current_player must return 0 or 1, got {player!r:.60}")
        return int(player)

    def get_actions(self, state: Any) -> list[Action]:
        """Return at least one of `spec.actions`, each once."""
        result = self.rules.legal_actions(state)
        if not isinstance(result, Iterable) or isinstance(result, str):
            raise self.spec.create_error(f"legal_actions must return a list, got {result!r:.60}")
        actions = [self._parse_action(action) for action in result]
        if not actions:
            raise self.spec.create_error(
                "legal_actions returned no action although is_terminal is false; "
                "end the game, or offer a button such as 'pass'"
            )
        if len(set(actions)) < len(actions):
            raise self.spec.create_error(
                f"legal_actions returned an action twice: {actions!r:.100}"
            )
        # The order of a set of strings differs between processes.
        return sorted(actions, key=str) if isinstance(result, set | frozenset) else actions

    def get_returns(self, state: Any) -> list[float]:
        """Return two finite numbers."""
        result = self.rules.returns(state)
        values = list(result) if isinstance(result, Iterable) else []
        if len(values) != 2 or not all(
            isinstance(value, numbers.Real) and math.isfinite(value) for value in values
        ):
            raise self.spec.create_error(
                f"returns must return two finite numbers, got {result!r:.60}"
            )
        return [float(value) for value in values]

    def get_result(self, state: Any) -> int:
        """Return 1, 0 or -1 for a terminal state that player 0 has won, drawn or lost."""
        first, second = self.get_returns(state)
        return (first > second) - (first < second)

    def view_state(self, state: Any) -> StateView:
        """Return everything that the rules say about `state`."""
        board = self.get_board(state)
        if self.rules.is_terminal(state):
            return StateView(board, None, [], self.get_returns(state))
        return StateView(board, self.get_player(state), self.get_actions(state), None)

    def check_game_length(self, move_count: int) -> None:
        """Raise `RulesError` if a game that has not ended has reached `MAX_GAME_LENGTH`."""
        if move_count >= MAX_GAME_LENGTH:
            raise self.spec.create_error(
                f"is_terminal is still false after {MAX_GAME_LENGTH} moves, which is the limit"
            )

    @contextmanager
    def translate_errors(self) -> Iterator[None]:
        """Turn an exception, an exit or a timeout in the block into a `RulesError`.

        Players see its message, so the text of the author's exception is only in its `__cause__`.
        """
        try:
            with _raise_after(self.spec.timeout):
                yield
        except RulesError:
            raise
        except _RulesTimeout as error:
            cause = f"a move took more than timeout={self.spec.timeout:g} s"
            raise self.spec.create_error(f"{cause}{self._locate_error(error)}") from None
        except (Exception, SystemExit) as error:
            raise self.spec.create_error(
                f"{type(error).__name__}{self._locate_error(error)}"
            ) from error

    def _parse_action(self, action: Any) -> Action:
        spec = self.spec
        if isinstance(action, str) and action in spec.buttons:
            return spec.buttons[spec.buttons.index(action)]
        if isinstance(action, int | numbers.Integral) and 0 <= int(action) < spec.cell_count:
            return int(action)
        raise self.spec.create_error(
            f"legal_actions returned {action!r:.60}, which is neither a cell from 0 to "
            f"{spec.cell_count - 1} nor one of buttons={list(spec.buttons)}"
        )

    def _locate_error(self, error: BaseException) -> str:
        """Return " in METHOD (line N)" for the innermost frame in the file of the rules."""
        code = getattr(inspect.unwrap(self.rules.apply_action), "__code__", None)
        frames = [
            frame
            for frame in traceback.extract_tb(error.__traceback__)
            if code and frame.filename == code.co_filename
        ]
        return f" in {frames[0].name} (line {frames[-1].lineno})" if frames else ""


@contextmanager
def _raise_after(seconds: float) -> Iterator[None]:
    """Interrupt the block, in a child process only: a script's signals are its own."""
    if sys.platform == "win32" or not is_child_process():
        yield
        return

    def raise_timeout(*_: object) -> None:
        raise _RulesTimeout

    signal.signal(signal.SIGALRM, raise_timeout)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
