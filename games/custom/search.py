"""A full-width minimax search in two steps: the rules expand a tree, and a network evaluates it.

The site takes the first step in the rules' child process, and the second in its own.
"""

from functools import cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from evolution.engine.arrays import Float32Array, IntArray
from evolution.engine.network import Network, NetworkSignature
from games.base import Action
from games.custom.rules import CheckedRules, GameSpec, Symmetry

# A network's values are squashed into [-1, 1]. A win is worth this, plus the unused depth times
# `DEPTH_BONUS`, so that the search takes the quickest win.
WIN_VALUE = 2.0
DEPTH_BONUS = 0.1

# A terminal state's value (float), an index into `SearchTree.boards` (int), or the player to move
# with a node for each legal action.
Node: TypeAlias = "float | int | tuple[int, list[Node]]"


class SearchTree(NamedTuple):
    """The states within a search depth. Values are from player 0's side."""

    player: int
    children: dict[Action, Node]
    # The board and the player to move, for each non-terminal leaf.
    boards: list[str]
    players: list[int]


def create_signature(spec: GameSpec) -> NetworkSignature:
    """Return an input for each piece on each cell, and one for the player to move."""
    cells = [
        f"{chr(ord('a') + column)}{row + 1}"
        for row in range(spec.rows)
        for column in range(spec.columns)
    ]
    inputs = [f"{key} on {cell}" for key in spec.pieces for cell in cells]
    return NetworkSignature(
        spec.name, (*inputs, "second player to move"), ("first player's value",)
    )


def expand_tree(checked: CheckedRules, state: Any, depth: int) -> SearchTree:
    """Apply every sequence of up to `depth` actions to a non-terminal state."""
    rules = checked.rules
    boards: list[str] = []
    players: list[int] = []

    def expand_node(state: Any, depth: int) -> Node:
        if rules.is_terminal(state):
            return checked.get_result(state) * (WIN_VALUE + DEPTH_BONUS * depth)
        if depth:
            return checked.get_player(state), list(expand_children(state, depth).values())
        boards.append(checked.get_board(state))
        players.append(checked.get_player(state))
        return len(boards) - 1

    def expand_children(state: Any, depth: int) -> dict[Action, Node]:
        return {
            action: expand_node(rules.apply_action(state, action), depth - 1)
            for action in checked.get_actions(state)
        }

    return SearchTree(checked.get_player(state), expand_children(state, depth), boards, players)


def compute_action_values(
    tree: SearchTree, network: Network | None, spec: GameSpec
) -> dict[Action, float]:
    """Return each action's minimax value for the player to move. No network values leaves at 0."""
    leaf_values = [0.0] * len(tree.boards)
    if network is not None and tree.boards:
        with np.errstate(all="ignore"):
            outputs = network(_encode_leaves(tree, spec)).reshape(len(tree.boards), -1).mean(axis=1)
        # A NaN or an infinite output gives NaN here, which counts as 0.
        squashed = (output / (1 + abs(output)) for output in outputs.tolist())
        leaf_values = [value if -1 <= value <= 1 else 0.0 for value in squashed]

    def compute_value(node: Node) -> float:
        if isinstance(node, int):
            return leaf_values[node]
        if isinstance(node, float):
            return node
        player, children = node
        return (min if player else max)(map(compute_value, children))

    sign = -1 if tree.player else 1
    return {action: sign * compute_value(node) for action, node in tree.children.items()}


def _encode_leaves(tree: SearchTree, spec: GameSpec) -> Float32Array:
    """Return the inputs of `create_signature`, with shape (leaves * symmetric images, inputs)."""
    permutations = _get_cell_permutations(spec.rows, spec.columns, spec.symmetry)
    codes = np.frombuffer("".join(tree.boards).encode("utf-32-le"), "<u4")
    cell_count = spec.cell_count
    images = codes.reshape(-1, cell_count)[:, permutations]
    inputs = np.empty((*images.shape[:2], len(spec.pieces) * cell_count + 1), np.float32)
    for index, key in enumerate(spec.pieces):
        inputs[:, :, index * cell_count : (index + 1) * cell_count] = images == ord(key)
    inputs[:, :, -1].T[:] = tree.players
    return inputs.reshape(-1, inputs.shape[2])


@cache
def _get_cell_permutations(rows: int, columns: int, symmetry: Symmetry) -> IntArray:
    """Return the cell indices of each symmetric image of a board, with shape (images, cells)."""
    images = [np.arange(rows * columns).reshape(rows, columns)]
    if symmetry != "none":
        images += [np.fliplr(image) for image in images]
    if symmetry == "all":
        images += [np.flipud(image) for image in images]
        if rows == columns:
            images += [image.T for image in images]
    return np.array([image.ravel() for image in images])
