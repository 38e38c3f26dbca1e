import json
import shutil
from datetime import timedelta

import pytest
from django.core.management import call_command
from django.db import OperationalError
from django.utils import timezone

from evolution.models import Run
from evolution.runs import lifecycle
from evolution.runs.deletion import delete_run
from evolution.runs.signals import run_ended
from games.arena import leaderboards, maintenance, matches, opponents, registration
from games.arena.opponents import Opponent
from games.arena.policies import get_player
from games.arena.records import get_record
from games.arena.visitors import Visitor
from games.models import Champion, Match, NetworkCopy
from games.registry import GAMES
from tests.support.arena import (
    GUEST,
    create_user,
    get_bundled_champion,
    load_bundled_document,
    make_game_run,
    play_slides,
    play_to_outcome,
    reload_match,
    set_board,
    set_run_champion,
    start_bundled_match,
)

pytestmark = pytest.mark.usefixtures("champions")


@pytest.fixture
def directory(tmp_path):
    return shutil.copytree(registration.BUNDLED_DIRECTORY, tmp_path / "champions")


def test_bundled_champions_are_sorted_by_strength_before_and_after_evaluation():
    def get_featured_levels():
        return [[each.key for each in opponents.get_featured_champions(game)] for game in GAMES]

    expected = [list(game.bundled_levels) for game in GAMES.values()]
    assert get_featured_levels() == expected
    registration.evaluate_pending_champions()
    assert get_featured_levels() == expected
    for name, game in GAMES.items():
        player_count = len(game.bundled_levels) + len(game.reference_players)
        assert leaderboards.get_ranked_champions(name).count() == player_count


def test_warm_up_loads_a_player_for_each_task_of_the_featured_champions():
    get_player.cache_clear()
    maintenance.warm_up_players()
    # 2048 has the tasks "2048" and "2048-deep".
    assert get_player.cache_info().currsize == len(GAMES) + 1


def test_registering_again_preserves_staff_edits():
    Champion.objects.filter(key="novice").update(name="Pupil", hidden=True, strength=1)
    before = list(Champion.objects.order_by("pk").values())
    registration.register_bundled_champions()
    assert list(Champion.objects.order_by("pk").values()) == before


def test_changed_bundled_file_creates_new_champion_and_preserves_old_matches(directory):
    old = play_slides(start_bundled_match("2048"))
    Champion.objects.update(assessment={}, strength=1)
    document = load_bundled_document("2048", "novice")
    document["links"][0]["weight"] += 1
    (directory / "2048-novice.json").write_text(json.dumps(document))
    registration.register_bundled_champions(directory)
    assert reload_match(old).champion.network == old.network
    assert list(Champion.objects.filter(strength=None)) == [get_bundled_champion("2048")]
    assert (
        start_bundled_match("2048").network != old.network == Match.objects.get(pk=old.pk).network
    )


def test_corrupt_bundled_file_is_logged_and_its_champion_stays_playable(directory, caplog):
    (directory / "2048-club.json").write_text("{")
    registration.register_bundled_champions(directory)
    assert "2048-club.json" in caplog.text
    assert play_slides(start_bundled_match("2048", "club")).attempts == 1


@pytest.mark.django_db(transaction=True)
def test_run_champion_is_registered_with_its_test_score_when_run_ends():
    call_command("evolve", "2048-langhoff", "--generations=2", "--threads=1", "--set=population=10")
    champion = Champion.objects.get(run=Run.objects.get())
    assert champion in leaderboards.get_ranked_champions("2048")
    assert champion.strength == registration.assess_document(champion.network.document)["strength"]
    assert not champion.featured


def test_run_without_game_or_champion_registers_nothing():
    for name in ("xor", "2048"):
        run_ended.send(Run, run=lifecycle.queue_run(name))
    assert not Champion.objects.filter(source="run").exists()


def test_only_the_registered_genome_of_a_run_is_ranked():
    run = make_game_run("tictactoe")
    first, last = run.champion, set_run_champion(run, "master", generation=9)
    lifecycle.stop_run(run)
    run.refresh_from_db()
    started = [matches.start_match(GUEST, Opponent.from_genome(genome)) for genome in (first, last)]
    assert [match.ranked for match in started] == [False, True]


def test_rematch_against_live_run_uses_its_newest_champion():
    run = make_game_run("tictactoe")
    match = matches.start_match(GUEST, Opponent.from_genome(run.champion))
    set_run_champion(run, "master", generation=9)
    assert Opponent.for_rematch(Match.objects.get(pk=match.pk)).name.startswith("Generation 9")


def test_deleting_run_removes_its_champion_and_preserves_matches_and_scores():
    run, visitor = make_game_run("2048"), Visitor(create_user().pk)
    early = matches.start_match(visitor, Opponent.from_genome(run.champion))
    lifecycle.stop_run(run)
    match = matches.start_match(visitor, Opponent.from_champion(Champion.objects.get(run=run)))
    play_slides(set_board(match, [2], score=800))
    delete_run(run)
    assert not Champion.objects.filter(source="run").exists()
    matches.resign_match(match)
    assert leaderboards.get_standings("2048").get().score == 800
    assert play_slides(Match.objects.get(pk=early.pk)).attempts == 1
    assert Opponent.for_rematch(Match.objects.get(pk=early.pk)).network == early.network


def test_maintenance_deletes_only_expired_open_guest_matches(monkeypatch):
    monkeypatch.setattr(maintenance, "DELETE_BATCH_SIZE", 1)
    copies = NetworkCopy.objects.count()
    document = load_bundled_document("2048", "novice")
    document["links"][0]["weight"] += 1
    matches.start_match(
        GUEST, Opponent(GAMES["2048"], "A passing genome", NetworkCopy.store_document(document), 1)
    )
    play_slides(start_bundled_match("2048"))
    finished, owned = (
        play_slides(start_bundled_match("2048")),
        start_bundled_match("2048", user=create_user()),
    )
    matches.resign_match(finished)
    Match.objects.update(
        moved_at=timezone.now() - maintenance.GUEST_MATCH_TIMEOUT - timedelta(minutes=1)
    )
    recent = start_bundled_match("tictactoe")
    maintenance.delete_abandoned_matches()
    assert set(Match.objects.all()) == {finished, owned, recent}
    assert NetworkCopy.objects.count() == copies


def start_run_match(run):
    champion = Champion.objects.get(run=run, superseded=False)
    return matches.start_match(GUEST, Opponent.from_champion(champion))


def test_run_that_ends_again_with_same_network_keeps_its_row():
    run = make_game_run("tictactoe")
    lifecycle.stop_run(run)
    before = list(Champion.objects.filter(run=run).values())
    run_ended.send(Run, run=run)
    assert list(Champion.objects.filter(run=run).values()) == before


def test_extended_run_gets_new_champion_without_the_old_record(client):
    run = make_game_run("tictactoe")
    lifecycle.stop_run(run)
    won = play_to_outcome(start_run_match(run), "win")
    Champion.objects.filter(run=run).update(name="Renamed", featured=True)
    set_run_champion(run, "master", generation=9)
    run_ended.send(Run, run=run)

    (current,) = leaderboards.get_ranked_champions("tictactoe").filter(run=run)
    assert (current.name, current.featured, current.strength) == ("Renamed", True, 100)
    won.champion.refresh_from_db()
    records = {champion.pk: get_record(champion) for champion in (current, won.champion)}
    assert records == {won.champion_id: {"win": 1}, current.pk: {}}
    text = client.get(won.get_absolute_url()).text
    assert "Can be beaten in" in text
    assert "Cannot be beaten" not in text
    assert Opponent.for_rematch(reload_match(won)).network == won.network


def test_changed_bundled_file_preserves_points_and_reverting_restores_the_row(directory):
    user, original = create_user(), get_bundled_champion("tictactoe")
    play_to_outcome(start_bundled_match("tictactoe", user=user), "win")
    document = load_bundled_document("tictactoe", "novice")
    document["neurons"][0]["bias"] += 0.001
    (directory / "tictactoe-novice.json").write_text(json.dumps(document))
    registration.register_bundled_champions(directory)
    assert get_bundled_champion("tictactoe") != original
    play_to_outcome(start_bundled_match("tictactoe", user=user), "win")
    assert leaderboards.get_standings("tictactoe").get().score == 3
    registration.register_bundled_champions()
    assert get_bundled_champion("tictactoe") == original


def test_changed_origin_does_not_supersede_a_champion(directory):
    document = load_bundled_document("tictactoe", "novice") | {"origin": {"seed": 99}}
    (directory / "tictactoe-novice.json").write_text(json.dumps(document))
    registration.register_bundled_champions(directory)
    assert not Champion.objects.filter(superseded=True).exists()


def test_renaming_run_renames_its_champion_and_its_opponents():
    run = make_game_run("tictactoe")
    early = matches.start_match(GUEST, Opponent.from_genome(run.champion))
    lifecycle.stop_run(run)
    ranked = start_run_match(run)
    lifecycle.rename_run(run, "Best of all")
    assert Champion.objects.get(run=run).name == "Best of all"
    assert reload_match(early).opponent_name == "Generation 1 of Best of all"
    assert reload_match(ranked).network_name == "Best of all"


def test_champion_name_is_truncated_to_its_column():
    run = make_game_run("tictactoe")
    Run.objects.filter(pk=run.pk).update(name="n" * 100, variation="population=50")
    run_ended.send(Run, run=run)
    assert len(Champion.objects.get(run=run).name) == 100


def test_failed_evaluation_does_not_block_other_champions(caplog):
    Champion.objects.filter(key="Random").update(key="Removed")
    registration.evaluate_pending_champions(game="tictactoe")
    assert Champion.objects.get(game="tictactoe", strength=None).key == "Removed"
    assert "Evaluating champion" in caplog.text


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("error", [OSError("Too many open files"), OperationalError("locked")])
def test_maintenance_continues_after_a_step_raises(monkeypatch, caplog, error):
    def raise_error():
        raise error

    monkeypatch.setattr(maintenance, "warm_up_players", raise_error)
    Champion.objects.update(strength=1)
    start_bundled_match("2048")
    Match.objects.update(moved_at=timezone.now() - 2 * maintenance.GUEST_MATCH_TIMEOUT)
    maintenance.run_maintenance_steps()
    assert str(error) in caplog.text
    assert not Match.objects.exists()
