import pytest
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from games.arena import matches, registration
from games.models import Champion, Match, NetworkCopy
from games.models.champion import compute_network_fingerprint
from tests.support.arena import load_bundled_document, play_action

pytestmark = pytest.mark.django_db(transaction=True)

INITIAL = ("games", "0001_initial")
SECRET = "00" * 16


def migrate_from_initial_schema(create_rows):
    """Recreate the app's tables as first released, call `create_rows(get_model)`, and migrate."""
    executor = MigrationExecutor(connection)
    executor.migrate([INITIAL])
    try:
        apps = executor.loader.project_state(INITIAL).apps
        create_rows(lambda name: apps.get_model("games", name).objects)
    finally:
        executor = MigrationExecutor(connection)
        executor.migrate(executor.loader.graph.leaf_nodes())


def test_migration_converts_matches_and_splits_champions_by_network():
    old_frame = {"board": [2, 2] + [0] * 14, "score": 0, "moves": 0, "paths": []}
    old_frame |= {"fresh": None, "over": False}

    def create_rows(get_model):
        def create_network(game, level):
            copy = NetworkCopy.from_document(load_bundled_document(game, level))
            return get_model("NetworkCopy").create(pk=copy.pk, document=copy.document)

        champion = get_model("Champion").create(
            name="Novice",
            game="tictactoe",
            source="shipped",
            key="novice",
            network=create_network("tictactoe", "master"),
        )
        common = {"secret": SECRET, "ranked": True}
        get_model("Match").create(
            game="tictactoe",
            side="X",
            champion=champion,
            network=create_network("tictactoe", "novice"),
            moves="403",
            replies="12",
            attempts=3,
            outcome="loss",
            position={"board": "", "cells": [4], "line": None},
            **common,
        )
        get_model("Match").create(
            game="2048",
            network=create_network("2048", "novice"),
            position={"you": old_frame, "rival": old_frame},
            **common,
        )

    migrate_from_initial_schema(create_rows)

    closed = Match.objects.get(game="tictactoe")
    assert (closed.actions, closed.opponent_actions) == ([4, 0, 3], [1, 2])
    assert closed.position == {"board": "", "history": [4], "line": None}
    assert (closed.champion.network, closed.champion.superseded) == (closed.network, True)
    assert list(Champion.objects.values_list("source", "key")) == [("bundled", "novice")] * 2
    assert (closed.champion.person_loss_count, closed.champion.person_win_count) == (1, 0)
    assert closed.champion.fingerprint == compute_network_fingerprint(closed.network.document)
    registration.evaluate_pending_champions()
    assert Champion.objects.get(superseded=True).strength < 100
    assert Champion.objects.get(superseded=False).strength == 100

    open_match = Match.objects.get(game="2048")
    assert open_match.position["opponent"]["spawned_cell"] is None
    assert play_action(open_match, "left") == ""
    matches.resign_match(open_match)
    assert open_match.score == 4
