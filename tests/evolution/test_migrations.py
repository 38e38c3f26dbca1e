from importlib import import_module
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.db import connection

from evolution.models import Run
from evolution.runs.lifecycle import queue_run

migration = import_module("evolution.migrations.0003_run_summary_and_immutable_genomes")


@pytest.mark.parametrize(
    ("curve", "stop_when_solved", "expected"),
    [([1.0, None, 3.5, 2.0], True, (3.5, 4)), ([None], False, (None, None))],
)
def test_run_summary_is_filled_only_where_known(db, curve, stop_when_solved, expected):
    queue_run("xor", overrides={"stop_when_solved": stop_when_solved})
    Run.objects.update(curve=curve, solved=True, generation=4)
    migration.fill_run_summaries(apps, SimpleNamespace(connection=connection))
    assert Run.objects.values_list("peak_fitness", "solved_generation").get() == expected
