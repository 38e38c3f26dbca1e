import re

import pytest

from evolution.models import Run
from evolution.runs.lineage import compute_lineage
from games.arena import leaderboards, registration
from games.models import Champion
from games.models.champion import compute_network_fingerprint
from tests.support.arena import create_user, load_bundled_document, make_game_run

pytestmark = pytest.mark.usefixtures("champions")


def load_variant(bias):
    document = load_bundled_document("tictactoe", "novice")
    if bias is not None:
        document["neurons"][0]["bias"] = bias
    return document


def end_run(name, bias=None, **fields):
    """End a run whose champion is the bundled novice, or a variant of it."""
    run = make_game_run("tictactoe", status="finished")
    run.champion.document = load_variant(bias)
    run.champion.save()
    Run.objects.filter(pk=run.pk).update(name=name, **fields)
    run.refresh_from_db()
    registration.register_run_champion(run)
    return run


def get_listed_names():
    return {each.name for each in leaderboards.get_ranked_champions("tictactoe")}


def get_row_text(client, url, name):
    (row,) = [row for row in re.split("<tr>|<li>", client.get(url).text) if f">{name}<" in row]
    return " ".join(re.sub("<[^>]*>", "", row).split())


def test_board_and_profile_show_owner_effort_and_file_mark(client):
    ada, url = create_user(), "/leaderboard/?game=tictactoe"
    effort = {"generation": 10, "evaluations": 1500, "seconds": 4, "owner": ada}
    end_run("Own", 1, **effort)
    parent = end_run("Copy", 2, ancestor=load_variant(None), **effort)
    end_run(
        "Child", 3, ancestor=load_variant(2), ancestor_lineage=compute_lineage(parent), **effort
    )
    assert "By ada. 10 generations, 1,500 evaluations" in get_row_text(client, url, "Own")
    for page in (url, "/players/ada/"):
        assert "file" not in get_row_text(client, page, "Own").split("1,500")[0]
        child = get_row_text(client, page, "Child")
        assert re.search("Descends from a file .*20 generations, 3,000 .* in 2 runs", child)
    ada.hidden = True
    ada.save()
    assert "/players/ada/" not in client.get(url).text
    ada.delete()
    assert "No owner" in get_row_text(client, url, "Own")


def test_extended_run_with_the_same_champion_shows_its_new_effort():
    run = end_run("Own", 1, generation=10)
    Run.objects.filter(pk=run.pk).update(generation=25)
    registration.register_run_champion(run)
    assert Champion.objects.get(run=run).generation_count == 25


def test_identical_networks_are_listed_once_under_their_original(client):
    registration.evaluate_pending_champions(game="tictactoe", key="novice")
    ada = create_user()
    end_run("Same as bundled", owner=ada)
    end_run("From a file", 1, ancestor=load_variant(1))
    original, _ = end_run("Original", 1), end_run("Repeat", 1)
    assert get_listed_names() == {"Novice", "Original"}
    assert "lists this network as “Novice”" in client.get("/players/ada/").text
    Champion.objects.filter(run=original).update(hidden=True)
    assert get_listed_names() == {"Novice", "Repeat"}


def test_fingerprint_ignores_only_what_cannot_change_a_move():
    document, edited = load_variant(None), load_variant(None)
    disabled = {**edited["links"][0], "enabled": False, "recurrent": True}
    edited["links"] = [{**link, "innovation": 9} for link in [*edited["links"][::-1], disabled]]
    edited["origin"] = None
    assert compute_network_fingerprint(edited) == compute_network_fingerprint(document)
    assert compute_network_fingerprint(load_variant(5)) != compute_network_fingerprint(document)
