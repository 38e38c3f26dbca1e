import json
import shlex
from pathlib import Path

import pytest
from django.core.management import call_command

from evolution.engine import load_network
from evolution.engine.task import EvaluationConfig
from games.twenty48.player import TASKS
from games.twenty48.task import AFTERSTATE_TASK

CHAMPION_DIRECTORY = Path("games/champions")


@pytest.mark.parametrize(
    ("level", "low", "high"),
    [
        ("novice", 2000, 3000),
        ("club", 9000, 11_000),
        ("master", 51_320, 65_000),
        ("grandmaster", 80_000, 95_000),
    ],
)
def test_each_bundled_champion_has_its_documented_test_score(level, low, high):
    network = load_network(CHAMPION_DIRECTORY / f"2048-{level}.json")
    assert low < TASKS[network.signature.task].assess(network).score < high


def test_expectimax_raises_the_master_score():
    master = load_network(CHAMPION_DIRECTORY / "2048-master.json")
    shallow, deep = (
        AFTERSTATE_TASK.assess(master, EvaluationConfig(games=100, depth=depth)) for depth in (1, 2)
    )
    assert deep.interval[0] > shallow.interval[1]


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("level", ["novice", "club"])
def test_command_in_champions_file_reproduces_network(level, tmp_path):
    shipped = (CHAMPION_DIRECTORY / f"2048-{level}.json").read_text()
    _, *command = shlex.split(json.loads(shipped)["origin"]["command"])
    call_command(*command, save=tmp_path / "again.json")
    assert (tmp_path / "again.json").read_text() == shipped
