from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
import pytest

from evolution.engine import InputError, random
from evolution.engine.evolution import VALIDATION_SET, Evolution
from evolution.engine.network import Network, NetworkBatch, from_document, load_network, to_document
from evolution.engine.task import EvaluationConfig, GenerationContext
from games.players import create_player
from games.twenty48 import rules
from games.twenty48.afterstate_value import build_lookup_tables, compute_afterstate_value
from games.twenty48.behavior import BEHAVIOR_UNIT, sample_probes
from games.twenty48.bitboard import pack_board
from games.twenty48.deep_network import add_second_layer
from games.twenty48.deep_value import CHANNEL_COUNT, VALUE_ROW
from games.twenty48.expectimax import create_expectimax_context
from games.twenty48.n_tuples import FEATURE_COUNT, compute_features
from games.twenty48.presets import PRESETS
from games.twenty48.simulation import create_games
from tests.support.arena import get_bundled_path

PRESET = {preset.name: preset for preset in PRESETS}
GAME_COUNT = 14
BOARD = (2, 4, 8, 16, 0, 2, 64, 512, 0, 0, 2, 128, 4, 0, 0, 2)
CROWDED_BOARD = (2, 4, 8, 16, 8, 32, 64, 512, 2, 16, 2, 128, 4, 4, 0, 8)
# The cells a, b, c, d of each tuple type along the top side.
TUPLE_CELLS = np.array([[0, 1, 2, 3], [4, 5, 6, 7], [0, 1, 5, 4], [1, 2, 6, 5], [5, 6, 10, 9]])


def resolve_small_settings(name, games=GAME_COUNT):
    refinement = {} if name == "2048-deep" else {"refine_after": 3}
    return PRESET[name].resolve({"population": 8, "games": games, **refinement})


@cache
def evolve_champion(name):
    evolution = Evolution(PRESET[name], resolve_small_settings(name, games=4), seed=1)
    champions = [evolution.advance().champion for _ in range(4)]
    return [champion for champion in champions if champion][-1].individual.network


def play_reference_game(player, key):
    board, score, turn = rules.EMPTY_BOARD, 0, 0
    while turn < 2 or rules.legal_actions(board):
        if turn >= 2:
            board, gained, _ = rules.slide_board(board, player.move(board))
            score += gained
        board, _, _ = rules.add_tile(board, random.draw_bits(key, turn))
        turn += 1
    return score, turn - 2


@pytest.mark.parametrize("name", PRESET)
def test_player_moves_match_fitness_evaluation(name):
    network, preset = evolve_champion(name), PRESET[name]
    evaluation = preset.task.evaluate(
        NetworkBatch.from_networks([network]), GenerationContext(resolve_small_settings(name), 7, 3)
    )
    keys = create_games(random.derive_key(7, "fitness", 3), range(GAME_COUNT)).keys
    player = create_player(network)
    scores, moves = np.transpose([play_reference_game(player, key) for key in keys])
    assert (evaluation.fitness[0], evaluation.moves) == (scores.mean(), moves.sum())


@pytest.mark.parametrize("depth", [1, 2])
def test_assessment_reports_games_that_player_would_play(depth):
    network = evolve_champion("2048")
    assessment = PRESET["2048"].task.assess(network, EvaluationConfig(games=2, seed=9, depth=depth))
    keys = create_games(random.derive_key(9, "reporting"), range(2)).keys
    first, second = (play_reference_game(create_player(network, depth), key)[0] for key in keys)
    mean, margin = (first + second) / 2, 1.96 * abs(first - second) / 2
    assert assessment.interval == pytest.approx((mean - margin, mean + margin))
    assert ("depth 2" in assessment.summary) == (depth == 2)


def compute_tuple_outputs(network, board):
    """Return the outputs for the five n-tuples in each orientation, of shape (8, 5, outputs)."""
    grid = np.reshape([rules.RANKS[tile] for tile in board], (4, 4))
    orientations = [np.rot90(side, turns) for side in (grid, grid.T) for turns in range(4)]
    ranks = np.concatenate([orientation.ravel()[TUPLE_CELLS] for orientation in orientations])
    inputs = np.zeros((len(ranks), len(network.signature.inputs)))
    inputs[:, :FEATURE_COUNT] = np.transpose(list(compute_features(ranks).values()))
    return network(inputs).reshape(8, 5, -1)


def test_afterstate_value_is_networks_mean_over_boards_eight_orientations():
    network = evolve_champion("2048")
    outputs = compute_tuple_outputs(network, rules.slide_board(BOARD, "left").board)
    # Each n-tuple has its type's position in this many of the orientations.
    expected = (outputs.diagonal(axis1=1, axis2=2) / [2, 2, 2, 2, 8]).sum()
    assert create_player(network).values(BOARD)["left"] == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("scale", [1, 1000], ids=["in range", "saturated"])
def test_deep_value_is_networks_value_output_for_pooled_channels(scale):
    champion, rng = evolve_champion("2048-deep"), np.random.default_rng(1)
    links = champion.links.copy()
    links["weight"][links["target"] < VALUE_ROW] *= scale
    network = Network(champion.signature, champion.nodes, links)
    player, weights = create_player(network), links["weight"][links["target"] == VALUE_ROW]
    errors = []
    for ranks in rng.integers(0, 15, (20, 16)):
        board = tuple(rules.TILES[rank] for rank in (0, *ranks[1:]))
        for move, value in player.values(board).items():
            outputs = compute_tuple_outputs(network, rules.slide_board(board, move).board)
            channels = outputs[..., :-1].reshape(8, 5, 5, CHANNEL_COUNT)
            entries = np.einsum("ottc,t->otc", channels, [1, 1, 1, 1, 1 / 4])
            sums = (np.floor(4 * entries + 0.5) / 4).clip(-1638.25, 1638.25).sum(axis=1)
            totals = sums.clip(min=[-np.inf, 0, 0, 0, 0, 0, 0, 0]).sum(axis=0)
            errors.append(value - totals @ np.round(128 * weights) / 128)
    assert np.abs(errors).max() < 0.5


def test_run_of_deep_preset_starts_with_the_strength_of_a_2048_ancestor():
    ancestor, preset = load_network(get_bundled_path("2048", "master")), PRESET["2048-deep"]
    evolution = Evolution(preset, resolve_small_settings("2048-deep"), 1, ancestor)
    champion = evolution.advance().champion
    converted = from_document(to_document(champion.individual.network))
    assert converted.signature == preset.task.signature
    # The linear channel has the weight 8, and counts each n-tuple twice.
    expected = {move: 16 * value for move, value in create_player(ancestor).values(BOARD).items()}
    assert create_player(converted).values(BOARD) == pytest.approx(expected, abs=16)
    assert preset.task.assess(converted).score > 55_000
    with pytest.raises(InputError, match="for the task '2048-langhoff', not '2048-deep'"):
        preset.check_ancestor(evolve_champion("2048-langhoff"))


def test_behaviors_are_relative_preferences_in_the_first_networks_decisions():
    first, second = evolve_champion("2048-deep"), add_second_layer(evolve_champion("2048"))
    context = GenerationContext(resolve_small_settings("2048-deep"), 7, 3)
    networks = NetworkBatch.from_networks([first, second])

    behaviors = PRESET["2048-deep"].task.evaluate(networks, context).behaviors

    key, starts = random.derive_key(7, "probes", 3), np.zeros(GAME_COUNT, np.uint64)
    pairs = sample_probes(build_lookup_tables(first.compiled), key, starts).boards.reshape(-1, 2)
    preferences = [
        [
            compute_afterstate_value(a, tables) - compute_afterstate_value(b, tables)
            for a, b in pairs
        ]
        for tables in (build_lookup_tables(each.compiled) for each in (first, second))
    ]
    assert min(preferences[0]) >= 0 > min(preferences[1])
    scales = (preferences[0] + np.median(preferences[0])) * BEHAVIOR_UNIT * len(pairs) ** 0.5
    assert behaviors == pytest.approx(preferences / scales, abs=1e-3)


def test_network_without_preferences_has_finite_behaviors():
    champion = evolve_champion("2048-deep")
    links = champion.links.copy()
    links["weight"] = 0
    networks = NetworkBatch.from_networks([Network(champion.signature, champion.nodes, links)] * 2)
    context = GenerationContext(resolve_small_settings("2048-deep"), 7, 3)
    assert not PRESET["2048-deep"].task.evaluate(networks, context).behaviors.any()


def test_both_layers_of_deep_network_evolve():
    preset = PRESET["2048-deep"]
    context = GenerationContext(resolve_small_settings("2048-deep"), 1, 1)
    initial = preset.algorithm.init(preset.task, context, None)
    evolved, _ = preset.algorithm.step(initial, preset.task, context)
    assert (initial.links["target"] == VALUE_ROW).sum() == CHANNEL_COUNT
    assert (evolved.links["weight"] != initial.links["weight"]).all()


@pytest.mark.parametrize(("name", "total_weight"), [("2048", 0), ("2048-deep", 0.5)])
@pytest.mark.parametrize(("depth", "four_count", "beam_width"), [(2, 1, 4), (3, 2, 4), (4, 1, 2)])
def test_expectimax_matches_plain_recursion(name, total_weight, depth, four_count, beam_width):
    network = evolve_champion(name)
    context = create_expectimax_context(network.compiled, depth)
    own_weight = total_weight / depth

    def evaluate(board):
        return compute_afterstate_value(pack_board(board), context.tables)

    terminal_value = evaluate(CROWDED_BOARD) - context.terminal_penalty

    @cache
    def search(board, move, depth, four_count):
        after = rules.slide_board(board, move).board
        if depth == 1:
            return evaluate(after)
        total = 0
        for cell in (cell for cell in range(16) if not after[cell]):
            for tile, probability in ((2, 0.9), (4, 0.1)) if four_count else ((2, 1),):
                spawned = (*after[:cell], tile, *after[cell + 1 :])
                actions = sorted(
                    rules.legal_actions(spawned), key=lambda action: -search(spawned, action, 1, 0)
                )
                values = [
                    search(spawned, action, depth - 1, four_count - (tile == 4))
                    for action in actions[:beam_width]
                ]
                total += probability * max(values, default=terminal_value)
        return own_weight * evaluate(after) + (1 - own_weight) * total / after.count(0)

    moves = rules.legal_actions(CROWDED_BOARD)
    expected = {move: search(CROWDED_BOARD, move, depth, four_count) for move in moves}
    assert create_player(network, depth).values(CROWDED_BOARD) == pytest.approx(expected, rel=1e-5)


def test_validation_and_test_sets_differ():
    task, network = PRESET["2048-langhoff"].task, evolve_champion("2048-langhoff")
    assert task.assess(network) == task.assess(network) != task.assess(network, VALIDATION_SET)


@pytest.mark.parametrize("name", PRESET)
def test_results_are_independent_of_thread_count(name):
    settings = resolve_small_settings(name, games=100 if name == "2048-langhoff" else 20)
    alone, together = Evolution(PRESET[name], settings, 3), Evolution(PRESET[name], settings, 3)
    with ThreadPoolExecutor(3) as pool:
        for _ in range(5):
            threaded = together.advance(lambda function, items: list(pool.map(function, items)))
            assert threaded.stats == alone.advance().stats


@pytest.mark.parametrize(
    ("board", "message"),
    [
        (BOARD[:15], "16 tile values"),
        ((3, *BOARD[1:]), r"tile must be .* got 3"),
        ((2, 4, 2, 4, 4, 2, 4, 2) * 2, "no legal move"),
    ],
)
def test_invalid_board_error_names_cause(board, message):
    with pytest.raises(InputError, match=message):
        create_player(evolve_champion("2048")).move(board)


@pytest.mark.parametrize(("name", "depth"), [("2048", 0), ("2048", 6), ("2048-langhoff", 2)])
def test_depth_out_of_range_is_rejected(name, depth):
    with pytest.raises(InputError, match="The depth"):
        create_player(evolve_champion(name), depth)
