"""Converts stored matches and champions.

It is apart from the schema changes, which PostgreSQL does not allow in the same transaction.
"""

from typing import Any

from django.db import migrations
from django.db.migrations.exceptions import IrreversibleError

BATCH_SIZE = 500
RENAMED_POSITION_KEYS = {
    "you": "player",
    "rival": "opponent",
    "fresh": "spawned_cell",
    "over": "is_terminal",
    "cells": "history",
}


def rename_keys(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    return {RENAMED_POSITION_KEYS.get(key, key): rename_keys(item) for key, item in value.items()}


def convert_matches(apps: Any, schema_editor: Any) -> None:
    """Turn digit strings into lists, and rename the keys of positions."""
    matches = apps.get_model("games", "Match").objects
    matches.exclude(run=None).update(run_was_live=True)
    last_pk = 0
    while batch := list(matches.filter(pk__gt=last_pk).order_by("pk")[:BATCH_SIZE]):
        for match in batch:
            match.actions = [int(digit) for digit in match.moves]
            match.opponent_actions = [int(digit) for digit in match.replies]
            match.position = rename_keys(match.position)
        matches.bulk_update(batch, ["actions", "opponent_actions", "position"])
        last_pk = batch[-1].pk


def split_champions(apps: Any, schema_editor: Any) -> None:
    """Give each earlier network of a champion a superseded row, and move its matches there.

    The arena's maintenance then evaluates the new rows.
    """
    champions = apps.get_model("games", "Champion").objects
    networks = apps.get_model("games", "NetworkCopy").objects
    champions.filter(source="shipped").update(source="bundled")
    for champion in list(champions.exclude(network=None)):
        if champion.run_id:
            champion.matches.update(run=champion.run_id)
        other_matches = champion.matches.exclude(network=champion.network_id)
        for digest in sorted(set(other_matches.values_list("network", flat=True))):
            network = networks.get(pk=digest)
            if network.document | {"origin": None} == champion.network.document | {"origin": None}:
                continue
            superseded = champions.create(
                name=champion.name,
                game=champion.game,
                source=champion.source,
                key=champion.key,
                run_id=champion.run_id,
                hidden=champion.hidden,
                network=network,
                superseded=True,
            )
            other_matches.filter(network=network).update(champion=superseded)


def reject_stored_rows(apps: Any, schema_editor: Any) -> None:
    """Allow the reverse migration only if there is no data to convert back."""
    if any(apps.get_model("games", name).objects.exists() for name in ("Match", "Champion")):
        raise IrreversibleError("Stored matches and champions cannot be converted back.")


class Migration(migrations.Migration):
    dependencies = [("games", "0002_generalize_schema")]

    operations = [
        migrations.RunPython(convert_matches, reject_stored_rows),
        migrations.RunPython(split_champions, migrations.RunPython.noop),
    ]
