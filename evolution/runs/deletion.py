"""Deletes a run in small transactions, because players' moves wait for the same write lock."""

import time

from evolution.models import Generation, Genome, Run, Species
from evolution.runs.datasets import delete_dataset_if_unused
from evolution.runs.scheduler.lease import build_release_fields
from evolution.runs.signals import run_deleting

BATCH_SIZES: dict[type[Generation | Species | Genome], int] = {
    Generation: 2000,
    Species: 500,
    Genome: 100,
}
# Other connections poll SQLite's write lock, so they need an interval in which it is free.
PAUSE_SECONDS = 0.005


def delete_run(run: Run) -> None:
    """Revoke the run's lease, send `run_deleting`, and delete the run with its rows.

    Its table is deleted too, unless another run uses it.
    """
    Run.objects.filter(pk=run.pk).update(
        **build_release_fields(Run.Status.STOPPED, "Being deleted.")
    )
    run_deleting.send(Run, run=run)
    for model, batch_size in BATCH_SIZES.items():
        batch = model.objects.filter(run=run).values_list("pk", flat=True)[:batch_size]
        while model.objects.filter(pk__in=batch).only("pk").delete()[0]:
            time.sleep(PAUSE_SECONDS)
    Run.objects.filter(pk=run.pk).delete()
    if run.dataset_id:
        delete_dataset_if_unused(run.dataset_id)
