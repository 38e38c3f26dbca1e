from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("evolution", "0001_initial")]

    operations = [
        migrations.RenameField("generation", "fitness_spread", "fitness_std"),
        migrations.RenameField("run", "deaths", "crash_count"),
        migrations.RenameField("species", "born", "created_generation"),
        migrations.RenameField("worker", "trouble", "error_message"),
        migrations.AddField("run", "algorithm", models.CharField(blank=True, max_length=40)),
        migrations.AddField("run", "is_reproducible", models.BooleanField(default=True)),
        migrations.AddField(
            "run", "max_evaluations", models.PositiveBigIntegerField(blank=True, null=True)
        ),
        migrations.AddField("run", "stop_reason", models.CharField(blank=True, max_length=20)),
        migrations.AddField("run", "task_fingerprint", models.CharField(blank=True, max_length=64)),
        migrations.AddField("run", "task_signature", models.JSONField(blank=True, null=True)),
    ]
