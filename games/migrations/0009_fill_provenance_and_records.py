from typing import Any

from django.db import migrations
from django.db.models import Count

from evolution.runs.lineage import compute_lineage
from games.models.champion import compute_network_fingerprint


def fill_champions(apps: Any, schema_editor: Any) -> None:
    champions, matches = (apps.get_model("games", name).objects for name in ("Champion", "Match"))
    for champion in champions.exclude(network=None).select_related("network", "run"):
        fields: dict[str, Any] = {
            "fingerprint": compute_network_fingerprint(champion.network.document),
            "descends_from_file": champion.source == "upload",
        }
        if champion.run:
            fields |= {"owner_id": champion.run.owner_id, **compute_lineage(champion.run)}
        champions.filter(pk=champion.pk).update(**fields)
    closed = matches.filter(ranked=True).exclude(outcome="").exclude(champion=None)
    for pk, outcome, count in closed.values_list("champion", "outcome").annotate(Count("pk")):
        champions.filter(pk=pk).update(**{f"person_{outcome}_count": count})


class Migration(migrations.Migration):
    dependencies = [("games", "0008_provenance_and_exclusions")]

    operations = [migrations.RunPython(fill_champions, migrations.RunPython.noop)]
