"""Signal receivers that connect runs to competitions."""

from typing import Any

from django.dispatch import receiver

from evolution.models import Run
from evolution.runs.signals import run_deleting
from games.competitions.final_entries import freeze_final_entries
from games.models import Competition


@receiver(run_deleting)
def handle_run_deleting(run: Run, **kwargs: Any) -> None:
    """A deletion after the deadline changes no result, even if no worker has run since."""
    competition = Competition.objects.filter(pk=run.group_id or 0).first()
    if competition and not competition.is_open:
        freeze_final_entries(competition)
