from typing import Any

from django.db import migrations, models


def fill_run_summaries(apps: Any, schema_editor: Any) -> None:
    """Derive `peak_fitness` and `solved_generation` where the stored data determines them."""
    runs = apps.get_model("evolution", "Run").objects.using(schema_editor.connection.alias)
    for run in runs.only("curve", "settings", "solved", "generation"):
        # The curve holds the maximum of each bucket, so its maximum is the run's.
        run.peak_fitness = max((value for value in run.curve if value is not None), default=None)
        # Such a run stopped when it was solved: extending it used to clear the setting.
        if run.solved and run.settings.get("stop_when_solved"):
            run.solved_generation = run.generation
        run.save(update_fields=["peak_fitness", "solved_generation"])


class Migration(migrations.Migration):
    dependencies = [("evolution", "0002_standard_names")]

    operations = [
        migrations.AddField("run", "variation", models.CharField(blank=True, max_length=100)),
        migrations.AddField("run", "peak_fitness", models.FloatField(blank=True, null=True)),
        migrations.AddField(
            "run", "solved_generation", models.PositiveBigIntegerField(blank=True, null=True)
        ),
        migrations.AddField("run", "submission_key", models.CharField(blank=True, max_length=64)),
        migrations.AddField(
            "run", "submission_index", models.PositiveSmallIntegerField(blank=True, null=True)
        ),
        migrations.AddConstraint(
            "run",
            models.UniqueConstraint(
                fields=["submission_key", "submission_index"], name="unique_run_per_submission"
            ),
        ),
        # Nullable, so SQLite does not rebuild the table, which would reset its ID sequence.
        migrations.AddField(
            "genome", "superseded_generation", models.PositiveBigIntegerField(null=True)
        ),
        migrations.RemoveIndex("genome", "evolution_g_run_id_fd0326_idx"),
        migrations.AddIndex(
            "genome",
            models.Index(
                fields=["run", "is_champion", "generation", "size", "superseded_generation"],
                name="genome_retention_index",
            ),
        ),
        migrations.RemoveConstraint("generation", "one_row_a_generation"),
        migrations.AddConstraint(
            "generation",
            models.UniqueConstraint(fields=["run", "number"], name="unique_generation_per_run"),
        ),
        migrations.RemoveConstraint("species", "one_row_a_species"),
        migrations.AddConstraint(
            "species",
            models.UniqueConstraint(fields=["run", "number"], name="unique_species_per_run"),
        ),
        migrations.RunPython(fill_run_summaries, migrations.RunPython.noop),
    ]
