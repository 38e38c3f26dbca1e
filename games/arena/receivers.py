"""Signal receivers that connect runs and accounts to the arena."""

from typing import Any

from django.conf import settings
from django.contrib.auth.signals import user_logged_in
from django.db.models.signals import pre_delete
from django.dispatch import receiver
from django.http import HttpRequest

from evolution.models import Run
from evolution.runs.signals import run_deleting, run_ended, run_renamed
from games.arena import records, registration, user_ratings
from games.arena.visitors import transfer_guest_matches
from games.models import Champion
from games.registry import GAME_VISUALIZATIONS


@receiver(run_ended)
def handle_run_ended(run: Run, **kwargs: Any) -> None:
    # The check spares a run of another kind of task the import of the games.
    if not run.visualization or run.visualization in GAME_VISUALIZATIONS:
        registration.register_run_champion(run)


@receiver(run_renamed)
def handle_run_renamed(run: Run, **kwargs: Any) -> None:
    registration.rename_run_champions(run)


@receiver(run_deleting)
def handle_run_deleting(run: Run, **kwargs: Any) -> None:
    registration.delete_run_champions(run)


@receiver(pre_delete, sender=Champion)
def handle_champion_deleting(instance: Champion, **kwargs: Any) -> None:
    user_ratings.preserve_opponent_rating(instance)


@receiver(pre_delete, sender=settings.AUTH_USER_MODEL)
def handle_user_deleting(instance: Any, **kwargs: Any) -> None:
    records.remove_user_from_records(instance.pk)


@receiver(user_logged_in)
def handle_user_logged_in(request: HttpRequest, user: Any, **kwargs: Any) -> None:
    transfer_guest_matches(user.pk, request.session)
