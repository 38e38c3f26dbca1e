"""The child process in which the site calls one game's rules."""

import logging
import threading
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from evolution.engine.errors import InputError
from evolution.engine.executors.process_pool import ChildProcessFailedError, ProcessPool
from evolution.tasks.task_file import IMPORT_TIMEOUT_SECONDS
from games.base import Action, RulesError
from games.custom.rules import CheckedRules, StateView
from games.custom.search import SearchTree, expand_tree
from games.custom.task import FileGameTask

logger = logging.getLogger(__name__)

# All games share the site's threads, so a slow game may hold only this many of them.
MAX_CALLER_COUNT = 3
CALLER_TIMEOUT_SECONDS = 0.5
# The child interrupts the rules at their timeout. If it cannot, it is killed this much later.
KILL_DELAY_SECONDS = 3.0


class RulesProcess:
    """Starts on the first call, and again after it has died. Threads may share one.

    A state is identified by `history`, the actions that lead to it. Every method raises
    `RulesError` if the rules fail, and `InputError` if too many callers are waiting.
    """

    def __init__(self, task: FileGameTask) -> None:
        self.task = task
        self._pool: ProcessPool | None = None
        self._caller_slots = threading.Semaphore(MAX_CALLER_COUNT)
        self._lock = threading.Lock()

    def view_state(self, history: Sequence[Action]) -> StateView:
        """Return what the rules say about a state."""
        view: StateView = self._call(partial(_view_state, self.task, list(history)))
        return view

    def expand_tree(self, history: Sequence[Action], depth: int) -> SearchTree:
        """Return the search tree of a non-terminal state."""
        tree: SearchTree = self._call(partial(_expand_tree, self.task, list(history), depth))
        return tree

    def close(self) -> None:
        """Kill the process. A call in progress fails."""
        pool, self._pool = self._pool, None
        if pool:
            pool.close(timeout=0)

    def _call(self, function: Callable[[], object]) -> Any:
        title = self.task.title
        if not self._caller_slots.acquire(timeout=CALLER_TIMEOUT_SECONDS):
            raise InputError(f"{title} is busy with other players' moves. Try again in a moment.")
        try:
            with self._lock:
                return self._call_in_child(function)
        except Exception as error:
            logger.warning("The rules of %s failed.", title, exc_info=True)
            raise RulesError(str(error)) from None
        finally:
            self._caller_slots.release()

    def _call_in_child(self, function: Callable[[], object]) -> object:
        timeout = self.task.spec.timeout
        if (pool := self._pool) is None or not pool.is_alive:
            self.close()
            pool = self._pool = ProcessPool(1, partial(_load_rules, self.task))
        try:
            pool.wait_until_initialized(IMPORT_TIMEOUT_SECONDS)
        except Exception:
            self.close()
            raise
        future = pool.submit(function)
        try:
            return future.result(timeout + KILL_DELAY_SECONDS)
        except TimeoutError:
            self.close()
            cause = f"a move took more than timeout={timeout:g} s"
        except ChildProcessFailedError as error:
            logger.warning("%s: %s", self.task.title, error)
            cause = "their process exited or crashed"
        raise self.task.spec.create_error(cause)


# The rest of this module runs in the child process.


def _load_rules(task: FileGameTask) -> None:
    task.get_rules()


def _view_state(task: FileGameTask, history: list[Action]) -> StateView:
    checked = task.get_rules()
    with checked.translate_errors():
        view = checked.view_state(_replay_actions(checked, history))
    if view.returns is None:
        checked.check_game_length(len(history))
    return view


def _expand_tree(task: FileGameTask, history: list[Action], depth: int) -> SearchTree:
    checked = task.get_rules()
    with checked.translate_errors():
        return expand_tree(checked, _replay_actions(checked, history), depth)


def _replay_actions(checked: CheckedRules, history: list[Action]) -> Any:
    state = checked.rules.new_initial_state()
    for action in history:
        state = checked.rules.apply_action(state, action)
    return state
