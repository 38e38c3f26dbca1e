import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("games", "0005_match_depth"),
    ]

    operations = [
        migrations.AddField(
            model_name="champion",
            name="rated_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="champion",
            name="rating",
            field=models.IntegerField(null=True),
        ),
        migrations.AddField(
            model_name="champion",
            name="rating_deviation",
            field=models.IntegerField(null=True),
        ),
        migrations.AddField(
            model_name="champion",
            name="rating_game_count",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="match",
            name="opponent_deviation",
            field=models.IntegerField(null=True),
        ),
        migrations.AddField(
            model_name="match",
            name="opponent_rating",
            field=models.IntegerField(null=True),
        ),
        migrations.AddField(
            model_name="match",
            name="rated",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="standing",
            name="rated_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="standing",
            name="rating",
            field=models.IntegerField(null=True),
        ),
        migrations.AddField(
            model_name="standing",
            name="rating_deviation",
            field=models.IntegerField(null=True),
        ),
        migrations.CreateModel(
            name="Pairing",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("index", models.PositiveIntegerField()),
                ("fingerprint", models.CharField(max_length=64)),
                ("claimed_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("points", models.FloatField(null=True)),
                (
                    "first",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="games.champion",
                    ),
                ),
                (
                    "second",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="games.champion",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("first", "second", "index"), name="unique_pairing"
                    )
                ],
            },
        ),
    ]
