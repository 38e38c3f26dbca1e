"""`make_game` names what is wrong with its arguments and with the rules."""

import pytest

from evolution.engine.errors import InputError
from tests.support.own_game import execute_source, format_game_source, get_guide_source

LIST_STATE = """
def new_initial_state(self): return list("......")
def apply_action(self, state, cell):
    state[cell] = "XO"[self.current_player(state)]
    return state
"""
HIDDEN_MUTATION = """
def new_initial_state(self): return [".", ".", ".", ".", ".", ".", []]
def get_board(self, state): return state[:6]
def apply_action(self, state, cell):
    state[6].append(cell)
    return [*state[:cell], "XO"[self.current_player(state)], *state[cell + 1 :]]
"""
RANDOM_START = """
import itertools
counter = itertools.count()
def new_initial_state(self): return ["XO....", "OX...."][next(self.counter) % 2]
"""


@pytest.mark.parametrize(
    ("methods", "message"),
    [
        ("returns = None", "lacks these methods: returns"),
        (
            "def legal_actions(self, s): return [6]",
            "returned 6, which is neither a cell from 0 to 5",
        ),
        ("def legal_actions(self, s): return ['pass']", r"'pass'.* nor one of buttons=\[\]"),
        ("def legal_actions(self, s): return [(0, 1)]", r"returned \(0, 1\), which is neither"),
        ("def legal_actions(self, s): return []", "no action although is_terminal is false"),
        ("def legal_actions(self, s): return [1, 1]", "an action twice"),
        ("def legal_actions(self, s): pass", "must return a list, got None"),
        ("def current_player(self, s): return 2", "must return 0 or 1, got 2"),
        ("def apply_action(self, s, a): pass", "must return the next state, got None"),
        ("def apply_action(self, s, a): return s", "still false after 500 moves"),
        ("def is_terminal(self, s): return True", "true for the initial state"),
        ("def returns(self, s): return 1", "two finite numbers, got 1"),
        ("def returns(self, s): return 1, float('nan')", r"two finite numbers, got \(1, nan\)"),
        ("def get_board(self, s): return s[1:]", r"rows \* columns = 6 characters, got 5"),
        ("def get_board(self, s): return [0] * 6", "must return text"),
        ("def get_board(self, s): return '..Z...'", "returned 'Z', which is neither"),
        (
            "def returns(self, s): return 1 / 0",
            r"ZeroDivisionError in returns \(line 19\)\..*by zero.*The actions were: \d, \d",
        ),
        ("def get_board(self, s): raise SystemExit", "SystemExit in get_board.*No action"),
        (LIST_STATE, "apply_action modified its state"),
        (HIDDEN_MUTATION, "apply_action modified its state"),
        (RANDOM_START, "not deterministic, since get_board gave 'XO....' and then 'OX....'"),
    ],
)
def test_checker_names_the_fault(methods, message):
    with pytest.raises(InputError, match=message):
        execute_source(format_game_source(methods))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("rows=0, columns=13", "rows: .* 1; columns: .* 12"),
        ("rows=2, columns=3, sides=('A', 'A')", "sides must be distinct"),
        ("rows=2, columns=3, buttons='pass'", "buttons: "),
        ("rows=2, columns=3, buttons=['3']", "buttons must not be plain numbers"),
        ("rows=2, columns=3, pieces={'X': Piece('x', 'url(x)')}", "pieces.X.color: "),
        ("rows=2, columns=3, pieces={'.': Piece('x', '#000000')}", "reserved for empty cells"),
        ("rows=2, columns=3, title='a\\nb'", "title: must be printable"),
        ("rows=2, columns=3, depth=7", "depth: "),
        ("rows=2, columns=3, popsize=7", "no setting 'popsize'"),
    ],
)
def test_bad_argument_is_named(arguments, message):
    with pytest.raises(InputError, match=message):
        execute_source(format_game_source(arguments=arguments))


def test_depth_with_too_many_positions_is_rejected():
    with pytest.raises(InputError, match=r"depth=6 would search about .* the limit is 20,000"):
        execute_source(get_guide_source().replace("depth=3", "depth=6"))


def test_guide_example_is_short_and_has_many_actions():
    preset = execute_source(get_guide_source())
    assert len(get_guide_source().splitlines()) < 60
    assert len(preset.task.spec.actions) == 37
    assert preset.description.startswith("Trap a line of discs")
