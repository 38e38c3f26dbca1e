import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("evolution", "0009_run_visibility_index"),
        ("games", "0007_competitions"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="FinishedMatch",
            fields=[],
            options={
                "verbose_name": "finished game",
                "proxy": True,
                "default_permissions": ("change", "view"),
                "indexes": [],
                "constraints": [],
            },
            bases=("games.match",),
        ),
        migrations.AddField(
            model_name="champion",
            name="descends_from_file",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="champion",
            name="evaluation_count",
            field=models.PositiveBigIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="champion",
            name="fingerprint",
            field=models.CharField(blank=True, max_length=64),
        ),
        migrations.AddField(
            model_name="champion",
            name="generation_count",
            field=models.PositiveBigIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="champion",
            name="owner",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="champions",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="champion",
            name="person_draw_count",
            field=models.IntegerField(default=0),
        ),
        migrations.AddField(
            model_name="champion",
            name="person_loss_count",
            field=models.IntegerField(default=0),
        ),
        migrations.AddField(
            model_name="champion",
            name="person_win_count",
            field=models.IntegerField(default=0),
        ),
        migrations.AddField(
            model_name="champion",
            name="run_count",
            field=models.PositiveIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="champion",
            name="seconds",
            field=models.FloatField(null=True),
        ),
        migrations.AddField(
            model_name="match",
            name="agreements",
            field=models.JSONField(null=True),
        ),
        migrations.AddField(
            model_name="match",
            name="exclusion_reason",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="match",
            name="is_checked",
            field=models.BooleanField(default=False),
        ),
        migrations.AddIndex(
            model_name="champion",
            index=models.Index(fields=["game", "fingerprint"], name="champion_fingerprints"),
        ),
        migrations.AddIndex(
            model_name="champion",
            index=models.Index(
                condition=models.Q(("featured", True)),
                fields=["game", "featured"],
                name="featured_champions",
            ),
        ),
        migrations.AddIndex(
            model_name="match",
            index=models.Index(
                condition=models.Q(("outcome", "")), fields=["user"], name="own_open_matches"
            ),
        ),
        migrations.AddIndex(
            model_name="match",
            index=models.Index(
                condition=models.Q(("outcome", ""), _negated=True),
                fields=["user", "moved_at"],
                name="own_closed_matches",
            ),
        ),
        migrations.AddIndex(
            model_name="match",
            index=models.Index(
                condition=models.Q(("rated", True)),
                fields=["user", "game"],
                name="own_rated_matches",
            ),
        ),
        migrations.AddIndex(
            model_name="match",
            index=models.Index(
                condition=models.Q(
                    ("is_checked", False),
                    ("ranked", True),
                    ("user__isnull", False),
                    models.Q(("outcome", ""), _negated=True),
                ),
                fields=["game", "id"],
                name="unchecked_matches",
            ),
        ),
        migrations.AddIndex(
            model_name="match",
            index=models.Index(
                condition=models.Q(("exclusion_reason", ""), _negated=True),
                fields=["user", "game"],
                name="own_excluded_matches",
            ),
        ),
    ]
