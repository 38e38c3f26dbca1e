"""Plays seeded random games through an author's rules, and names the first fault."""

import pickle
import random
from collections.abc import Callable
from contextlib import suppress
from statistics import fmean
from typing import Any

import cloudpickle

from evolution.engine.errors import InputError
from games.base import Action, RulesError
from games.custom.rules import CheckedRules, StateView

# Games are played until either count is reached.
MAX_GAME_COUNT = 40
MAX_MOVE_COUNT = 600
MAX_SEARCH_LEAVES = 20_000
MAX_ACTIONS_IN_MESSAGE = 40


def check_rules(checked: CheckedRules) -> str:
    """Raise `InputError` for the first fault. Return a board from the middle of a game."""
    rng = random.Random(0)
    views: list[StateView] = []
    for _ in range(MAX_GAME_COUNT):
        history: list[Action] = []
        try:
            game_views = _play_random_game(checked, rng, history)
            _check_repetition(checked, history, game_views)
        except RulesError as error:
            cause = f" {error.__cause__!r}." if error.__cause__ else ""
            raise InputError(f"{error}{cause} {_describe_history(history)}") from error
        views += game_views
        if len(views) >= MAX_MOVE_COUNT:
            break
    _check_search_size(checked, views)
    return game_views[len(game_views) // 2].board


def _play_random_game(
    checked: CheckedRules, rng: random.Random, history: list[Action]
) -> list[StateView]:
    """Return the view of each state, and append each action to `history` before applying it."""
    with checked.translate_errors():
        state = checked.rules.new_initial_state()
    views = []
    while True:
        with checked.translate_errors():
            views.append(view := _view_unmodified_state(checked, state))
            if view.returns is not None:
                break
            checked.check_game_length(len(history))
            history.append(rng.choice(view.legal_actions))
            state = _apply_to_unmodified_state(checked, state, history[-1], view)
    if not history:
        raise checked.spec.create_error("is_terminal is true for the initial state")
    return views


def _view_unmodified_state(checked: CheckedRules, state: Any) -> StateView:
    view = checked.view_state(state)
    _compare_views(checked, view, checked.view_state(state), "for the same state")
    return view


def _apply_to_unmodified_state(
    checked: CheckedRules, state: Any, action: Action, view: StateView
) -> Any:
    serialized = _serialize_state(state)
    next_state = checked.rules.apply_action(state, action)
    if next_state is None:
        raise checked.spec.create_error("apply_action must return the next state, got None")
    if _serialize_state(state) != serialized or checked.view_state(state) != view:
        raise checked.spec.create_error("apply_action modified its state; it must change a copy")
    return next_state


def _serialize_state(state: Any) -> bytes | None:
    """Return bytes that change with the state, or None if it cannot be serialized."""
    serializers: tuple[Callable[[Any], bytes], ...] = (pickle.dumps, cloudpickle.dumps)
    for serialize in serializers:
        with suppress(Exception):
            return serialize(state)
    return None


def _check_repetition(checked: CheckedRules, history: list[Action], views: list[StateView]) -> None:
    """Play the same actions again, since a match is stored as its actions."""
    state = None
    for index, view in enumerate(views):
        with checked.translate_errors():
            if index:
                state = checked.rules.apply_action(state, history[index - 1])
            else:
                state = checked.rules.new_initial_state()
            occasion = f"after the same {index} actions"
            _compare_views(checked, view, checked.view_state(state), occasion)


def _compare_views(
    checked: CheckedRules, first: StateView, second: StateView, occasion: str
) -> None:
    methods = ("get_board", "current_player", "legal_actions", "returns")
    for method, first_value, second_value in zip(methods, first, second, strict=True):
        if first_value != second_value:
            raise checked.spec.create_error(
                f"they are not deterministic, since {method} gave {first_value!r:.100} and then "
                f"{second_value!r:.100} {occasion}"
            )


def _check_search_size(checked: CheckedRules, views: list[StateView]) -> None:
    depth = checked.spec.depth
    counts = [len(view.legal_actions) for view in views if view.legal_actions]
    leaf_count = fmean(count**depth for count in counts)
    if leaf_count > MAX_SEARCH_LEAVES:
        raise InputError(
            f"depth={depth} would search about {leaf_count:,.0f} positions for each move of "
            f"{checked.spec.title}, and the limit is {MAX_SEARCH_LEAVES:,}."
        )


def _describe_history(history: list[Action]) -> str:
    if not history:
        return "No action had been played."
    ellipsis = ", …" if len(history) > MAX_ACTIONS_IN_MESSAGE else ""
    actions = ", ".join(map(repr, history[:MAX_ACTIONS_IN_MESSAGE]))
    return f"The actions were: {actions}{ellipsis}."
