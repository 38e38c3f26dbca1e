from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("games", "0003_convert_matches_and_champions")]

    operations = [
        migrations.RemoveField("match", "moves"),
        migrations.RemoveField("match", "replies"),
    ]
