"""The teacher's services: creating, changing, closing and deleting a competition."""

from datetime import datetime
from typing import Any

from django.db import IntegrityError, transaction
from django.utils import timezone

from evolution.engine.budget import Budget
from evolution.engine.errors import InputError
from evolution.engine.preset import Preset
from evolution.models import Run
from evolution.runs.access import Account
from evolution.runs.datasets import delete_dataset_if_unused, get_dataset_id
from evolution.runs.deletion import delete_run
from evolution.runs.scheduler.lease import build_release_fields
from evolution.tasks.table.preset import PREFIX as TABLE_PREFIX
from games.competitions import fairness
from games.models import Competition, Entrant, Entry, FinalResult, RoundRobinPairing
from games.models.competition import generate_join_token
from games.registry import find_game_for_task
from games.turn_based import TurnBasedGame

MIN_GENERATION_COUNT = 2
MAX_DEADLINE_YEAR = 2999
# Only these can change after the deadline.
TEXT_FIELDS = ("title", "description")
# Each entry gets the same values, so these cannot change once there is one.
RULE_FIELDS = ("max_evaluations", "allowed_settings")


def lock_competition(competition: Competition) -> Competition:
    """Return the current row, locked until the transaction ends, or raise `InputError`."""
    if current := Competition.objects.select_for_update().filter(pk=competition.pk).first():
        return current
    raise InputError("This competition has been deleted.")


def lock_open_competition(competition: Competition) -> Competition:
    """Like `lock_competition`, but raise `InputError` after the deadline."""
    competition = lock_competition(competition)
    if competition.test_seed is not None or not competition.is_open:
        raise InputError("The deadline has passed.")
    return competition


def has_entries(competition: Competition) -> bool:
    """Return whether anyone has started an entry."""
    return Entry.objects.filter(entrant__competition=competition).exists()


def check_budget(preset: Preset, max_evaluations: int) -> None:
    """Raise `InputError` unless the budget fits the preset."""
    Budget(evaluations=max_evaluations)
    min_evaluations = MIN_GENERATION_COUNT * getattr(preset.settings, "population", 1)
    if max_evaluations < min_evaluations:
        raise InputError(
            f"An entry needs at least {min_evaluations:,} evaluations for "
            f"{MIN_GENERATION_COUNT} generations of {preset.title}, got {max_evaluations:,}."
        )


def check_deadline(deadline: datetime) -> None:
    """Raise `InputError` unless the deadline is in the future."""
    if deadline <= timezone.now():
        raise InputError("The deadline must be in the future.")
    if deadline.year > MAX_DEADLINE_YEAR:
        raise InputError(
            f"The deadline's year must be at most {MAX_DEADLINE_YEAR}, got {deadline.year}."
        )


def create_competition(
    preset: Preset, teacher: Account, submission_key: str, **fields: Any
) -> Competition:
    """Create a competition with these model fields. A repeated key returns the first call's."""
    check_budget(preset, fields["max_evaluations"])
    fairness.check_settings_allowed(
        fields["allowed_settings"], fairness.list_allowed_settings(preset)
    )
    check_deadline(fields["deadline"])
    game, is_table = find_game_for_task(preset.task.name), preset.name.startswith(TABLE_PREFIX)
    competition = Competition(
        supervisor=teacher,
        dataset_id=get_dataset_id(preset.name, teacher) if is_table else None,
        preset=preset.name,
        algorithm=preset.algorithm.name,
        preset_title=preset.title,
        metric_name=preset.task.withhold_test_set().metric_name,
        is_minimized=preset.task.is_minimized,
        settings=preset.resolve(fairness.FIXED_SETTINGS).model_dump(mode="json"),
        game=game.name if isinstance(game, TurnBasedGame) else "",
        submission_key=submission_key,
        **fields,
    )
    try:
        with transaction.atomic():
            competition.save()
    except IntegrityError:
        return Competition.objects.get(submission_key=submission_key)
    return competition


@transaction.atomic
def update_competition(competition: Competition, **fields: Any) -> None:
    """Store these fields alone. Raise `InputError` for a change that would be unfair by now."""
    is_text_only = fields.keys() <= {*TEXT_FIELDS}
    current = (lock_competition if is_text_only else lock_open_competition)(competition)
    if "deadline" in fields:
        check_deadline(fields["deadline"])
    if has_entries(current):
        if fields.keys() & RULE_FIELDS:
            raise InputError("The budget and the settings are fixed once there is an entry.")
        if fields.get("max_entries", current.max_entries) < current.max_entries:
            raise InputError("The number of entries can only rise once there is an entry.")
    for name, value in fields.items():
        setattr(current, name, value)
    current.save(update_fields=list(fields))


@transaction.atomic
def close_competition(competition: Competition) -> None:
    """Move the deadline to now. Repeating the call changes nothing."""
    current = lock_competition(competition)
    current.deadline = min(current.deadline, timezone.now())
    current.save(update_fields=["deadline"])


def replace_join_link(competition: Competition) -> None:
    """Revoke the join link. Those who have joined stay."""
    Competition.objects.filter(pk=competition.pk).update(join_token=generate_join_token())


@transaction.atomic
def set_entrant_excluded(entrant: Entrant, is_excluded: bool) -> None:
    """Take an entrant off the board and pause their entries, or restore both."""
    competition = lock_competition(entrant.competition)
    if competition.finished_at:
        raise InputError("The results are final.")
    if not Entrant.objects.filter(pk=entrant.pk, is_excluded=not is_excluded).update(
        is_excluded=is_excluded
    ):
        return
    runs = Run.objects.filter(pk__in=entrant.entries.values("run"))
    if is_excluded:
        runs.filter(status__in=Run.ACTIVE).update(**build_release_fields(Run.Status.PAUSED))
    else:
        runs.filter(status=Run.Status.PAUSED).update(**build_release_fields(Run.Status.QUEUED))
    # The round robin depends on who takes part. Revoking the claim discards a step in progress.
    delete_pairings(competition)
    Competition.objects.filter(pk=competition.pk).update(
        worker_id=None, next_step_at=timezone.now(), error_message=""
    )


def delete_pairings(competition: Competition) -> None:
    """Delete the games of the competition's round robin."""
    results = FinalResult.objects.filter(entrant__competition=competition)
    RoundRobinPairing.objects.filter(first__in=results).delete()


def delete_competition(competition: Competition) -> None:
    """Delete the competition with its entries' runs, and its table unless that is still used."""
    # Without entrants, no entry can start meanwhile.
    with transaction.atomic():
        replace_join_link(lock_competition(competition))
        competition.entrants.all().delete()
    for run in competition.runs.only("group", "dataset"):
        delete_run(run)
    Competition.objects.filter(pk=competition.pk).delete()
    if competition.dataset_id:
        delete_dataset_if_unused(competition.dataset_id)
