"""Makes room for any game, for lists of actions, and for several champions per run or level."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("games", "0001_initial")]

    operations = [
        migrations.RemoveConstraint("champion", "one_champion_a_key"),
        migrations.RemoveConstraint("standing", "one_row_a_person"),
        migrations.RemoveIndex("standing", "games_stand_game_fc1ecf_idx"),
        migrations.AlterField("champion", "game", models.CharField(max_length=50)),
        migrations.AlterField("match", "game", models.CharField(max_length=50)),
        migrations.AlterField("standing", "game", models.CharField(max_length=50)),
        migrations.AlterField("match", "side", models.CharField(blank=True, max_length=30)),
        migrations.AlterField(
            "champion",
            "source",
            models.CharField(
                choices=[
                    ("bundled", "Bundled"),
                    ("run", "Run"),
                    ("upload", "Upload"),
                    ("reference", "Reference"),
                ],
                max_length=10,
            ),
        ),
        migrations.AlterField(
            "champion",
            "run",
            models.ForeignKey(
                "evolution.run", blank=True, null=True, on_delete=models.SET_NULL, related_name="+"
            ),
        ),
        migrations.AddField("champion", "superseded", models.BooleanField(default=False)),
        migrations.AddField("match", "actions", models.JSONField(default=list)),
        migrations.AddField("match", "opponent_actions", models.JSONField(default=list)),
        migrations.AddField("match", "run_was_live", models.BooleanField(default=False)),
        migrations.RenameField("standing", "games", "match_count"),
        migrations.AddConstraint(
            "champion",
            models.UniqueConstraint(
                condition=~models.Q(key="") & models.Q(superseded=False),
                fields=("game", "key"),
                name="unique_current_champion_key",
            ),
        ),
        migrations.AddConstraint(
            "champion",
            models.UniqueConstraint(
                condition=models.Q(superseded=False),
                fields=("run",),
                name="unique_current_champion_run",
            ),
        ),
        migrations.AddConstraint(
            "standing",
            models.UniqueConstraint(fields=("user", "game", "period"), name="unique_user_standing"),
        ),
        migrations.AddIndex(
            "standing",
            models.Index(
                fields=["game", "period", "-score", "match_count", "reached_at", "user"],
                name="standing_rank_order",
            ),
        ),
    ]
