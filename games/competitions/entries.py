"""An entrant's services: joining, starting an entry, and choosing the final one."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from django.db import transaction

from evolution.engine.errors import InputError
from evolution.engine.preset import Preset
from evolution.models import Run
from evolution.runs.access import Account
from evolution.runs.lifecycle import queue_run, stop_run
from evolution.runs.registry import get_preset
from games.competitions import fairness
from games.competitions.lifecycle import lock_open_competition
from games.models import Competition, Entrant, Entry


def load_preset(competition: Competition) -> Preset:
    """Return the preset with the competition's algorithm and settings, or raise `InputError`."""
    preset = get_preset(competition.preset).with_algorithm(competition.algorithm)
    return replace(preset, settings=preset.resolve(competition.settings))


def find_entrant(competition: Competition, user: Account) -> Entrant | None:
    """Return the user's membership, if they have joined."""
    return competition.entrants.filter(user=user.pk).first() if user.pk else None


@transaction.atomic
def join_competition(competition: Competition, user: Account) -> Entrant:
    """Make the user an entrant, which grants no permission. Repeating it changes nothing."""
    competition = lock_open_competition(competition)
    return Entrant.objects.get_or_create(competition=competition, user=user)[0]


def check_can_enter(competition: Competition, entrant: Entrant) -> None:
    """Raise `InputError` with the reason if the entrant cannot start another entry."""
    if not competition.is_open:
        raise InputError("The deadline has passed.")
    if not Entrant.objects.filter(pk=entrant.pk, is_excluded=False).exists():
        raise InputError("The teacher has excluded you from this competition.")
    if entrant.entries.count() >= competition.max_entries:
        raise InputError("You have used all your entries.")


def start_entry(entrant: Entrant, choices: Mapping[str, Any], submission_key: str) -> Entry:
    """Queue a run from scratch, with a random seed. A repeated key returns the first entry."""
    # Importing a task takes time, so do it before the transaction locks the database.
    registered, preset = get_preset(entrant.competition.preset), load_preset(entrant.competition)
    with transaction.atomic():
        competition = lock_open_competition(entrant.competition)
        if existing := entrant.entries.filter(submission_key=submission_key).first():
            return existing
        check_can_enter(competition, entrant)
        fairness.check_settings_allowed(choices, competition.allowed_settings)
        valid_choices = preset.resolve(choices).model_dump(mode="json", include={*choices})
        number, budget = entrant.entries.count() + 1, competition.max_evaluations
        run = queue_run(
            registered,
            algorithm=competition.algorithm,
            overrides=fairness.build_entry_settings(competition.settings, valid_choices, budget),
            evaluations=budget,
            owner=entrant.user,
            name=f"{competition.title}, entry {number}",
            group=competition,
        )
        return entrant.entries.create(number=number, run=run, submission_key=submission_key)


@transaction.atomic
def choose_final_entry(entrant: Entrant, number: int | None) -> None:
    """Make this entry the final one. None returns to the default, which is the best."""
    lock_open_competition(entrant.competition)
    if number is not None:
        _get_run(entrant, number)
    Entrant.objects.filter(pk=entrant.pk).update(chosen_number=number)


def stop_entry(entrant: Entrant, number: int) -> None:
    """End an entry early, which leaves the owner's turns to their others. It keeps its score."""
    if not (run := _get_run(entrant, number)).has_ended:
        stop_run(run)


def _get_run(entrant: Entrant, number: int) -> Run:
    if (entry := entrant.entries.filter(number=number).first()) and entry.run:
        return entry.run
    raise InputError(f"You have no entry {number}.")
