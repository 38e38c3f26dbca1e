from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("evolution", "0009_run_visibility_index"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="run",
            name="run_visibility_index",
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(
                fields=[
                    "preset",
                    "dataset",
                    "group",
                    "owner",
                    "name",
                    "strength",
                    "peak_fitness",
                    "generation",
                ],
                name="run_list_index",
            ),
        ),
    ]
