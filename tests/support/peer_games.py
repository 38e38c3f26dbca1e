"""Our tasks' fitness functions for neat-python's networks.

Each has the optimizations of our own task, so that only the networks and the algorithm differ.
A fitness function takes one `activate` per network and an RNG key, and returns (fitness, moves).
"""

import numba
import numpy as np

from evolution.engine.random import draw_bits
from games.tictactoe import rules as tictactoe
from games.tictactoe.graph import ROOT, get_full_graph
from games.tictactoe.tournament import O_DRAW_POINTS, UNCACHED, WIN_POINTS, X_DRAW_POINTS
from games.twenty48.bitboard import MAX_RANK, Bits, compute_afterstates, get_slide_table
from games.twenty48.langhoff import TILE_INPUTS
from games.twenty48.rules import CELL_COUNT
from games.twenty48.simulation import apply_move, create_games, reset_games, select_move

XOR_CASES = [((0.0, 0.0), 0), ((0.0, 1.0), 1), ((1.0, 0.0), 1), ((1.0, 1.0), 0)]


def create_xor_fitness(settings):
    def compute_fitness(networks, key):
        return [4 - sum((network(x)[0] - y) ** 2 for x, y in XOR_CASES) for network in networks], 0

    return compute_fitness


def create_tictactoe_fitness(settings):
    """Play on our game graph, one ply at a time. A network evaluates each position once."""
    graph = get_full_graph()
    inputs = graph.inputs.tolist()
    moves = [range(*graph.starts[i : i + 2]) for i in range(graph.nonterminal_count)]
    successors = [{int(graph.cells[i]): int(graph.targets[i]) for i in each} for each in moves]

    def select_successor(network, position):
        by_cell = successors[position]
        return by_cell[max(by_cell, key=network(inputs[position]).__getitem__)]

    def compute_fitness(networks, key):
        # The last player is the optimal one.
        player_count = len(networks) + 1
        x_players, o_players = np.nonzero(~np.eye(player_count, dtype=bool))
        positions = np.full(len(x_players), ROOT)
        policies = np.tile(np.arange(len(graph.mark_counts), dtype=np.int16), (player_count, 1))
        policies[:-1, : graph.nonterminal_count] = UNCACHED
        _fill_optimal_policy(graph, key, policies[-1, : graph.nonterminal_count])
        for ply in range(tictactoe.CELL_COUNT):
            players = o_players if ply % 2 else x_players
            indices = players * policies.shape[1] + positions
            pending = np.unique(indices[policies.take(indices) == UNCACHED])
            pairs = np.transpose(np.divmod(pending, policies.shape[1])).tolist()
            policies.put(pending, [select_successor(networks[i], state) for i, state in pairs])
            positions = policies.take(indices)
        move_counts, is_won = graph.mark_counts[positions], graph.is_won[positions]
        x_points = np.where(is_won, WIN_POINTS * (move_counts % 2), X_DRAW_POINTS)
        o_points = np.where(is_won, WIN_POINTS - x_points, O_DRAW_POINTS)
        fitness = np.bincount(x_players, x_points) + np.bincount(o_players, o_points)
        return fitness[:-1].tolist(), int(move_counts.sum())

    return compute_fitness


@numba.njit
def _fill_optimal_policy(graph, key, policy):
    for position in range(len(policy)):
        max_random_value = np.uint64(0)
        for move in range(graph.starts[position], graph.starts[position + 1]):
            if graph.is_optimal[move] and draw_bits(key, move) >= max_random_value:
                max_random_value, policy[position] = draw_bits(key, move), graph.targets[move]


def create_twenty48_fitness(settings):
    """Advance the games of all networks together, with our compiled bitboard kernels."""
    table, shifts = get_slide_table(), 4 * np.arange(CELL_COUNT, dtype=Bits)

    def compute_fitness(networks, key):
        games = create_games(key, range(settings.games * len(networks)))
        games.keys[:] = np.tile(games.keys[: settings.games], len(networks))
        active = games.active[: _reset_games(games)]
        while len(active):
            inputs = TILE_INPUTS[games.boards[active, None] >> shifts & Bits(MAX_RANK)].tolist()
            owners = (active // settings.games).tolist()
            outputs = [networks[i](row) for i, row in zip(owners, inputs, strict=True)]
            active = active[_apply_moves(games, table, active, np.array(outputs))]
        return games.scores.reshape(len(networks), -1).mean(axis=1).tolist(), int(games.moves.sum())

    return compute_fitness


@numba.njit
def _reset_games(games):
    return reset_games(games)


@numba.njit
def _apply_moves(games, table, active, outputs):
    """Apply each active game's best legal move, and return a mask of the games that continue."""
    continues = np.empty(len(active), np.bool_)
    for index, game in enumerate(active):
        afterstates, points = compute_afterstates(games.boards[game], table)
        row = outputs[index]
        move = select_move(games.boards[game], afterstates, (row[0], row[1], row[2], row[3]))
        continues[index] = apply_move(games, game, move, afterstates, points)
    return continues


FITNESS_FACTORIES = {
    "xor": create_xor_fitness,
    "tictactoe-langhoff": create_tictactoe_fitness,
    "2048-langhoff": create_twenty48_fitness,
}
