import pytest

from games.models import Competition
from tests.support.competitions import (
    add_scored_entry,
    create_competition,
    get_user,
    store_round_robin,
)
from tests.support.tables import store_private_table

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize(
    ("viewer", "visible_names"),
    [(None, []), ("ada", ["ada"]), ("cy", []), ("teacher", ["bob", "ada"])],
)
def test_entries_are_private_until_the_deadline(
    client, get_json, get_all_items, viewer, visible_names
):
    competition = create_competition()
    runs = {
        name: add_scored_entry(competition, name, score, [score - 1, score + 1]).run
        for name, score in {"bob": 9, "ada": 2}.items()
    }
    if viewer:
        client.force_login(get_user(viewer))

    rows = get_all_items(f"/api/competitions/{competition.pk}/board/?limit=1")

    assert [(row["rank"], row["name"], row["interval"]) for row in rows] == [
        (1, "bob", [8, 10]),
        (2, "ada", [1, 3]),
    ]
    visible_ids = [runs[name].pk for name in visible_names]
    assert [row["run"] for row in rows if row["run"]] == visible_ids
    assert [item["id"] for item in get_all_items("/api/runs/?sort=oldest")] == visible_ids
    for name, run in runs.items():
        status = 200 if name in visible_names else 404
        for suffix in ("", "generations/", "species/", "champions/"):
            get_json(f"/api/runs/{run.pk}/{suffix}", status)
        get_json(f"/api/genomes/{run.champion_id}/", status)


def test_finished_competition_has_final_scores_and_no_secret(client, get_json):
    competition, _ = store_round_robin(["ada", "bob"])
    client.force_login(get_user("teacher"))
    [item] = get_json(get_json("/api/")["competitions"])["items"]
    assert item == get_json(f"/api/competitions/{competition.pk}/")
    assert (item["status"], item["page"]) == ("finished", competition.get_absolute_url())
    for secret in (competition.join_token, competition.submission_key, competition.test_seed):
        assert str(secret) not in str(item)
    rows = get_json(f"/api/competitions/{competition.pk}/board/")["items"]
    assert [(row["score"], row["validation_score"], row["is_tied"]) for row in rows] == [
        (50, 1, True)
    ] * 2


def test_competition_on_private_table_is_missing_for_guests(get_json):
    competition = create_competition()
    Competition.objects.update(dataset=store_private_table(get_user("teacher")))
    assert get_json("/api/competitions/")["count"] == 0
    get_json(f"/api/competitions/{competition.pk}/", 404)
    get_json(f"/api/competitions/{competition.pk}/board/", 404)
