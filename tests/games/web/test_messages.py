import json
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from evolution.engine.errors import InputError
from games.arena import matches
from games.models import Match
from games.registry import GAMES
from games.web import messages
from games.web.consumers import MatchConsumer
from tests.support.arena import start_bundled_match

SCALARS = (
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=6)
)
ANY_VALUE = (
    SCALARS
    | st.lists(SCALARS, max_size=2)
    | st.dictionaries(st.text(max_size=3), SCALARS, max_size=2)
)
MOVES = st.sampled_from(["up", "down", "left", "right"]) | st.integers(-1, 9)
ANY_FIELDS = st.dictionaries(
    st.sampled_from(["type", "number", "move", "hints", "moves", "depth", "score"]),
    ANY_VALUE | st.sampled_from(["move", "sync", "give_up", "more", "restart"]),
)
MOVE_LIKE_MESSAGES = st.fixed_dictionaries(
    {"type": st.just("move"), "number": st.integers(0, 4) | ANY_VALUE, "move": MOVES | ANY_VALUE}
)
MORE_LIKE_MESSAGES = st.fixed_dictionaries(
    {
        "type": st.just("more"),
        "moves": st.integers(-2, 50) | ANY_VALUE,
        "depth": st.integers(-1, 5) | ANY_VALUE,
    }
)


@pytest.mark.parametrize("game", GAMES)
@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(contents=st.lists(MOVE_LIKE_MESSAGES | ANY_FIELDS, min_size=4, max_size=12))
def test_arbitrary_messages_leave_a_replayable_match(champions, game, contents):
    socket = MatchConsumer()
    socket.match = start_bundled_match(game)
    socket.scope = {"url_route": {"kwargs": {"key": socket.match.key}}}
    for content in contents:
        with suppress(InputError):
            json.dumps(
                socket.handle_message(messages.parse_message(messages.MATCH_MESSAGES, content)),
                allow_nan=False,
            )
    socket.handle_message(messages.ResignMessage(type="give_up"))
    stored = Match.objects.get(pk=socket.match.pk)
    assert list(matches.replay_match(stored))[-1] == stored.position


@given(MORE_LIKE_MESSAGES | ANY_FIELDS)
def test_more_message_stays_within_limits(content):
    try:
        message = messages.parse_message(messages.WATCH_MESSAGES, content)
    except InputError:
        return
    assert message.type == "restart" or (message.depth >= 1 and 1 <= message.moves <= 40)


@pytest.mark.parametrize("move", [True, 1.0, None, [1]])
def test_move_of_wrong_type_is_rejected(move):
    with pytest.raises(InputError, match="Bad message: move"):
        messages.parse_message(messages.MATCH_MESSAGES, {"type": "move", "number": 1, "move": move})
