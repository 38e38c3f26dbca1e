import json
import shlex
from dataclasses import replace

import pytest
from django.core.management import call_command

from evolution.engine.errors import InputError
from evolution.engine.network import NetworkBatch, load_network
from evolution.engine.task import VALIDATION_SET, EvaluationConfig, GenerationContext
from games.connect4.assessment import assess_table
from games.connect4.evaluation import create_constant_table
from games.connect4.presets import PRESETS
from games.connect4.task import TASK
from games.players import load_player
from games.registry import get_game
from tests.support.arena import get_bundled_path

GAME = get_game("connect4")


def load_champion(level):
    return load_network(get_bundled_path("connect4", level))


def evaluate_champions(generation=1, **overrides):
    networks = NetworkBatch.from_networks([load_champion(level) for level in GAME.bundled_levels])
    settings = PRESETS[0].resolve({"openings": 20, **overrides})
    return TASK.evaluate(networks, GenerationContext(settings, 1, generation))


def test_self_play_gives_the_master_more_fitness_than_the_novice():
    novice, _, master = evaluate_champions().fitness
    assert master > 0 > novice


def test_fitness_depth_applies_after_the_shallow_generations():
    shallow, deep = (
        evaluate_champions(5, fitness_depth=3, shallow_generations=count).moves for count in (5, 4)
    )
    assert shallow == evaluate_champions(5, fitness_depth=2).moves != deep


def test_reference_search_takes_half_the_points_from_itself():
    config = EvaluationConfig(40, depth=4)
    assessment = assess_table(create_constant_table(), config, lambda f, items: [*map(f, items)])
    assert assessment.metrics["points_against_depth_4"] == 0.5
    assert assessment.metrics["points_against_depth_6"] < 0.5


def test_validation_searches_at_the_depth_of_the_reported_score():
    assessment = TASK.assess(load_champion("novice"), replace(VALIDATION_SET, games=4))
    assert assessment.metrics["depth"] == TASK.test_config.depth == 4
    assert assessment.summary.startswith("At depth 4, ")


def test_assessment_needs_both_sides_against_each_reference():
    with pytest.raises(InputError, match="games must be from 4 to 1,000,000, got 3"):
        TASK.assess(load_champion("novice"), EvaluationConfig(3))


def test_bundled_champions_are_ordered_by_strength_at_their_depths():
    novice, club, master = (
        TASK.assess(load_champion(level), EvaluationConfig(40, depth=GAME.get_match_depth(level)))
        for level in GAME.bundled_levels
    )
    assert novice.score < 25 < club.score < master.score


def test_only_the_novice_overlooks_three_in_a_row():
    novice, club = (
        load_player(get_bundled_path("connect4", level), GAME.get_match_depth(level))
        for level in ("novice", "club")
    )
    assert club.move("03040") == 0 != novice.move("03040")


def test_visualization_has_a_value_for_each_column():
    boards = TASK.get_visualization_data(load_champion("club"))["boards"]
    assert [list(board["values"]) for board in boards] == [list(range(7))] * 3


@pytest.mark.slow
@pytest.mark.django_db(transaction=True)
def test_origin_command_reproduces_the_novice(tmp_path):
    bundled = get_bundled_path("connect4", "novice").read_text()
    _, *command = shlex.split(json.loads(bundled)["origin"]["command"])
    call_command(*command, save=tmp_path / "novice.json")
    assert (tmp_path / "novice.json").read_text() == bundled
