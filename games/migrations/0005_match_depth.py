from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("games", "0004_remove_digit_strings")]

    operations = [
        migrations.AddField("match", "depth", models.PositiveSmallIntegerField(default=1)),
    ]
