import io
from importlib import import_module

import pytest
from django.apps import apps
from django.core.management import call_command

from evolution.models import Run
from evolution.runs.lineage import Lineage, compute_lineage
from tests.support.records import add_champion, make_document, make_run

pytestmark = pytest.mark.django_db


def evolve_xor(generation_count, *arguments):
    options = ["--generations", generation_count, "--set", "stop_when_solved=false", *arguments]
    call_command("evolve", "xor", *map(str, options), stdout=io.StringIO(), stderr=io.StringIO())
    return Run.objects.latest("pk")


@pytest.mark.django_db(transaction=True)
def test_lineage_sums_effort_and_keeps_the_file_mark_after_deletion(tmp_path):
    first = evolve_xor(3, "--save", tmp_path / "a.json")
    second = evolve_xor(2, "--from-run", first.pk)
    totals = first.evaluations + second.evaluations, first.seconds + second.seconds
    assert Lineage(**compute_lineage(second)) == Lineage(2, 5, *totals, descends_from_file=False)

    run = evolve_xor(1, "--from", tmp_path / "a.json")
    for _ in range(2):
        parent, run = run, evolve_xor(1, "--from-run", run.pk)
        parent.delete()
    lineage = Lineage(**compute_lineage(run))
    assert (lineage.run_count, lineage.generation_count, lineage.descends_from_file) == (3, 3, True)


def test_migration_traces_ancestors_to_earlier_runs():
    from_file = make_run(ancestor=make_document([]), generation=7)
    child = make_run(ancestor=add_champion(from_file).document, generation=2)
    import_module("evolution.migrations.0008_run_ancestor_lineage").trace_lineages(apps, None)
    assert [Lineage(**compute_lineage(run)) for run in Run.objects.order_by("pk")] == [
        Lineage(1, from_file.generation, descends_from_file=True),
        Lineage(2, from_file.generation + child.generation, descends_from_file=True),
    ]
