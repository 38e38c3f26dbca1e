import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evolution.engine import InputError, random
from games.twenty48 import bitboard, rules, simulation
from games.twenty48.baselines import BASELINES

tiles = st.sampled_from([0, 0, 2, 2, 4, 8, 1024, 16384])
boards = st.tuples(*[tiles] * 16)


def make_top_row_board(*row):
    return (*row, *[0] * (16 - len(row)))


@pytest.mark.parametrize(
    ("before", "after", "gained"),
    [
        ((2, 2, 2, 2), (4, 4), 8),
        ((2, 2, 4), (4, 4), 4),
        ((2, 2, 2), (4, 2), 4),
        ((4, 0, 0, 4), (8,), 8),
        ((2, 4, 2, 4), (2, 4, 2, 4), 0),
        ((32768, 32768), (65536,), 65536),
    ],
)
def test_tile_merges_once_and_those_nearest_wall_first(before, after, gained):
    assert rules.slide_board(make_top_row_board(*before), "left")[:2] == (
        make_top_row_board(*after),
        gained,
    )


def test_each_direction_slides_to_its_wall():
    board = make_top_row_board(0, 0, 0, 0, 0, 2)
    ends = {move: rules.slide_board(board, move).board.index(2) for move in rules.DIRECTIONS}
    assert ends == {"up": 1, "down": 13, "left": 4, "right": 7}


@given(boards, st.sampled_from(rules.DIRECTIONS))
def test_paths_map_every_tile_to_its_destination(board, direction):
    slid, arrived = rules.slide_board(board, direction), [0] * 16
    for start, end in slid.paths:
        arrived[end] += board[start]
    assert tuple(arrived) == slid.board
    assert sum(slid.board) == sum(board)
    assert (direction in rules.legal_actions(board)) == (slid.board != board)


@given(boards, st.integers(0, 2**64 - 1))
def test_kernels_play_by_the_same_rules(board, key):
    after, points = bitboard.compute_afterstates(
        bitboard.pack_board(board), bitboard.get_slide_table()
    )
    for index, direction in enumerate(rules.DIRECTIONS):
        slid = rules.slide_board(board, direction)
        assert (after[index], points[index // 2]) == (bitboard.pack_board(slid.board), slid.gained)
    if 0 in board:
        expected, _, _ = rules.add_tile(board, random.draw_bits(np.uint64(key), 5))
        placed = bitboard.spawn_tile(bitboard.pack_board(board), np.uint64(key), 5)
        assert placed == bitboard.pack_board(expected)


def test_tile_spawns_in_any_empty_cell_and_is_four_with_probability_10_percent():
    draws = np.random.default_rng(0).integers(2**64, size=15_000, dtype=np.uint64)
    _, cells, values = zip(
        *(rules.add_tile(make_top_row_board(2), draw) for draw in draws), strict=True
    )
    assert np.bincount(cells) == pytest.approx([0] + [1000] * 15, rel=0.1)
    assert values.count(4) == pytest.approx(1500, rel=0.07)


@pytest.mark.parametrize(("row", "continues"), [((32768, 32768), False), ((16384,) * 4, True)])
def test_making_65536_ends_the_game_and_scores(row, continues):
    games = simulation.create_games(np.uint64(0), range(1))
    simulation.reset_games(games)
    after, points = bitboard.compute_afterstates(
        bitboard.pack_board(make_top_row_board(*row)), bitboard.get_slide_table()
    )
    assert simulation.apply_move(games, 0, 2, tuple(map(np.uint64, after)), points) == continues
    assert games.scores[0] == 65536
    assert (
        bool(rules.legal_actions(rules.slide_board(make_top_row_board(*row), "left").board))
        == continues
    )


def test_unknown_direction_is_rejected():
    with pytest.raises(InputError, match="up, down, left, right"):
        rules.slide_board(rules.EMPTY_BOARD, "north")


def test_random_play_averages_about_1095_and_greedy_play_scores_higher():
    low, high = BASELINES["Random moves"]().interval
    assert low < 1095 < high < BASELINES["Most points now"]().score
