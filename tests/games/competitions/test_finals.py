from dataclasses import replace
from itertools import combinations
from uuid import uuid4

import pytest
from django.contrib.auth.models import AnonymousUser
from django.urls import reverse
from django.utils import timezone

from evolution.engine.network import from_document
from evolution.models import Run, Worker
from evolution.runs.deletion import delete_run
from evolution.runs.registry import get_preset
from games.competitions import finals, lifecycle, round_robin
from games.competitions.board import get_board
from games.models import Competition, FinalResult, RoundRobinPairing
from games.registry import get_game
from tests.support.arena import load_bundled_document
from tests.support.competitions import (
    WORKER_ID,
    add_scored_entry,
    create_client,
    create_competition,
    evaluate_finals,
    evolve_queued_runs,
    finish_competition,
    pass_deadline,
    start_entry,
)
from tests.support.own_game import format_game_source

pytestmark = pytest.mark.django_db

OWN_TASK_SOURCE = """
import pathlib
from evolution.tasks import make_preset

def score(network, rng):
    if pathlib.Path(__file__).with_name("broken").exists():
        raise OSError("a private detail")
    return {offset} + rng.random()

PRESETS = [make_preset(
    "own", score, inputs=1, outputs=1, noisy=True, population=5, validation_draws=4, test_draws=9
)]
"""


def create_bundled_competition(game, levels=("novice", "club", "master")):
    """The live board has the levels in the wrong order."""
    competition = create_competition(game)
    for index, level in enumerate(levels):
        add_scored_entry(competition, level, -index, document=load_bundled_document(game, level))
    return competition


def get_scores(competition):
    return {row.name: row.score for row in get_board(competition, AnonymousUser())}


@pytest.fixture
def few_games(monkeypatch):
    monkeypatch.setattr(round_robin, "MIN_OPENING_COUNT", 20)
    monkeypatch.setattr(finals, "STEP_SECONDS", 0)
    monkeypatch.setattr(type(get_preset("2048").task), "test_size", 4)


def test_secret_test_set_is_drawn_after_the_deadline_and_played_once(few_games):
    competition = create_bundled_competition("2048", ("novice", "club"))
    assert evaluate_finals(competition).test_seed is None

    competition = evaluate_finals(pass_deadline(competition), max_step_count=1)
    assert set(Run.objects.values_list("status", flat=True)) == {"stopped"}
    assert (competition.status, finals.get_progress(competition)) == ("evaluating", 0.5)
    assert get_scores(competition) == {"novice": 0, "club": -1}

    # A worker that restarts has another ID, and must keep the stored score.
    FinalResult.objects.filter(is_evaluated=True).update(score=-7)
    competition = evaluate_finals(competition, worker_id=uuid4())
    task, network = get_preset("2048").task, from_document(load_bundled_document("2048", "club"))
    expected = task.assess(network, replace(task.test_config, seed=competition.test_seed))
    assert get_scores(competition) == {"club": expected.score, "novice": -7}
    assert get_board(competition, AnonymousUser())[0].interval == expected.interval
    assert competition.test_seed != task.test_config.seed
    assert evaluate_finals(competition).finished_at == competition.finished_at


def test_live_worker_keeps_its_claim():
    competition = create_competition()
    add_scored_entry(competition, "ada")
    Worker.objects.create(id=WORKER_ID, seen_at=timezone.now().replace(year=3000))
    evaluate_finals(pass_deadline(competition), max_step_count=1)
    assert evaluate_finals(competition, worker_id=uuid4()).status == "evaluating"
    assert evaluate_finals(competition).status == "finished"


def test_run_deleted_after_the_deadline_changes_no_result():
    competition = create_competition()
    best, _ = (add_scored_entry(competition, "ada", score) for score in (2, 1))
    start_entry(competition, "bo")
    pass_deadline(competition)
    delete_run(best.run)
    first, second = get_board(evaluate_finals(competition), AnonymousUser())
    assert (first.entry_number, first.validation_score, first.rank, first.run_id) == (1, 2, 1, None)
    assert (second.name, second.rank, second.entry_count) == ("bo", None, 1)


@pytest.mark.parametrize("levels", [(), ("club",)])
def test_game_with_too_few_entries_finishes_without_a_round_robin(levels, client):
    competition = finish_competition(create_bundled_competition("tictactoe", levels))
    assert (competition.status, competition.has_round_robin) == ("finished", False)
    assert "Final standings" in client.get(competition.get_absolute_url()).text


@pytest.mark.slow
def test_round_robin_decides_and_every_game_replays(few_games, client):
    competition = create_bundled_competition("connect4", ("novice", "club", "master"))
    evaluate_finals(pass_deadline(competition), max_step_count=2)
    assert RoundRobinPairing.objects.count() == 2
    competition = evaluate_finals(competition, worker_id=uuid4())

    game, points = get_game("connect4"), dict.fromkeys(get_scores(competition), 0)
    for pairing in RoundRobinPairing.objects.all():
        assert pairing.actions[0][:2] == pairing.actions[1][:2]
        for index in range(20):
            names = [str(pairing.first.entrant), str(pairing.second.entrant)]
            returns = game.returns(round_robin.replay_game(game, pairing, index)[-1])
            for name, value in zip(names[:: -1 if index % 2 else 1], returns, strict=True):
                points[name] += (1 + value) / 2
    assert get_scores(competition) == pytest.approx({n: 100 * p / 40 for n, p in points.items()})

    games_url = reverse("competitions:games", args=[competition.pk, pairing.second_id])
    records = [record for _, record in client.get(games_url).context["opponents"]]
    assert sum(record["points"] for record in records) == points[str(pairing.second.entrant)]
    urls = [reverse("competitions:game", args=[competition.pk, pairing.pk, i]) for i in (19, 20)]
    assert [client.get(url).status_code for url in urls] == [200, 404]
    RoundRobinPairing.objects.update(actions=[[99]] * 20)
    assert "have changed since this game" in client.get(urls[0]).text


@pytest.mark.slow
def test_exclusion_during_the_round_robin_removes_its_games(few_games):
    competition = create_bundled_competition("tictactoe")
    evaluate_finals(pass_deadline(competition), max_step_count=2)
    lifecycle.set_entrant_excluded(competition.entrants.get(user__username="novice"), True)
    scores = get_scores(evaluate_finals(competition))
    assert (set(scores), sum(scores.values())) == ({"club", "master"}, pytest.approx(100))
    assert len(RoundRobinPairing.objects.get().points) == 40


def test_pairs_cover_a_large_class_once():
    ids = range(3, 3 * round_robin.BLOCK_SIZE)
    assert sorted(round_robin.iterate_pairs(ids)) == list(combinations(ids, 2))


@pytest.mark.slow
@pytest.mark.django_db(transaction=True)
def test_failing_task_delays_the_results_and_its_edit_restarts_them(settings, tmp_path):
    (path := tmp_path / "own.py").write_text(OWN_TASK_SOURCE.format(offset=0))
    settings.NEUROWEB_TASK_FILES = [str(path)]
    competition = create_competition("own", max_evaluations=60)
    for name in ("ada", "bo"):
        start_entry(competition, name)
    evolve_queued_runs()
    assert all(45 <= run.evaluations <= 60 for run in Run.objects.all())
    evaluate_finals(pass_deadline(competition), max_step_count=2)

    (tmp_path / "broken").touch()
    assert evaluate_finals(competition).status == "evaluating"
    for name, is_expected in {"teacher": True, "ada": False}.items():
        text = create_client(name).get(competition.get_absolute_url()).text
        assert ("While evaluating bo: Its code raised OSError." in text) is is_expected

    (tmp_path / "broken").unlink()
    path.write_text(OWN_TASK_SOURCE.format(offset=100))
    Competition.objects.update(next_step_at=timezone.now())
    first, second = get_scores(evaluate_finals(competition)).values()
    assert first == second > 100


@pytest.mark.slow
@pytest.mark.django_db(transaction=True)
def test_users_game_has_a_round_robin(few_games, settings, tmp_path, client):
    (path := tmp_path / "game.py").write_text(format_game_source())
    settings.NEUROWEB_TASK_FILES = [str(path)]
    population = get_preset("cells").settings.population
    competition = create_competition("cells", max_evaluations=2 * population)
    for name in ("ada", "bo"):
        start_entry(competition, name)
    evolve_queued_runs()
    assert sum(get_scores(finish_competition(competition)).values()) == pytest.approx(100)
    url = reverse("competitions:game", args=[competition.pk, RoundRobinPairing.objects.get().pk, 1])
    assert len(client.get(url).context["frames"]) == 7
