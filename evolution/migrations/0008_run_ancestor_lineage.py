from typing import Any

from django.db import migrations, models


def trace_lineages(apps: Any, schema_editor: Any) -> None:
    """Earlier versions stored only the ancestor's network, so look for it in the earlier runs."""
    runs, genomes = (apps.get_model("evolution", name).objects for name in ("Run", "Genome"))
    for run in runs.filter(ancestor__isnull=False).order_by("pk"):
        candidates = genomes.filter(run__lt=run.pk, run__task=run.task).order_by("pk")
        if genome := candidates.filter(document=run.ancestor).first():
            parent = genome.run
            earlier = parent.ancestor_lineage or {"descends_from_file": bool(parent.ancestor)}
            totals = {
                "run_count": 1,
                "generation_count": parent.generation,
                "evaluation_count": parent.evaluations,
                "seconds": parent.seconds,
            }
            lineage = earlier | {name: earlier.get(name, 0) + totals[name] for name in totals}
            runs.filter(pk=run.pk).update(ancestor_lineage=lineage)


class Migration(migrations.Migration):
    dependencies = [("evolution", "0007_run_is_minimized")]

    operations = [
        migrations.AddField("run", "ancestor_lineage", models.JSONField(blank=True, null=True)),
        migrations.RunPython(trace_lineages, migrations.RunPython.noop),
    ]
