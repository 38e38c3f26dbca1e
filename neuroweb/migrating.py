"""Brings the database's schema up to date, with as little work as its state allows."""

from pathlib import Path

from django.apps import apps
from django.core.management import call_command
from django.core.management.sql import emit_post_migrate_signal
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder


def update_schema() -> None:
    """Create the tables in an empty database, or apply the pending migrations."""
    recorder = MigrationRecorder(connection)
    if not connection.introspection.table_names():
        _create_schema(recorder)
    elif not _list_migrations() <= recorder.applied_migrations().keys():
        call_command("migrate", verbosity=0, skip_checks=True)


def _create_schema(recorder: MigrationRecorder) -> None:
    """Create the current models' tables in one transaction, and record every migration as applied.

    Replaying the migrations gives the same schema, but takes over a second.
    """
    with connection.schema_editor() as editor:
        editor.create_model(recorder.Migration)
        for model in apps.get_models():
            if model._meta.managed and not model._meta.proxy:
                editor.create_model(model)
        recorder.migration_qs.bulk_create(
            recorder.Migration(app=app, name=name) for app, name in sorted(_list_migrations())
        )
        # Creates the content types and permissions.
        emit_post_migrate_signal(verbosity=0, interactive=False, db=connection.alias)


def _list_migrations() -> set[tuple[str, str]]:
    """Return every (app label, migration name). Django's loader would also import them."""
    return {
        (app.label, path.stem)
        for app in apps.get_app_configs()
        for path in Path(app.path, "migrations").glob("[!_~.]*.py")
    }
