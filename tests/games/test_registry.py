"""Shared code names no game, and a new game needs only its registration and its assets."""

import re
from pathlib import Path

import pytest

from evolution.engine.errors import InputError
from games.arena import leaderboards, matches, policies
from games.custom.task import GridGameTask
from games.models import Champion, Match, NetworkCopy
from games.presets import PRESETS
from games.registry import GAME_VISUALIZATIONS, GAMES, get_game
from tests.support.arena import create_user, play_action, reload_match
from tests.support.subtraction import SubtractionGame, install_game

ROOT = Path(__file__).parents[2]
SOURCE_SUFFIXES = {".py", ".html", ".js", ".css"}


def test_shared_files_name_no_game():
    names = {name for g in GAMES.values() for name in (g.name, g.title, g.asset_directory)}
    pattern = re.compile("|".join(map(re.escape, names)), re.IGNORECASE)
    own_directories = {game.asset_directory for game in GAMES.values()}
    shared_paths = [
        path
        for directory in (ROOT / "games", ROOT / "templates/games", ROOT / "static/games")
        for path in directory.rglob("*")
        if path.suffix in SOURCE_SUFFIXES
        and path.relative_to(directory).parts[0] not in own_directories
    ]
    assert len(shared_paths) > 50
    offenders = [path for path in shared_paths if pattern.search(path.read_text("utf-8"))]
    assert offenders == [ROOT / "games/registry.py"]


def test_get_game_error_lists_the_registered_games():
    with pytest.raises(InputError, match=r"'chess'\. The games are: tictactoe, 2048"):
        get_game("chess")


@pytest.fixture
def new_champion(champions, monkeypatch, settings, tmp_path):
    game = SubtractionGame()
    install_game(game, monkeypatch, settings, tmp_path)
    yield Champion.objects.create(
        name="Taker",
        game=game.name,
        source="bundled",
        key="novice",
        featured=True,
        network=NetworkCopy.objects.first(),
        neurons=0,
        links=0,
        assessment={"strength": 0.5, "summary": "Wins half of its games"},
        strength=0.5,
    )
    policies.get_player.cache_clear()


def test_new_game_is_played_replayed_scored_and_listed(new_champion, client):
    client.force_login(create_user())
    fields = {"champion": new_champion.pk, "side": "Second player"}
    response = client.post("/play/start/", fields, follow=True)
    assert "You as Second player" in response.text
    assert "depth 4" in response.text

    match = Match.objects.get()
    assert match.depth == 4
    assert [play_action(match, action) for action in (1, 12, 7)] == [
        "",
        "The move 12 is not possible now.",
        "",
    ]
    match = reload_match(match)
    assert (match.actions, match.opponent_actions, match.outcome) == ([0, 6], [10, 10], "win")
    assert [position["count"] for position in matches.replay_match(match)] == [30, 19, 18, 7, 0]
    assert leaderboards.get_standings(match.game).get().score == 3

    for url, expected in {
        match.get_absolute_url(): "You have 3 of 6 points",
        "/": "Best at Subtraction",
        "/play/": "Wins half of its games.",
        f"/leaderboard/?game={match.game}": "Play against Taker",
        "/players/ada/": "As Second player",
    }.items():
        assert expected in client.get(url).text


def test_every_games_task_has_a_game_visualization():
    tasks = [preset.task for preset in PRESETS]
    assert {task.visualization for task in [*tasks, GridGameTask]} == set(GAME_VISUALIZATIONS)
