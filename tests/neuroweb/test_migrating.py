"""The shortcut for an empty database gives what the migrations give."""

import pytest
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from neuroweb.migrating import update_schema


def describe_database():
    """Return each table's columns, constraints and row count. Generated names may differ."""
    description = {}
    introspection = connection.introspection
    with connection.cursor() as cursor:
        for table in introspection.table_names():
            columns = introspection.get_table_description(cursor, table)
            if table == "auth_group_permissions":
                # Django's own migration makes this key a bigint, where its model has an integer.
                columns = [each for each in columns if each.name != "id"]
            constraints = introspection.get_constraints(cursor, table).values()
            cursor.execute(f"SELECT COUNT(*) FROM {table}")
            description[table] = (
                {(each.name, each.type_code, each.null_ok, each.default) for each in columns},
                sorted(str(sorted(each.items())) for each in constraints),
                cursor.fetchone(),
            )
    return description


def drop_tables():
    with connection.schema_editor() as editor:
        for table in connection.introspection.table_names():
            editor.execute(editor.sql_delete_table % {"table": table})


@pytest.mark.slow
@pytest.mark.django_db(transaction=True)
def test_created_schema_equals_migrated_schema():
    drop_tables()
    MigrationExecutor(connection).recorder.ensure_schema()
    update_schema()
    migrated = describe_database()
    drop_tables()

    update_schema()

    assert describe_database() == migrated
    executor = MigrationExecutor(connection)
    assert executor.migration_plan(executor.loader.graph.leaf_nodes()) == []
