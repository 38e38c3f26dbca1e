from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("accounts", "0001_initial")]

    operations = [
        migrations.RenameField(
            model_name="user", old_name="folded_name", new_name="normalized_name"
        )
    ]
