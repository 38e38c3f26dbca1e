"""A user's game in the site, with its rules in a child process."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from evolution.engine.errors import InputError
from evolution.runs.registry import load_registry
from games.arena import duels, matches, registration
from games.arena.opponents import Opponent
from games.arena.visitors import Visitor
from games.base import RulesError
from games.custom import rules_process
from games.custom.user_games import UserGames
from games.models import Match
from games.registry import find_game, get_game, get_games
from tests.support.arena import create_user, play_action, play_until_closed, reload_match
from tests.support.own_game import create_linear_network, format_game_source
from tests.support.site import wait_until_true

pytestmark = pytest.mark.usefixtures("champions")

MARKUP = "<i>Cells</i>"
# The rules run the statements in the file "fault", if it exists.
FAULTY_METHODS = """
def get_board(self, state):
    if os.path.exists(path := os.path.join(os.path.dirname(__file__), "fault")):
        exec(open(path).read())
    return state
"""


@pytest.fixture
def write_game(settings, tmp_path):
    def write_file(methods="", name="cells", arguments="rows=2, columns=3"):
        path = tmp_path / f"{name}.py"
        path.write_text(format_game_source(methods, name, arguments))
        settings.NEUROWEB_TASK_FILES = [*dict.fromkeys([*settings.NEUROWEB_TASK_FILES, str(path)])]
        load_registry()
        return path

    yield write_file
    # Ends the games' processes.
    settings.NEUROWEB_TASK_FILES = []
    get_games()


@pytest.fixture
def user(client):
    client.force_login(user := create_user())
    return user


def register_champion(name="cells"):
    network = create_linear_network(get_game(name).task.signature, [*range(6), *range(0, -6, -1)])
    return registration.register_upload("Greedy", registration.to_game_document(network), True)


def start_match(user, champion, side="X"):
    return matches.start_match(Visitor(user.pk), Opponent.from_champion(champion), side)


def choose_lowest_cell(position):
    return position["legal_actions"][0]


def test_matches_are_played_in_a_child_and_outlive_edits_and_removal(write_game, user, client):
    arguments = f"rows=2, columns=3, title={MARKUP!r}"
    record_pid = "with open(__file__ + '.pids', 'a') as file: print(os.getpid(), file=file)"
    path = write_game(record_pid, arguments=arguments)
    champion = register_champion()
    registration.evaluate_pending_champions(game="cells")
    champion.refresh_from_db()
    assert champion.assessment["figures"]["beats_random"] > 0.7
    finished = play_until_closed(start_match(user, champion), choose_lowest_cell)
    assert (finished.outcome, finished.ranked) == ("loss", True)
    unfinished = start_match(user, champion, "O")
    assert play_action(unfinished, unfinished.position["history"][0]).startswith("That move")
    assert str(os.getpid()) not in path.with_suffix(".py.pids").read_text().split()

    def check_pages():
        replay = client.get(f"{finished.get_absolute_url()}replay/").json()
        assert [frame["board"] for frame in replay["frames"]] == finished.position["boards"]
        urls = [finished.get_absolute_url(), unfinished.get_absolute_url(), "/players/ada/"]
        for url in (*urls, "/", "/play/", "/leaderboard/"):
            response = client.get(url)
            assert response.status_code == 200, url
            assert MARKUP not in response.text, url

    check_pages()
    assert "Play against Greedy" in client.get("/leaderboard/?game=cells").text
    assert not reload_match(unfinished).is_closed

    # The champion still fits, and its cached player must use the new rules.
    only_last = "def legal_actions(self, state): return [state.rindex('.')]"
    write_game(only_last, arguments=arguments)
    check_pages()
    unfinished = reload_match(unfinished)
    assert (unfinished.outcome, unfinished.ranked, unfinished.rated) == ("draw", False, False)
    assert "rules were changed" in client.get(unfinished.get_absolute_url()).text
    replayed = play_until_closed(start_match(user, champion), choose_lowest_cell)
    assert replayed.position["history"] == [5, 4, 3, 2, 1, 0]

    write_game(arguments="rows=3, columns=2")
    check_pages()
    assert "Play against Greedy" not in client.get("/play/").text
    with pytest.raises(InputError, match="other rules"):
        start_match(user, champion)

    path.unlink()
    assert find_game("cells") is None
    check_pages()
    assert "grid/board.css" in client.get(finished.get_absolute_url()).text
    response = client.post("/play/start/", {"rematch": finished.key}, follow=True)
    assert "Unknown game" in response.text
    assert Match.objects.count() == 3


def test_failing_rules_unrank_the_match_and_recover(write_game, user, tmp_path, monkeypatch):
    monkeypatch.setattr(rules_process, "KILL_DELAY_SECONDS", 1)
    write_game(FAULTY_METHODS, arguments="rows=2, columns=3, timeout=1")
    match = start_match(user, register_champion())
    faults = {
        "raise KeyError('private')": r"cells failed: KeyError in get_board \(line 22\)\.$",
        "raise SystemExit": "SystemExit in get_board",
        "os._exit(3)": "their process exited",
        "while True: pass": "more than timeout=1 s",
    }
    if hasattr(os, "fork"):
        faults["signal.signal(signal.SIGALRM, signal.SIG_IGN); time.sleep(99)"] = r"timeout=1 s\.$"
    for fault, message in faults.items():
        (tmp_path / "fault").write_text(fault)
        with pytest.raises(RulesError, match=message):
            play_action(match, 0)
        assert (match.ranked, match.rated, match.actions) == (False, False, [])
        (tmp_path / "fault").unlink()
        assert get_game("cells").new_initial_state()["boards"] == ["......"]
    assert play_action(match, 0) == ""


def test_blocked_game_holds_few_threads_and_delays_no_other(write_game, tmp_path):
    write_game(FAULTY_METHODS, arguments="rows=2, columns=3, timeout=60")
    write_game(name="other")
    game, fault_path = get_game("cells"), tmp_path / "fault"
    game.new_initial_state()
    fault_path.write_text("while os.path.exists(path): time.sleep(0.01)")
    with ThreadPoolExecutor(rules_process.MAX_CALLER_COUNT + 1) as threads:
        futures = [
            threads.submit(game.new_initial_state)
            for _ in range(rules_process.MAX_CALLER_COUNT + 1)
        ]
        try:
            (rejected,) = wait_until_true(lambda: [each for each in futures if each.done()])
            assert get_game("other").new_initial_state()["player"] == 0
            assert sum(each.done() for each in futures) == 1
        finally:
            fault_path.unlink()
    assert "is busy" in str(rejected.exception())
    assert sum(each.exception() is None for each in futures) == rules_process.MAX_CALLER_COUNT


@pytest.mark.slow
def test_blocked_duel_does_not_delay_a_persons_move(write_game, user, tmp_path):
    write_game(FAULTY_METHODS, arguments="rows=2, columns=3, timeout=60")
    champion, fault_path, marker_path = (
        register_champion(),
        tmp_path / "fault",
        tmp_path / "blocked",
    )
    match = start_match(user, champion)
    # Blocks only the first process that calls the rules.
    fault_path.write_text(
        f"if not os.path.exists(marker := {str(marker_path)!r}):\n"
        "    open(marker, 'w').close()\n"
        "    while os.path.exists(path): time.sleep(0.01)"
    )
    with ThreadPoolExecutor(1) as threads:
        duel = threads.submit(duels.play_duel, match.get_game(), [champion] * 2, "00" * 16)
        try:
            wait_until_true(marker_path.exists)
            assert play_action(match, choose_lowest_cell(match.position)) == ""
            assert not duel.done()
        finally:
            fault_path.unlink()
    assert duel.result()[-1]["returns"] is not None


def test_opponent_varies_its_opening_by_secret(write_game):
    write_game()
    game = get_game("cells")
    player = game.create_player(create_linear_network(game.task.signature, range(6)), 1)
    assert player.move([]) == 5
    assert {game.choose_action(player, [], f"{secret:032x}") for secret in range(20)} == {4, 5}


def test_games_are_found_through_the_environment_without_the_site(tmp_path, monkeypatch):
    (path := tmp_path / "cells.py").write_text(format_game_source())
    monkeypatch.setenv("NEUROWEB_TASKS", str(path))
    assert UserGames().find_game("cells").actions == tuple(range(6))
