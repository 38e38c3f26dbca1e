"""Task files with a user's game: the guide's, and a tiny one into which tests insert faults."""

import re
import textwrap
from pathlib import Path

import numpy as np

from evolution.engine.network import LINK, NODE, TRANSFERS, Network

GUIDE_PATH = Path(__file__).parents[2] / "docs" / "own-game.md"

RULES_SOURCE = '''
import os, signal, time
from games.custom import Piece, make_game

class Base:
    """Take cells in turn. The higher sum of indices wins."""
    def new_initial_state(self): return "......"
    def current_player(self, state): return state.count(".") % 2
    def legal_actions(self, state): return [cell for cell in range(6) if state[cell] == "."]
    def apply_action(self, state, cell):
        return state[:cell] + "XO"[self.current_player(state)] + state[cell + 1 :]
    def is_terminal(self, state): return "." not in state
    def returns(self, state):
        return [sum(cell for cell in range(6) if state[cell] == mark) for mark in "XO"]
    def get_board(self, state): return state

class Rules(Base):
    __doc__ = Base.__doc__
'''


def get_guide_source():
    return re.search(r"```python\n(.*?)```", GUIDE_PATH.read_text("utf-8"), re.DOTALL)[1]


def format_game_source(methods="", name="cells", arguments="rows=2, columns=3"):
    """Return a task file whose rules are overridden by `methods`."""
    methods = textwrap.indent(textwrap.dedent(methods), "    ")
    return f"{RULES_SOURCE}{methods}\nPRESETS = [make_game({name!r}, Rules(), {arguments})]\n"


def execute_source(source):
    """Return the first preset of a task file's source, with its rules in this process."""
    namespace = {"__name__": "own_game"}
    exec(source, namespace)
    return namespace["PRESETS"][0]


def create_linear_network(signature, weights):
    """Return a network whose output is the sum of `weights` times its first inputs."""
    nodes, links = np.zeros(1, NODE), np.zeros(len(weights), LINK)
    nodes["id"] = links["target"] = len(signature.inputs)
    nodes["transfer"], nodes["steepness"] = list(TRANSFERS).index("linear"), 1
    links["source"] = links["innovation"] = range(len(weights))
    links["weight"], links["enabled"] = weights, True
    return Network(signature, nodes, links)
