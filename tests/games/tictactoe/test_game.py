from collections import Counter
from functools import reduce
from itertools import count

import pytest

from games.arena import matches, registration
from games.base import MatchContext
from games.models import Match
from games.players import load_player
from games.registry import GAMES
from games.tictactoe import rules
from games.tictactoe.game import find_losing_move, get_symmetry
from games.web import messages
from games.web.consumers import MatchConsumer
from tests.support.arena import (
    get_bundled_path,
    load_bundled_document,
    play_action,
    start_bundled_match,
)

GAME = GAMES["tictactoe"]


def make_context(symmetry, side, opponent):
    secrets = (f"{number:032x}" for number in count())
    return MatchContext(next(s for s in secrets if get_symmetry(s) == symmetry), side, opponent)


def make_position(*cells):
    return reduce(GAME.apply_action, cells, GAME.new_initial_state())


def iterate_outcomes(match):
    """Yield the outcome of every continuation, playing each move through the consumer."""
    row = Match.objects.filter(pk=match.pk)
    before = row.values("attempts", "actions", "opponent_actions", "position", "outcome").get()
    for cell in rules.legal_actions(before["position"]["board"]):
        row.update(**before)
        socket = MatchConsumer()
        socket.scope = {}
        socket.match = row.get()
        socket.match.network, socket.match.champion = match.network, match.champion
        content = {"type": "move", "number": before["attempts"] + 1, "move": cell}
        result = socket.handle_message(messages.parse_message(messages.MATCH_MESSAGES, content))[
            "result"
        ]
        yield from [result["outcome"]] if result else iterate_outcomes(match)


def find_reachable_outcomes(context, positions):
    position = matches.get_last_position(positions)
    if GAME.is_terminal(position):
        return {GAME.get_outcome(context, position)}
    turns = (GAME.play_turn(context, position, cell) for cell in GAME.legal_actions(position))
    return set().union(*(find_reachable_outcomes(context, turn) for turn in turns))


def test_master_loses_no_match_through_the_consumer(champions):
    outcomes = Counter()
    for side in "XO":
        outcomes.update(iterate_outcomes(start_bundled_match("tictactoe", "master", side)))
    figures = registration.assess_document(load_bundled_document("tictactoe", "master"))["figures"]
    assert outcomes["win"] == 0
    assert outcomes.total() == figures["games_possible"]


@pytest.mark.parametrize(("level", "can_win"), [("master", False), ("novice", True)])
def test_symmetry_preserves_best_reachable_outcome(level, can_win):
    player = load_player(get_bundled_path("tictactoe", level))
    for symmetry in rules.SYMMETRIES:
        contexts = [make_context(symmetry, side, player) for side in "XO"]
        outcomes = set().union(*(find_reachable_outcomes(c, GAME.start_match(c)) for c in contexts))
        assert "draw" in outcomes
        assert ("win" in outcomes) == can_win


def test_symmetry_varies_the_reply_to_one_opening():
    player = load_player(get_bundled_path("tictactoe", "master"))
    contexts = [make_context(symmetry, "X", player) for symmetry in rules.SYMMETRIES]
    assert {GAME.choose_opponent_action(c, make_position(4)) for c in contexts} == {0, 2, 6, 8}


@pytest.mark.parametrize("symmetry", rules.SYMMETRIES)
def test_action_values_agree_with_chosen_action(symmetry):
    player = load_player(get_bundled_path("tictactoe", "club"))
    context, position = make_context(symmetry, "X", player), make_position(0, 1, 5)
    values = GAME.get_action_values(context, position, player)
    assert sorted(values) == [2, 3, 4, 6, 7, 8]
    assert values[GAME.choose_opponent_action(context, position)] == max(values.values())


def test_resignation_is_a_loss(champions):
    match = start_bundled_match("tictactoe")
    play_action(match, 4)
    matches.resign_match(match)
    assert (match.outcome, match.score) == ("loss", 0)


def test_find_losing_move_returns_decisive_move():
    found = find_losing_move(make_position(0, 1, 4, 8, 6, 3, 2))
    assert found == {"ply": 2, "side": "O", "cell": 1, "optimal_cells": [4]}


def test_find_losing_move_skips_unpunished_mistake():
    assert find_losing_move(make_position(0, 1, 2, 4, 7, 3, 5, 6, 8))["ply"] == 8


def test_find_losing_move_returns_none_for_draw():
    assert find_losing_move(make_position(0, 4, 8, 1, 7, 6, 2, 5, 3)) is None
