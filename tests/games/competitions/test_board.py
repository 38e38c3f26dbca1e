import csv
import io

import pytest
from django.contrib.auth.models import AnonymousUser
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from evolution.models import Run
from games.competitions import entries
from games.competitions.board import get_board
from games.competitions.views import boards
from games.models import Competition
from tests.support.competitions import (
    add_scored_entry,
    create_client,
    create_competition,
    get_user,
)


@pytest.fixture
def competition(db):
    competition = create_competition(title="<b>Cup</b>", description="<i>Win</i>")
    add_scored_entry(competition, "-ada", 10, (9, 11))
    add_scored_entry(competition, "Šárka", 9, (8, 10))
    add_scored_entry(competition, "Šárka", 2, (1, 3))
    add_scored_entry(competition, "cyd", -5, (-6, -4))
    entries.join_competition(competition, get_user("bo"))
    return competition


def test_csv_has_every_entrant_with_ties_and_names_as_text(competition, client):
    content = client.get(reverse("competitions:results", args=[competition.pk])).content
    rows = list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))
    columns = ("rank", "entrant", "score", "interval_lower", "is_tied", "entries", "links")
    assert [[row[name] for name in columns] for row in rows] == [
        ["1", "'-ada", "10.0", "9", "1", "1", "2"],
        ["2", "Šárka", "9.0", "8", "1", "2", "2"],
        ["3", "cyd", "-5.0", "-6", "0", "1", "2"],
        ["", "bo", "", "", "0", "0", ""],
    ]


def test_rows_link_only_visible_runs_and_hide_hidden_names(competition, django_user_model):
    def describe_rows(user):
        return [(row.name, bool(row.run_id), row.is_own) for row in get_board(competition, user)][
            1:3
        ]

    django_user_model.objects.filter(username="cyd").update(hidden=True)
    assert describe_rows(AnonymousUser()) == [("Šárka", 0, 0), ("Hidden entrant", 0, 0)]
    assert describe_rows(get_user("cyd")) == [("Šárka", 0, 0), ("cyd", 1, 1)]
    assert describe_rows(get_user("teacher")) == [("Šárka", 1, 0), ("cyd", 1, 0)]


def test_deleted_account_keeps_its_rank_without_its_name(competition, client):
    get_user("-ada").delete()
    row = get_board(competition, AnonymousUser())[0]
    assert (row.name, row.rank, row.is_own, row.run_id) == ("Deleted account", 1, False, None)
    assert "-ada" not in client.get(competition.get_absolute_url()).text


def test_minimized_score_has_its_own_sign_and_the_lowest_wins(competition):
    competition.is_minimized = True
    row = get_board(competition, AnonymousUser())[0]
    assert (row.score, row.interval) == (-10, (-11, -9))


def test_entry_without_finite_fitness_has_no_rank(competition):
    Run.objects.filter(owner=get_user("-ada")).update(strength=0, peak_fitness=None)
    ranks = {row.name: row.rank for row in get_board(competition, AnonymousUser())}
    assert (ranks["-ada"], ranks["cyd"]) == (None, 2)


def test_own_row_is_on_every_page_and_text_is_escaped(competition, monkeypatch):
    monkeypatch.setattr(boards, "ROWS_PER_PAGE", 1)
    for url in (competition.get_absolute_url(), reverse("competitions:list")):
        response = create_client("cyd").get(url)
        assert [row.name for row in response.context["rows"]] == ["-ada", "cyd"]
        assert "<b>Cup" not in response.text
        assert "<i>Win" not in response.text


def test_unknown_ids_are_not_found(competition, client):
    for pk in (competition.pk + 1, 10**30):
        assert client.get(f"/competitions/{pk}/").status_code == 404
        assert client.get(f"/competitions/{competition.pk}/results/{pk}/").status_code == 404


def test_query_counts_do_not_grow_with_entrants_or_competitions(competition):
    def count_queries():
        counts = []
        for name, view in (("cyd", "competition"), ("teacher", "entrants"), ("cyd", "list")):
            client, arguments = create_client(name), [] if view == "list" else [competition.pk]
            with CaptureQueriesContext(connection) as queries:
                assert (
                    client.get(reverse(f"competitions:{view}", args=arguments)).status_code == 200
                )
            counts.append(len(queries))
        return counts

    expected = count_queries()
    for name in ("cyd", "dan", "eve"):
        add_scored_entry(competition, name)
        create_competition()
    assert (count_queries(), Competition.objects.count()) == (expected, 4)
