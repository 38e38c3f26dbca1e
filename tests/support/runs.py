"""Evolves runs in the test's own process, and reads what they stored."""

from evolution.engine.budget import Budget
from evolution.models import Run
from evolution.runs.executors import open_executor
from evolution.runs.scheduler import foreground
from tests.support.site import wait_until_true


def evolve_preset(preset="toy", *, seed=1, threads=1, **options):
    with open_executor(threads) as executor:
        return foreground.evolve_run(foreground.start_run(preset, seed=seed, **options), executor)


def resume_run(run, generations=None):
    with open_executor(1) as executor:
        lease = foreground.resume_run(reload_run(run), Budget(generations), executor)
        return foreground.evolve_run(lease, executor)


def reload_run(run):
    return Run.objects.get(pk=run.pk)


def wait_for_run(run, **conditions):
    """Return the reloaded run once it matches the filter conditions."""
    return wait_until_true(Run.objects.filter(pk=run.pk, **conditions).first)


def get_stored_rows(run):
    """Return everything that the run stored, except what depends on timing or row IDs."""
    run = reload_run(run)
    species = run.species.order_by("number")
    genomes = run.genomes.filter(superseded_generation=None)
    return {
        "run": (run.generation, run.evaluations, run.best_fitness, run.strength, run.curve),
        "champion": run.champion.document,
        "generations": _get_values(run.generations.order_by("number"), "seconds"),
        "species": _get_values(species, "best_id"),
        "species_bests": list(species.values_list("best__document", flat=True)),
        "genomes": _get_values(genomes.order_by("generation", "is_champion", "species_number")),
    }


def _get_values(rows, *ignored_fields):
    ignored_fields = {"id", "run_id", *ignored_fields}
    return [{key: row[key] for key in row.keys() - ignored_fields} for row in rows.values()]
