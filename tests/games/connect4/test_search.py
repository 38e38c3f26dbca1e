"""The compiled search and its incremental evaluation, against plain Python."""

import random
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
import pytest

from evolution.engine.errors import InputError
from evolution.engine.network import load_network
from games.connect4 import evaluation, lines, rules, search, threats
from games.connect4.player import HALF_SCALE_VALUE, Connect4Player, compute_variation_margin
from games.connect4.simulation import play_games
from games.connect4.task import TASK
from games.players import load_player
from tests.support.arena import get_bundled_path
from tests.support.connect4 import create_openspiel_state

RANDOM_TABLE = np.random.default_rng(0).integers(-999, 999, evaluation.TABLE_SIZE, np.int32)


def draw_positions(count, lengths, seed):
    """Return random positions in which the player to move cannot win at once."""
    generator, positions = random.Random(seed), []
    while len(positions) < count:
        moves, length = "", generator.choice(lengths)
        while len(moves) < length and (safe_moves := get_safe_moves(moves)):
            moves = generator.choice(safe_moves)
        if len(moves) == length:
            positions.append(moves)
    return positions


@cache
def has_won(moves):
    return any(create_openspiel_state(moves).returns())


def get_successors(moves):
    return [f"{moves}{column}" for column in rules.get_open_columns(moves)]


def can_win(moves):
    return any(map(has_won, get_successors(moves)))


def get_safe_moves(moves):
    return [after for after in get_successors(moves) if not can_win(after)]


def evaluate_board(table, moves):
    """Return the value for the player who moved last, from every cell of the board."""
    states = {(column, moves.count(str(column))): lines.PLAYABLE for column in rules.COLUMNS}
    states |= {
        cell: lines.FIRST_PLAYER + ply % 2 for ply, cell in enumerate(rules.get_cells(moves))
    }
    total, threat_cells = 0, (set(), set())
    for index, line in enumerate(rules.LINES):
        digits = [states.get(cell, lines.EMPTY) for cell in line]
        total += int(table[index * lines.LINE_STATE_COUNT + int("".join(map(str, digits)), 4)])
        for player, cells in enumerate(threat_cells):
            if digits.count(lines.FIRST_PLAYER + player) == 3:
                cells.update(c for c, d in zip(line, digits, strict=True) if d <= lines.PLAYABLE)
    summary = ()
    for own, opposing in (threat_cells, threat_cells[::-1]):
        cells = {(column, row) for column, row in own if (column, row - 1) not in opposing}
        counts = [min(sum(row % 2 == parity for _, row in cells), 2) for parity in (0, 1)]
        summary += (*counts, any((column, row + 1) in cells for column, row in cells))
    total += int(table[lines.LINE_ENTRY_COUNT + threats.THREAT_SUMMARIES.index(summary)])
    return total if len(moves) % 2 else -total


def compute_minimax_value(table, moves, depth):
    """Return the value for the player who moved last, with no pruning."""
    if has_won(moves):
        return search.WIN_VALUE - len(moves)
    if len(moves) == 42:
        return 0
    if can_win(moves):
        return len(moves) + 1 - search.WIN_VALUE
    safe_moves = get_safe_moves(moves)
    if not safe_moves:
        return search.WIN_VALUE - len(moves) - 2
    if len(safe_moves) > 1 and depth == 0:
        return evaluate_board(table, moves)
    next_depth = depth - (len(safe_moves) > 1)
    return -max(compute_minimax_value(table, after, next_depth) for after in safe_moves)


def scale_value(value):
    is_forced = abs(value) >= search.MIN_WIN_VALUE
    return np.sign(value) if is_forced else value / (abs(value) + HALF_SCALE_VALUE)


def test_depth_one_is_the_evaluation_of_each_afterstate():
    player = Connect4Player(RANDOM_TABLE, 1)
    for moves in draw_positions(40, range(38), seed=1):
        assert list(player.values(moves).values()) == [
            scale_value(evaluate_board(RANDOM_TABLE, after)) for after in get_successors(moves)
        ]


@pytest.mark.parametrize(
    ("depth", "count", "lengths"),
    [(2, 6, range(42)), (3, 2, range(20)), (5, 3, range(26, 30)), (8, 10, range(33, 37))],
)
def test_search_equals_plain_minimax(depth, count, lengths):
    player = Connect4Player(RANDOM_TABLE, depth)
    for moves in draw_positions(count, lengths, seed=depth):
        expected = {
            int(after[-1]): compute_minimax_value(RANDOM_TABLE, after, depth - 1)
            for after in get_successors(moves)
        }
        assert player.values(moves) == {c: scale_value(value) for c, value in expected.items()}
        best = max(expected.values())
        assert expected[player.move(moves)] == best
        margin = 0 if abs(best) >= search.MIN_WIN_VALUE else compute_variation_margin(depth)
        assert {player.draw_move(moves, key) for key in range(40)} == {
            column for column, value in expected.items() if value >= best - margin
        }


def test_deep_search_with_a_narrow_window_chooses_a_best_column():
    player = Connect4Player(RANDOM_TABLE, 8)
    for moves in draw_positions(20, range(24), seed=2):
        values = player.values(moves)
        assert values[player.move(moves)] == max(values.values())


def test_network_values_are_mirror_symmetric():
    player = load_player(get_bundled_path("connect4", "master"), depth=3)
    for moves in draw_positions(10, range(30), seed=3):
        mirrored = player.values(moves.translate(str.maketrans("0123456", "6543210")))
        assert player.values(moves) == {6 - column: value for column, value in mirrored.items()}


def test_threads_share_a_player():
    player = load_player(get_bundled_path("connect4", "master"), depth=7)
    positions = draw_positions(24, range(20), seed=4)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(player.values, positions)) == list(map(player.values, positions))


@pytest.mark.parametrize("weight", [0, 1e30])
def test_network_with_zero_or_overflowing_outputs_plays_legal_moves(weight):
    network = load_network(get_bundled_path("connect4", "novice"))
    network.links["weight"], network.nodes["bias"] = weight, 0
    player = TASK.create_player(network, 4)
    assert player.move("333333") != 3
    assert all(abs(value) < 1 for value in player.values("333333").values())


def test_game_depends_only_on_its_players_and_opening_key():
    tables, depths = np.stack([RANDOM_TABLE, evaluation.create_constant_table()]), np.array([2, 4])
    pairings, keys = np.array([[0, 1], [1, 0]] * 20), np.arange(40, dtype=np.uint64)
    results, move_count = play_games(tables, depths, pairings, keys)
    reversed_results, reversed_count = play_games(
        tables, depths, pairings[::-1].copy(), keys[::-1].copy()
    )
    assert (results.tolist(), move_count) == (reversed_results[::-1].tolist(), reversed_count)
    assert results[0::2].mean() < 0 < results[1::2].mean()


@pytest.mark.parametrize(
    ("board", "message"),
    [
        ("337", "from 0 to 6, such as '3344', got '337'"),
        ([3, 3], r"got \[3, 3\]"),
        ("3333333", "7 discs in column 3, which holds 6"),
        ("0101010", "is terminal"),
        ("01010102", "is terminal"),
    ],
)
def test_invalid_board_is_rejected(board, message):
    player = Connect4Player(RANDOM_TABLE, 2)
    for method in (player.move, player.values):
        with pytest.raises(InputError, match=message):
            method(board)


@pytest.mark.parametrize("depth", [0, 15, 2.5])
def test_invalid_depth_is_rejected(depth):
    with pytest.raises(InputError, match=f"from 1 to 14, not {depth}"):
        load_player(get_bundled_path("connect4", "novice"), depth)
